//! Why a failing test is not updated.

use std::path::PathBuf;
use std::{fmt, io};

use filecheck::internals::Refusal;
use results::{TestCode, TestResult};
use system::{paths, text};

use super::expectations::ExpectationRefusal;
use crate::files::FileError;

/// A file, and a line of it where one is to blame.
#[derive(Debug)]
pub struct Place(pub PathBuf, pub Option<usize>);

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&paths::shown(&self.0))?;
        self.1.map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error("CHECK lines are updated only under the internal shell")]
    ExternalShell,
    #[error("an edit for one triple may be wrong for the others; give one --triple")]
    SeveralTriples,
    #[error(
        "{0}: the failure is not a mismatch in the built-in FileCheck alone, nor in expected diagnostics"
    )]
    NotAMismatch(Place),
    #[error("{} is not one part of the test's file", paths::shown(.0))]
    NotPartOfTest(PathBuf),
    #[error("{} may serve other tests too", paths::shown(.0))]
    SharedCheckFile(PathBuf),
    #[error("{} is read by {other} too, which the edit could break", paths::shown(.file))]
    ReadByAnother { file: PathBuf, other: String },
    #[error("{0}: {1}")]
    Expectation(Place, ExpectationRefusal),
    /// The script's name, how it ended, and its output.
    #[error("{0} {1}{colon}{2}", colon = if .2.is_empty() { "" } else { ":\n" })]
    ScriptFailed(String, String, String),
    #[error("{0}: this RUN line would check fewer functions; it may need a prefix of its own")]
    FewerLabels(Place),
    #[error("{}: the script would change a directive such as RUN", paths::shown(.0))]
    ChangesDirective(PathBuf),
    #[error("{0}: the test still fails here")]
    StillFails(Place),
    /// With the UNRESOLVED result that tells how.
    #[error("an updater of the config has failed")]
    UpdaterBroke(Box<TestResult>),
    #[error("{0}: {1}")]
    Refused(Place, Refusal),
    #[error("{0}: this RUN line and a later one need different checks")]
    ConflictingRunLines(Place),
    #[error("{0}: the edits did not help; the output may differ from run to run")]
    UnstableOutput(Place),
    #[error("with edited checks, the test is {}", .0.name())]
    NoVerdict(TestCode),
    #[error("{}: two check files come from the same lines", paths::shown(.0))]
    OverlappingParts(PathBuf),
    #[error("{}: the new output would be read as a directive such as RUN", paths::shown(.0))]
    NewDirective(PathBuf),
    #[error("{}: a check would hold the local path {}", paths::shown(.file), .folder.display())]
    LocalPath { file: PathBuf, folder: PathBuf },
    #[error("the edited test failed again: its output varies, or depends on its own text")]
    FailedAgain,
    #[error("cannot make a folder for the drafts: {}", text::cause(.0))]
    Scratch(io::Error),
    #[error(transparent)]
    File(#[from] FileError),
}
