//! Why a test has to run.

use serde::{Deserialize, Serialize};

/// Its text follows the test's name. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Reason {
    #[error("it has no record")]
    NoRecord,
    #[error("it did not pass last time")]
    DidNotPass,
    #[error("its file changed")]
    Edited,
    #[error("its commands, environment or settings changed")]
    PlanChanged,
    #[error("{0} changed")]
    FileChanged(String),
    #[error("{0} is there now")]
    FileAdded(String),
    #[error("{0} is gone")]
    FileRemoved(String),
    #[error("it reaches {part}, which changed in {program}")]
    PartChanged { program: String, part: String },
    #[error("{program} changed, and {why}")]
    ProgramChanged { program: String, why: String },
    #[error("{0} changed while it ran")]
    ChangedWhileRunning(String),
    #[error("it reads {0}, which another test writes")]
    ReadsSharedFile(String),
    #[error("it writes {0}, which another test reads")]
    WritesSharedFile(String),
    /// The text says what could not be seen.
    #[error("{0}")]
    Unobserved(String),
    #[error("its config says that it always runs")]
    AlwaysRuns,
}

/// How a program or library differs from the build that the records were of.
#[derive(Debug, Clone)]
pub struct ProgramChange {
    pub path: String,
    /// Changed, removed or added.
    pub functions: usize,
    /// Variables and tables that were changed or removed.
    pub data: usize,
    /// If asked for: the changed functions that no recorded test reaches.
    pub unreached: Vec<String>,
}
