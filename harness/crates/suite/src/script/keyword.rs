//! Finds the lines of a test that have a directive's keyword.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use system::text;

/// What starts a directive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Xfail,
    Requires,
    Unsupported,
    AllowRetries,
    End,
}

impl Keyword {
    const ALL: [Self; 8] = [
        Self::Run,
        Self::Define,
        Self::Redefine,
        Self::Xfail,
        Self::Requires,
        Self::Unsupported,
        Self::AllowRetries,
        Self::End,
    ];

    /// Whether boolean expressions follow it.
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Xfail | Self::Requires | Self::Unsupported)
    }

    /// How a test writes it, with its colon or dot.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Run => "RUN:",
            Self::Define => "DEFINE:",
            Self::Redefine => "REDEFINE:",
            Self::Xfail => "XFAIL:",
            Self::Requires => "REQUIRES:",
            Self::Unsupported => "UNSUPPORTED:",
            Self::AllowRetries => "ALLOW_RETRIES:",
            Self::End => "END.",
        }
    }
}

impl fmt::Display for Keyword {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.spelling())
    }
}

static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(aho_corasick::MatchKind::LeftmostFirst);
    builder
        .build(Keyword::ALL.map(Keyword::spelling))
        .expect("eight short words fit in an automaton")
});

/// One line of a directive.
#[derive(Debug, Clone)]
pub struct Occurrence {
    pub keyword: Keyword,
    pub line: usize,
    /// From after the keyword to the line's end.
    pub rest: Range<usize>,
}

impl Occurrence {
    /// Whether it is an `END.` with nothing after it, where lit stops reading.
    pub fn ends_script(&self, contents: &[u8]) -> bool {
        self.keyword == Keyword::End
            && text::trim(&text::decode(&contents[self.rest.clone()])).is_empty()
    }
}

/// The first keyword of each line that has one, even after `END.`.
pub fn occurrences(contents: &[u8]) -> impl Iterator<Item = Occurrence> {
    let (mut at, mut line) = (0, 1);
    std::iter::from_fn(move || {
        let found = KEYWORDS.find(&contents[at..])?;
        line += memchr::memchr_iter(b'\n', &contents[at..at + found.start()]).count();
        let start = at + found.end();
        at = memchr::memchr(b'\n', &contents[start..])
            .map_or(contents.len(), |length| start + length);
        Some(Occurrence {
            keyword: Keyword::ALL[found.pattern().as_usize()],
            line,
            rest: start..at,
        })
    })
}
