//! What one call of FileCheck is given, and how it ends.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

/// The surroundings of one FileCheck call. [`run`](crate::run) uses nothing else of the process, so any number of
/// calls can run on different threads.
pub struct Invocation<'a> {
    /// The command line, with the program's name first.
    pub args: &'a [OsString],
    /// The folder in which relative paths resolve.
    pub cwd: &'a Path,
    /// The value of `FILECHECK_OPTS`.
    pub env_options: Option<&'a OsStr>,
    /// What `-` and `/dev/stdin` name.
    pub stdin: &'a mut dyn Read,
    /// Receives help and version text.
    pub stdout: &'a mut dyn Write,
    /// Receives diagnostics and the input dump.
    pub stderr: &'a mut dyn Write,
    /// Whether to colour the output when no flag decides.
    pub stderr_is_terminal: bool,
    /// Set it from another thread to end the call with [`Outcome::Cancelled`].
    pub cancel: &'a AtomicBool,
    /// Answer [`Outcome::Unfamiliar`] to anything that a newer FileCheck may treat differently.
    pub decline_unfamiliar: bool,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// FileCheck's exit code: 0 for a match, 1 for a mismatch or a bad flag, 2 for a broken test.
    Exit(u8),
    /// There is no verdict, as a limit was reached. A message on `stderr` says which and where.
    LimitExceeded,
    /// [`Invocation::cancel`] was set.
    Cancelled,
    /// The call has an unknown flag, an enabled prefix with an unknown suffix, or asks for help or the
    /// version. Nothing was read from `stdin` or written. Only if [`Invocation::decline_unfamiliar`].
    Unfamiliar,
}

/// How a call ended, in more detail than [`Outcome`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The input matches the directives.
    Match,
    /// The input was checked, and does not match.
    Mismatch,
    /// The test is at fault: a bad flag or directive, a missing file, or empty input.
    Invalid { exit_code: u8 },
    /// A flag asked for help or the version, so nothing was checked.
    Help,
    /// The system failed to read a file, as when no descriptor or memory is left. `stderr` has the cause.
    ReadFailed,
    /// See [`Outcome::LimitExceeded`].
    LimitExceeded,
    /// See [`Outcome::Cancelled`].
    Cancelled,
    /// See [`Outcome::Unfamiliar`].
    Unfamiliar,
}

impl Status {
    /// FileCheck's exit code, or `None` if it could not do its work, which no caller may negate.
    pub fn exit_code(self) -> Option<u8> {
        match self {
            Self::Match | Self::Help => Some(0),
            Self::Mismatch => Some(1),
            Self::Invalid { exit_code } => Some(exit_code),
            Self::ReadFailed | Self::LimitExceeded | Self::Cancelled | Self::Unfamiliar => None,
        }
    }
}
