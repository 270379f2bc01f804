//! The types of the syntax tree.

use std::fmt;
use std::ops::Range;

use system::text;

/// Which shell a line is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// lit's internal shell. The tree is exactly what runs.
    #[default]
    Internal,
    /// The system's shell, which reads the line itself. The tree only serves to find the programs
    /// that the line calls, so no line is refused.
    External,
}

/// Why the internal shell cannot read a line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("the line ends in a backslash")]
    FinalBackslash,
    #[error("a {0} is never closed")]
    UnclosedQuote(char),
    #[error("{} has wildcards both inside and outside quotes", text::quoted(.0))]
    MixedWildcards(String),
    #[error("a command's name is empty")]
    EmptyName,
    #[error("a command is missing before '{0}'")]
    NoCommandBefore(&'static str),
    #[error("a command is missing after '{0}'")]
    NoCommandAfter(&'static str),
    #[error("a file name is missing after '{0}'")]
    NoFileName(RedirectOperator),
}

/// Commands joined by `|`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipeline {
    /// What joins it to the pipeline before it; `Sequence` for the first of a line.
    pub after: Connector,
    /// At least one.
    pub commands: Vec<ShellCommand>,
}

/// An operator between two pipelines. As in lit, all have one precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connector {
    Sequence,
    And,
    Or,
    /// The internal shell parses it, and refuses to run it.
    Background,
}

impl Connector {
    /// How a line writes it.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Sequence => ";",
            Self::And => "&&",
            Self::Or => "||",
            Self::Background => "&",
        }
    }
}

/// One command of a pipeline.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ShellCommand {
    /// Prefixes included; `Prefixes::read` parts them from the rest. Under the internal shell there
    /// is at least one.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

/// A word without its quotes and escapes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// The internal shell expands it, since it has a `*` or `?` outside quotes.
    pub is_glob: bool,
    /// Its bytes in the expanded line, quotes included.
    pub span: Range<usize>,
}

impl Word {
    /// A word that stands in no line.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The program that the word names, without its folder, `.exe` or `-22`.
    pub fn program(&self) -> &str {
        let file = self.text.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = file.strip_suffix(".exe").or_else(|| file.strip_suffix(".EXE")).unwrap_or(file);
        stem.rsplit_once('-').filter(|(_, end)| is_number(end)).map_or(stem, |(stem, _)| stem)
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// A redirect as it is written; `kind` says what it does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// The number before the operator.
    pub descriptor: Option<u32>,
    pub operator: RedirectOperator,
    /// None where another operator follows, as in `<<`.
    pub target: Option<Word>,
}

/// The operator of a redirect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectOperator {
    Read,
    Write,
    Append,
    WriteBoth,
    DuplicateOutput,
    DuplicateInput,
    ReadWrite,
}

impl RedirectOperator {
    /// The longer spellings come first, as the lexer needs.
    pub(super) const ALL: [Self; 7] = [
        Self::WriteBoth,
        Self::DuplicateOutput,
        Self::Append,
        Self::DuplicateInput,
        Self::ReadWrite,
        Self::Write,
        Self::Read,
    ];

    /// How a line writes it.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Read => "<",
            Self::Write => ">",
            Self::Append => ">>",
            Self::WriteBoth => "&>",
            Self::DuplicateOutput => ">&",
            Self::DuplicateInput => "<&",
            Self::ReadWrite => "<>",
        }
    }
}

impl fmt::Display for RedirectOperator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.spelling())
    }
}

/// The streams that a redirect of the internal shell changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectKind {
    Input,
    Output,
    Error,
    OutputAndError,
    /// `2>&1`
    ErrorToOutput,
    /// `2>&2`
    Nothing,
}

impl Redirect {
    /// None for a redirect that the internal shell refuses to run.
    pub fn kind(&self) -> Option<RedirectKind> {
        use RedirectOperator::{Append, DuplicateOutput, Read, Write, WriteBoth};
        let target = self.target.as_ref().map_or("", |target| &target.text);
        match (self.descriptor, self.operator, target) {
            (None, Read, _) => Some(RedirectKind::Input),
            (None, Write | Append, _) => Some(RedirectKind::Output),
            // As in lit, `>&2` writes to a file named 2.
            (None, DuplicateOutput | WriteBoth, _) => Some(RedirectKind::OutputAndError),
            (Some(2), Write | Append, _) => Some(RedirectKind::Error),
            (Some(2), DuplicateOutput, "1") => Some(RedirectKind::ErrorToOutput),
            (Some(2), DuplicateOutput, "2") => Some(RedirectKind::Nothing),
            _ => None,
        }
    }
}
