//! Diagnostics that a test announces in comments: for clang's `-verify`, MLIR's
//! `-verify-diagnostics` and `%test_errors`. The failure view and the updater both start from a
//! [`Report`].

mod report;
pub(crate) mod source;

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
pub use report::Report;

/// What compares a file's expectations with its diagnostics.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checker {
    Clang,
    Mlir,
    TestErrors,
}

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: PathBuf,
    pub line: usize,
}

/// A diagnostic that was expected and did not come, or the reverse.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// The code that it is about. None for a diagnostic of the command line, or one that may be anywhere.
    pub place: Option<SourceLine>,
    /// As the checker spells it: `error`, `ERROR`.
    pub level: String,
    pub text: String,
    pub side: Side,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Side {
    /// With the place of the comment that expects it, where the checker tells.
    Missing(Option<SourceLine>),
    Unexpected,
}

impl Difference {
    pub fn is_missing(&self) -> bool {
        matches!(self.side, Side::Missing(_))
    }

    /// That of the code, and that of the comment.
    pub(crate) fn places(&self) -> impl Iterator<Item = &SourceLine> {
        let comment = if let Side::Missing(comment) = &self.side { comment.as_ref() } else { None };
        self.place.iter().chain(comment)
    }

    /// How much of this text's words `other` has too, in percent. Short words say nothing, and any
    /// diagnostic of a line may quote the same names.
    pub fn likeness(&self, other: &Self) -> usize {
        let words = |text: &str| -> Vec<String> {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.filter(|word| word.len() >= 3).map(str::to_lowercase).collect()
        };
        let [mut own, mut others] = [self, other].map(|it| words(&without_quoted_text(&it.text)));
        if own.is_empty() {
            (own, others) = (words(&self.text), words(&other.text));
        }
        let shared = own.iter().filter(|word| others.iter().any(|other| other.contains(*word)));
        (100 * shared.count()).checked_div(own.len()).unwrap_or(100)
    }
}

/// With `'…'` for each `'name'`. The mark in "can't" opens nothing.
pub(crate) fn without_quoted_text(text: &str) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(^|[^A-Za-z0-9])'[^']*'").expect("the pattern is fixed"));
    QUOTED.replace_all(text, "$1'…'").into_owned()
}
