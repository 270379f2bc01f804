//! What a built-in tool is given, and how it ends.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use suite::pyregex::PatternError;
use system::os::{self, Environment};
use system::text;

/// All that a tool may use of its surroundings.
pub struct Call<'a> {
    /// With the tool's name first.
    pub args: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub stderr_is_terminal: bool,
    pub cancel: &'a AtomicBool,
    /// Whether there is a real program to leave an unfamiliar call to.
    pub may_decline: bool,
}

/// How a call ended.
#[derive(Debug)]
pub enum ToolStatus {
    /// The tool's answer, 0 to 2, which a test may negate or ignore.
    Exit(i32),
    /// The real program must run. Nothing has been read from standard input, or written.
    Declined,
    Cancelled,
    /// There is no answer, so the test gets no verdict.
    Trouble(Trouble),
}

/// Why a tool could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("{}", text::cause(.0))]
    Io(#[from] io::Error),
    #[error("{name}: {}", text::cause(cause))]
    File { name: String, cause: io::Error },
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The tool has written the cause to standard error.
    #[error("see its message")]
    Reported,
    #[error("it has a bug")]
    Panic,
    #[error("its process ended with status {0}")]
    Died(i32),
}

/// Why a tool does not exit 0. A plain `?` gives `Trouble`, so that saying no is always deliberate.
#[derive(Debug)]
pub(super) enum ToolError {
    /// The tool says no. The message, if any, is a line for standard error.
    Failed {
        status: i32,
        message: String,
    },
    Declined,
    Trouble(Trouble),
}

impl<Cause: Into<Trouble>> From<Cause> for ToolError {
    fn from(cause: Cause) -> Self {
        Self::Trouble(cause.into())
    }
}

impl ToolError {
    pub fn failed(status: i32, message: impl Display) -> Self {
        Self::Failed { status, message: message.to_string() }
    }

    /// The tool says no, in the given words, only if the file's name is at fault.
    pub fn of_file(name: &str, cause: io::Error, say_no: impl FnOnce(&io::Error) -> Self) -> Self {
        if os::is_fault_of_path(&cause) {
            say_no(&cause)
        } else {
            Self::Trouble(Trouble::File { name: name.to_owned(), cause })
        }
    }
}

impl Call<'_> {
    pub(super) fn path(&self, name: &str) -> PathBuf {
        text::join(self.folder, name)
    }

    /// Leaves the call to the real program if there is one, and otherwise fails with `error`.
    pub(super) fn decline_or(&self, error: ToolError) -> ToolError {
        if self.may_decline { ToolError::Declined } else { error }
    }

    /// All of a file, or of standard input for `-`.
    pub(super) fn read(&mut self, name: &str) -> io::Result<Vec<u8>> {
        if name != "-" {
            return std::fs::read(self.path(name));
        }
        let mut contents = Vec::new();
        self.stdin.read_to_end(&mut contents)?;
        Ok(contents)
    }
}

/// Reads no further than the file goes now, so that `cat f >> f` ends.
pub fn up_to_present_end(file: &File) -> io::Take<&File> {
    // Pipes, devices and the files in `/proc` have no length.
    let length = file.metadata().ok().filter(|found| found.is_file() && found.len() > 0);
    file.take(length.map_or(u64::MAX, |found| found.len()))
}

/// Passes on all that `reader` has, in bounded memory. An endless input ends with the test.
pub(super) fn for_each_block(
    reader: &mut dyn Read,
    cancel: &AtomicBool,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut block = [0; 32 * 1024];
    while !cancel.load(Relaxed) {
        match reader.read(&mut block) {
            Ok(0) => break,
            Ok(length) => take(&block[..length])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
