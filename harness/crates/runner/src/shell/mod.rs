//! Runs a test's expanded RUN lines, in lit's internal shell or in the system's.

mod bash;
mod builtins;
mod evidence;
mod external;
mod glob;
mod hints;
mod in_process;
mod internal;
mod lookup;
mod own_programs;
mod pipeline;
mod plan;
mod redirect;
mod stage;
mod transcript;

use std::io;
use std::path::{Path, PathBuf};

pub use bash::BashWriter;
pub use evidence::{CheckCall, Drafts, FailedCommand, FailedLine};
pub use external::ExternalShell;
pub use internal::run_internal;
pub use lookup::UTILITIES;
use results::Transcript;
use suite::script::TestPaths;
use suite::shell::PrefixError;
use system::os::{Environment, ProcessSettings, ProcessTree};
use system::text;

use crate::warm::Starter;

/// What stays the same for all of a test's commands.
pub struct Context<'a> {
    pub tree: &'a ProcessTree,
    pub starter: &'a Starter<'a>,
    pub paths: &'a TestPaths,
    /// A folder that no test knows of.
    pub scratch: &'a Path,
    pub environment: &'a Environment,
    pub pipefail: bool,
    /// Whether `FileCheck`, `not`, `count` and `split-file` may run inside rlit.
    pub stands_in: bool,
    /// How many bytes of each stream the transcript keeps.
    pub output_limit: usize,
    pub has_timeout: bool,
    /// Whether to keep what a failure needs to be explained or repaired, FileCheck's input included.
    pub keeps_evidence: bool,
    pub drafts: &'a Drafts,
}

#[derive(Debug, Default)]
pub struct Finished {
    pub transcript: Transcript,
    /// The script could not be judged; the transcript says why.
    pub is_unresolved: bool,
    /// Only the internal shell has it, and only if it keeps evidence.
    pub failed_line: Option<FailedLine>,
}

/// A RUN line that cannot be carried out at all, which leaves its test UNRESOLVED.
#[derive(Debug)]
pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
}

impl Fault {
    /// rlit cannot do `what`, which no one line asked for.
    fn cannot(what: &str, error: &io::Error) -> Self {
        Self { line: None, message: format!("cannot {what}: {}", text::cause(error)) }
    }
}

/// Why a script stops at once, whatever `not` or `||` say.
#[derive(Debug)]
enum Stop {
    /// The shell refuses a command, which counts as exit status 127.
    Refused(String),
    Fault(String),
}

/// Running out of descriptors or memory says nothing about the test, so no verdict may come of it.
impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Fault(format!("rlit cannot run the command: {}", text::cause(&error)))
    }
}

impl From<PrefixError> for Stop {
    fn from(error: PrefixError) -> Self {
        match error {
            PrefixError::NoCommand(_) => Self::Refused(error.to_string()),
            PrefixError::Wildcard(_) => Self::Fault(error.to_string()),
        }
    }
}

/// What `cd`, `export`, `umask` and `ulimit` change.
#[derive(Debug, Clone)]
struct State {
    folder: PathBuf,
    saved_folders: Vec<PathBuf>,
    environment: Environment,
    settings: ProcessSettings,
}
