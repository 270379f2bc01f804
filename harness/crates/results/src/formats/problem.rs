//! Why a file does not hold the whole results of a run.

use std::io;

use system::text::{self, counted};

/// A fault of a file, or of the run that wrote it. Whoever opened the file adds its name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Unreadable(String),
    #[error("the file is empty")]
    Empty,
    #[error("not rlit's results, JUnit XML, lit's JSON or a ninja log")]
    UnknownFormat,
    #[error("a line is over the limit of {limit_mib} MiB")]
    LineTooLong { limit_mib: u64 },
    #[error("line {line}: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("the run had --no-execute or a config's noExecute, so its passes mean nothing")]
    NoExecute,
    #[error("the run ended before its first test")]
    NotStarted,
    #[error(
        "the file is truncated after {} of {planned}; the run may have been killed",
        counted(*found, "result")
    )]
    Truncated { found: usize, planned: usize },
    #[error(
        "the run was cut short, and {}{} did not finish",
        counted(*unfinished, "test"),
        planned.map(|planned| format!(" of {planned}")).unwrap_or_default()
    )]
    Stopped { unfinished: usize, planned: Option<usize> },
    /// So many tests of a JUnit file that has no `RunStatus`.
    #[error("the run seems to have been cut short, with {} skipped for a \"User interrupt\"", counted(*.0, "test"))]
    Interrupted(usize),
    #[error("the run had {} outside its tests", counted(*.0, "error"))]
    Errors(usize),
    #[error("the file has {} of the {written} written", counted(*found, "result"))]
    MissingResults { found: usize, written: usize },
    /// `suite` is empty for the whole report.
    #[error(
        "{} counts {}, but lists {}",
        if suite.is_empty() { "the report".to_owned() } else { format!("the suite {suite}") },
        system::text::counted(*counted, "failure"),
        if *listed == 0 { "none".to_owned() } else { listed.to_string() }
    )]
    UnlistedFailures { suite: String, counted: usize, listed: usize },
    #[error("the run was aborted in a test that has no result")]
    Aborted,
    #[error("the failure of {0} may have kept tests from running")]
    OutsideTests(String),
    #[error("the build stopped with {} not run, so tests may be missing", counted(*.0, "step"))]
    StepsLeft(usize),
    #[error("the build failed, and no [finished/total] lines show that every step ran")]
    StepsUncounted,
    /// This and the next two have the step's target.
    #[error("{0} was not built, so tests that need it may be missing")]
    NotBuilt(String),
    #[error("{0} runs tests, and failed tests alone do not explain its failure")]
    RunnerFailed(String),
    #[error("{0} was killed, or failed without output")]
    StepDied(String),
    /// With ninja's own message.
    #[error("{0}")]
    BuildStopped(String),
}

impl Problem {
    pub(super) fn at(line: usize, cause: impl ToString) -> Self {
        Self::Malformed { line, cause: cause.to_string() }
    }

    /// Without the position that serde_json adds, which counts from the start of its own input.
    pub(super) fn in_json(line: usize, error: &serde_json::Error) -> Self {
        Self::at(line, error.to_string().split(" at line ").next().unwrap_or_default())
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(text::cause(&error))
    }
}
