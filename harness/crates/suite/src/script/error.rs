//! Why a test's commands cannot be read or expanded. The words are lit's, where it has any.

use std::io;
use std::path::{Path, PathBuf};

use system::text;

use super::keyword::Keyword;
use crate::features::{ConditionError, MAX_NESTING};
use crate::pyregex::PatternError;

/// A [`ScriptError`] in a named file. It displays as a compiler's error does.
#[derive(Debug, thiserror::Error)]
#[error("{}", located(.file, .error.line, &.error.cause))]
pub struct TestError {
    pub file: PathBuf,
    pub error: ScriptError,
}

/// `FILE:LINE: error: CAUSE`.
pub fn located(file: &Path, line: Option<usize>, cause: impl std::fmt::Display) -> String {
    let line = line.map_or_else(String::new, |line| format!(":{line}"));
    format!("{}{line}: error: {cause}", file.display())
}

/// A fault in the text of a test.
#[derive(Debug)]
pub struct ScriptError {
    /// None for a fault of the whole file, or of the config's preamble.
    pub line: Option<usize>,
    pub cause: ScriptFault,
}

impl ScriptError {
    /// Names the file that has the fault.
    pub fn in_file(self, file: &Path) -> TestError {
        TestError { file: file.to_owned(), error: self }
    }
}

/// What is wrong with a test.
#[derive(Debug, thiserror::Error)]
pub enum ScriptFault {
    #[error("{}", text::cause(.0))]
    Unreadable(io::Error),
    #[error("Test has no 'RUN:' line")]
    NoRunLine,
    #[error("Test has no 'RUN:' line: the file is in UTF-16; save it as UTF-8")]
    Utf16,
    #[error("{cause}\nin {keyword} directive on test line {line}")]
    InDirective { keyword: Keyword, line: usize, cause: Box<Self> },
    #[error("Test has unterminated '{keyword}' directive (with '\\') {location}")]
    UnterminatedCommand { keyword: Keyword, location: String },
    #[error("Test has unterminated '{0}' lines (with '\\')")]
    UnterminatedCondition(Keyword),
    #[error("The continuation is empty")]
    EmptyConditionContinuation,
    #[error("Substitution's continuation is empty")]
    EmptyDefinitionContinuation,
    #[error("INTEGER parser requires the input to be an integer (got {0})")]
    RetriesNotANumber(String),
    #[error("Test has more than one ALLOW_RETRIES lines")]
    RetriesTwice,
    #[error("Substitution's definition does not contain '='")]
    DefinitionWithoutValue,
    #[error(
        "Substitution name '{0}' is malformed as it must start with '%{{', it must end with '}}', \
         and the rest must start with a letter or underscore and contain only alphanumeric \
         characters, hyphens, underscores, and colons"
    )]
    MalformedName(String),
    /// A DEFINE of a name that is taken, or a REDEFINE that fits no substitution or several.
    #[error("{0}")]
    DefinitionConflict(String),
    #[error("'{mark}' is missing for {keyword} substitution")]
    MissingBrace { mark: &'static str, keyword: &'static str },
    #[error("%if is over the nesting limit of {MAX_NESTING}")]
    NestedTooDeep,
    #[error(
        "Recursive substitution of '{line}' did not complete in the provided recursion limit ({limit})"
    )]
    RecursionLimit { line: String, limit: usize },
    #[error("%T is no longer supported. Please create directories with names based on %t.")]
    TempDirRemoved,
    #[error("the expanded RUN line is over the size limit of 16 MiB")]
    LineTooLong,
    /// A value in the config that no test can run with.
    #[error("{0}")]
    Config(String),
    #[error(transparent)]
    Condition(#[from] ConditionError),
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl ScriptFault {
    /// Places the fault on a line.
    pub fn at(self, line: impl Into<Option<usize>>) -> ScriptError {
        ScriptError { line: line.into(), cause: self }
    }
}
