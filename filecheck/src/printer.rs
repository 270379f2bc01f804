//! Buffered, optionally coloured output, and the layout of one diagnostic.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;

use crate::source::Source;

const TAB_STOP: usize = 8;
const FLUSH_AT: usize = 1 << 16;

/// Joins strings and byte strings. Messages quote the user's text, which need not be UTF-8.
macro_rules! bytes {
    ($($part:expr),+ $(,)?) => { [$(AsRef::<[u8]>::as_ref(&$part)),+].concat() };
}
pub(crate) use bytes;

/// The escape sequences that LLVM writes.
pub(crate) mod style {
    pub(crate) const RESET: &str = "\x1b[0m";
    pub(crate) const BOLD: &str = "\x1b[1m";
    pub(crate) const BLACK: &str = "\x1b[0;1;30m";
    pub(crate) const RED: &str = "\x1b[0;1;31m";
    pub(crate) const GREEN: &str = "\x1b[0;1;32m";
    pub(crate) const BLUE: &str = "\x1b[0;1;34m";
    pub(crate) const MAGENTA: &str = "\x1b[0;1;35m";
    pub(crate) const CYAN: &str = "\x1b[0;1;36m";
    pub(crate) const ON_CYAN: &str = "\x1b[0;1;46m";
    pub(crate) const GREY: &str = "\x1b[0;1;90m";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Severity {
    Error,
    Remark,
    Note,
}

/// Write errors are dropped: a closed stream must not change the verdict.
pub(crate) struct Printer<'a> {
    stream: &'a mut dyn Write,
    buffer: Vec<u8>,
    pub(crate) colour: bool,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(stream: &'a mut dyn Write, colour: bool) -> Self {
        Self { stream, buffer: Vec::new(), colour }
    }

    pub(crate) fn write(&mut self, text: impl AsRef<[u8]>) {
        // A line of input can be of any length, and must not need its size in memory again.
        for part in text.as_ref().chunks(FLUSH_AT) {
            self.buffer.extend_from_slice(part);
            self.flush_if_full();
        }
    }

    pub(crate) fn display(&mut self, value: impl Display) {
        let _ = write!(self.buffer, "{value}");
    }

    pub(crate) fn repeat(&mut self, byte: u8, count: usize) {
        for done in (0..count).step_by(FLUSH_AT) {
            self.buffer.resize(self.buffer.len() + FLUSH_AT.min(count - done), byte);
            self.flush_if_full();
        }
    }

    pub(crate) fn line(&mut self, text: impl AsRef<[u8]>) {
        self.write(text);
        self.buffer.push(b'\n');
        self.flush_if_full();
    }

    pub(crate) fn style(&mut self, style: &str) {
        if self.colour {
            self.write(style);
        }
    }

    pub(crate) fn styled(&mut self, style: &str, text: impl AsRef<[u8]>) {
        self.style(style);
        self.write(text);
        self.style(style::RESET);
    }

    fn flush_if_full(&mut self) {
        if self.buffer.len() >= FLUSH_AT {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if !self.buffer.is_empty() {
            let _ = self.stream.write_all(&self.buffer).and_then(|()| self.stream.flush());
            self.buffer.clear();
        }
    }

    pub(crate) fn error(&mut self, source: &Source, offset: usize, message: impl AsRef<[u8]>) {
        self.diagnostic(source, offset..offset, Severity::Error, message);
    }

    pub(crate) fn note(&mut self, source: &Source, offset: usize, message: impl AsRef<[u8]>) {
        self.diagnostic(source, offset..offset, Severity::Note, message);
    }

    /// Prints `message` with the place where `span` starts, quotes that line, and underlines `span` in it.
    pub(crate) fn diagnostic(
        &mut self,
        source: &Source,
        span: Range<usize>,
        severity: Severity,
        message: impl AsRef<[u8]>,
    ) {
        let line = source.quoted_line(span.start);
        let column = span.start - line.start;
        self.style(style::BOLD);
        self.write(&source.name);
        self.display(format_args!(":{}:{}: ", source.line_number(span.start), column + 1));
        self.style(style::RESET);
        match severity {
            Severity::Error => self.styled(style::RED, "error: "),
            Severity::Remark => self.styled(style::BLUE, "remark: "),
            Severity::Note => self.styled(style::BLACK, "note: "),
        }
        self.style(style::BOLD);
        self.line(message);
        self.style(style::RESET);

        let text = &source.text[line.clone()];
        self.expand_tabs(
            text,
            text.len(),
            |index| if text[index] == b'\t' { b' ' } else { text[index] },
        );
        // Columns are bytes, so a caret under other scripts would mislead.
        if text.is_ascii() {
            let width = (span.end.min(line.end) - line.start).max(column + 1);
            self.style(style::GREEN);
            self.expand_tabs(text, width, |index| match index.cmp(&column) {
                std::cmp::Ordering::Less => b' ',
                std::cmp::Ordering::Equal => b'^',
                std::cmp::Ordering::Greater => b'~',
            });
            self.style(style::RESET);
        }
    }

    /// Prints a line of `width` symbols, each repeated up to the next tab stop where `text` has a tab.
    fn expand_tabs(&mut self, text: &[u8], width: usize, symbol: impl Fn(usize) -> u8) {
        let mut column = 0;
        for index in 0..width {
            let is_tab = text.get(index) == Some(&b'\t');
            let count = if is_tab { TAB_STOP - column % TAB_STOP } else { 1 };
            self.buffer.extend(std::iter::repeat_n(symbol(index), count));
            self.flush_if_full();
            column += count;
        }
        self.line("");
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
