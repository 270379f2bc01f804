//! Why a script ends other than by a command's status.

use std::io;

use suite::script::RunLine;
use suite::shell::PrefixError;
use system::text;

/// A RUN line that cannot be carried out at all, which leaves its test UNRESOLVED.
#[derive(Debug)]
pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
}

impl Fault {
    pub(super) fn in_line(line: &RunLine, cause: &str) -> Self {
        Self { line: line.line, message: format!("{cause}\nin the command: {}", line.command) }
    }

    /// rlit cannot do `what`, which no one line asked for.
    pub(crate) fn cannot(what: &str, error: &io::Error) -> Self {
        Self { line: None, message: format!("cannot {what}: {}", text::cause(error)) }
    }

    pub(super) fn no_slot(error: io::Error) -> Self {
        Self::cannot("take a slot on a GPU", &error)
    }
}

/// Why a script stops at once, whatever `not` or `||` say.
#[derive(Debug)]
pub(super) enum Stop {
    /// The shell refuses a command, which counts as exit status 127.
    Refused(String),
    /// The test is UNRESOLVED.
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
