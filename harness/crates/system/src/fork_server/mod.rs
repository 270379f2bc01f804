//! Holds a tool just before `main`, and forks it on request. `preload/warm_start` is the other half.
//!
//! A `Startup` is the evidence that this is safe: a trace of all that the tool did before `main`.
//! A `ForkServer` repeats that start, and serves each command that the `Startup` fits.

#[cfg(warm_starts)]
mod linux;
#[path = "../../preload/warm_start/protocol.rs"]
mod protocol;
mod python_command;
#[cfg(not(warm_starts))]
mod unsupported;

use std::path::PathBuf;
use std::{fmt, io};

use crate::os::{Child, Environment, Launch};

#[cfg(warm_starts)]
pub use linux::*;
pub use protocol::TEST_NAME_VARIABLE;
pub use python_command::PythonCommand;
#[cfg(not(warm_starts))]
pub use unsupported::*;

/// Whether rlit has fork servers for this system.
pub const IS_SUPPORTED: bool = cfg!(warm_starts);

/// What a run has enough forks to repay copying into huge pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorthCopying {
    Nothing,
    BusyCode,
    Everything,
}

/// The part of a command's environment that all commands of a native tool's server have in common.
pub fn shared_environment(environment: &Environment) -> Environment {
    let mut shared = environment.clone();
    shared.remove(TEST_NAME_VARIABLE);
    shared.remove(crate::trouble::VARIABLE);
    for name in protocol::SHELL_VARIABLES {
        shared.get_mut(name).map(String::clear);
    }
    shared
}

/// Forks a command from a server. None if it has to start cold.
pub type StartWarm<'a> = &'a (dyn Fn(&Launch<'_>) -> Option<Child> + Sync);

/// Whether a command would start as the traced one did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Same,
    /// Its folder or its streams differ in something that the tool looks at.
    OtherCommand,
    /// A file that the tool reads has changed, for every command.
    Outdated,
}

/// Why a tool cannot be started warm.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is not linked dynamically with this machine's glibc")]
    NotDynamic,
    #[error("it is setuid or setgid")]
    Privileged,
    #[error("{0} is set")]
    LoaderVariable(String),
    #[error("its glibc is older than 2.34, or unknown to rlit")]
    UnknownRuntime,
    #[error("it {0} before main")]
    Action(&'static str),
    #[error("it makes system call {0} before main")]
    SystemCall(i64),
    #[error("it looks at {} before main", .0.display())]
    VolatileFile(PathBuf),
    /// A later attempt may succeed.
    #[error("its files keep changing")]
    Unsettled,
    /// It was ended from outside, so a later attempt may succeed too.
    #[error("it gets a signal")]
    Ended,
    /// In the words of a Python server.
    #[error("it {0}")]
    Python(String),
    #[error("rlit cannot trace or hold it: {}", crate::text::cause(.0))]
    Io(#[from] io::Error),
}

/// Why a Python script cannot be started warm.
#[derive(Debug)]
pub struct PythonRefusal {
    pub cause: Refusal,
    /// The last of the imports that had begun. None if Python's own start is at fault.
    pub statement: Option<usize>,
}

impl fmt::Display for PythonRefusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let when = if self.statement.is_some() { "in its imports" } else { "as Python starts" };
        match &self.cause {
            Refusal::Action(action) => write!(out, "it {action} {when}"),
            Refusal::SystemCall(number) => write!(out, "it makes system call {number} {when}"),
            Refusal::VolatileFile(path) => write!(out, "it looks at {} {when}", path.display()),
            Refusal::Python(action) if self.statement.is_some() => {
                write!(out, "it {action} {when}")
            }
            other => other.fmt(out),
        }
    }
}
