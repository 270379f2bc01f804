//! Reads the diagnostics of flang, clang, gcc, nvcc, MSVC and rustc out of what they print.

use std::fmt;
use std::sync::LazyLock;

use fancy_regex::Regex;

/// The lines with which compilers sum up the diagnostics before them.
const SUMMARIES: [&str; 4] =
    ["semantic errors in ", "could not parse ", "could not scan ", "aborting due to "];

static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    let place =
        r"(?P<file>\S.*?)(?::(?P<line>[0-9]+)(?::[0-9]+)?|\((?P<row>[0-9]+)(?:,[0-9]+)?\) ?): ";
    let program = r"[^\s:]+(?::| :)? ";
    let level = "(?:fatal |catastrophic )?(?P<level>[Ee]rror|[Ww]arning|portability|because|note|help|remark)";
    let code = r"(?:\[(?P<bracketed>[^\]]+)\]| (?P<code>#?[A-Z]*[0-9]+(?:-D)?))?";
    Regex::new(&format!("^(?:{place}|{program})?{level}{code} *: *(?P<text>.*)$"))
        .expect("the pattern is fixed")
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Portability,
    Because,
}

impl Level {
    const NAMES: [(Self, &str); 4] = [
        (Self::Error, "ERROR"),
        (Self::Warning, "WARNING"),
        (Self::Portability, "PORTABILITY"),
        (Self::Because, "BECAUSE"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|(level, _)| *level)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::NAMES[*self as usize].1)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// The file as the compiler spells it, and the line.
    pub place: Option<(&'a str, usize)>,
    pub level: Level,
    /// Such as `E0308` or `C2065`.
    code: Option<&'a str>,
    text: &'a str,
}

impl<'a> Message<'a> {
    /// None for a note, a summary or an excerpt of the source.
    pub fn read(line: &'a str) -> Option<Self> {
        let is_excerpt =
            line.split_once(" |").is_some_and(|(number, _)| number.parse::<usize>().is_ok());
        let found = DIAGNOSTIC.captures(line.trim_end()).ok()?.filter(|_| !is_excerpt)?;
        let group = |name| found.name(name).map(|group| group.as_str());
        let number = group("line").or(group("row")).and_then(|number| number.parse().ok());
        let message = Self {
            place: group("file").zip(number),
            level: Level::named(&group("level")?.to_ascii_uppercase())?,
            code: group("bracketed").or(group("code")),
            text: group("text")?,
        };
        let text = message.text.to_ascii_lowercase();
        let is_summary = SUMMARIES.iter().any(|start| text.starts_with(start))
            || [" warning emitted", " warnings emitted"].iter().any(|end| text.ends_with(end));
        (message.place.is_some() || !is_summary).then_some(message)
    }

    /// An annotation may leave out the code before the text, and the `[-Wflag]` after it.
    pub fn says(&self, expected: &str) -> bool {
        let after_code = self.code.and_then(|code| expected.strip_prefix(code)?.strip_prefix(": "));
        let before_flag = self.text.rsplit_once(" [-").filter(|_| self.text.ends_with(']'));
        let expected = after_code.unwrap_or(expected);
        expected == self.text || before_flag.is_some_and(|(text, _)| text == expected)
    }
}

/// As the annotation that expects it.
impl fmt::Display for Message<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = self.code.map_or_else(String::new, |code| format!("{code}: "));
        write!(formatter, "{}: {code}{}", self.level, self.text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_text_never_moves_a_message(
            file in r"(C:\\|/)?[a-z]([a-z ]|\(x86\)){0,4}\.c",
            line in 1..9999_usize,
            text in r"x( |b\.c:1:2: |note: |b\(3\): |error: ){0,4}y",
        ) {
            for start in [format!("{file}:{line}:7: warning"), format!("{file}({line}): warning")] {
                let printed = format!("{start}: {text}");
                let expected = Message { place: Some((&file, line)), level: Level::Warning, code: None, text: &text };
                prop_assert_eq!(Message::read(&printed), Some(expected));
            }
        }
    }
}
