//! What standard output can show: whether it is a terminal, how wide, and in colour or not.

use std::io::{self, IsTerminal, Write};

use anstyle::Style;
use authoring::explain::Marked;
use console::Term;
use system::text;

const TAB: &str = "    ";

/// Writes to standard output at once. Stray bytes become U+FFFD.
pub fn print(output: &str) -> io::Result<()> {
    let (mut stdout, output) = (io::stdout().lock(), text::printable(output.to_owned()));
    stdout.write_all(output.as_bytes()).and_then(|()| stdout.flush()).map_err(|error| {
        let message = format!("cannot write to standard output: {}", text::cause(&error));
        io::Error::new(error.kind(), message)
    })
}

/// Whether standard output is a terminal that can redraw a line.
pub fn is_on_terminal() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// The styles of rlit's own output.
pub mod style {
    use anstyle::AnsiColor::{Cyan, Green, Red, Yellow};
    use anstyle::Style;

    pub const PLAIN: Style = Style::new();
    pub const BOLD: Style = PLAIN.bold();
    pub const DIM: Style = PLAIN.dimmed();
    pub const ERROR: Style = Red.on_default().bold();
    pub const WARNING: Style = Yellow.on_default().bold();
    pub const CARETS: Style = Green.on_default().bold();
    pub const NOTE: Style = Cyan.on_default();
    pub const REMOVED: Style = Red.on_default();
    pub const REMOVED_WORD: Style = REMOVED.bold().invert();
    pub const ADDED: Style = Green.on_default();
    pub const ADDED_WORD: Style = ADDED.bold().invert();
}

#[derive(Clone, Copy)]
pub struct Screen {
    /// None if lines may be of any length.
    pub columns: Option<usize>,
    has_colour: bool,
}

impl Screen {
    /// Follows `NO_COLOR` and `CLICOLOR_FORCE`.
    pub fn of_stdout() -> Self {
        let size = is_on_terminal().then(|| Term::stdout().size_checked()).flatten();
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self {
            columns: size.map(|(_, columns)| columns.into()),
            has_colour: !is_refused && console::colors_enabled(),
        }
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.has_colour && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    /// The part of `line` that starts at `scroll` and fits in `room` columns.
    pub fn paint_marked(
        self,
        line: &Marked,
        scroll: usize,
        room: usize,
        [plain, marked]: [Style; 2],
    ) -> String {
        let paint = |(text, is_marked): (String, bool)| {
            self.paint(if is_marked { marked } else { plain }, &text)
        };
        line.runs(scroll, room).into_iter().map(paint).collect()
    }
}

/// One line of a user's or a tool's text, with nothing that a terminal would obey.
pub fn harmless(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for c in text::printable(line.to_owned()).chars() {
        match c {
            '\t' => shown.push_str(TAB),
            // Unicode has a picture for each ASCII control character.
            '\0'..='\x1f' => shown.extend(char::from_u32(0x2400 + u32::from(c))),
            // These turn the text after them around.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_unicode()),
            c if c.is_control() => shown.push(char::REPLACEMENT_CHARACTER),
            c => shown.push(c),
        }
    }
    shown
}
