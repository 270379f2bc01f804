//! One call of the FileCheck program, with everything that it may touch passed in.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

/// The surroundings of one FileCheck call. [`run`] uses nothing else of the process, so any number of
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

/// Does what the `FileCheck` program does.
pub fn run(invocation: Invocation<'_>) -> Outcome {
    if invocation.decline_unfamiliar {
        return Outcome::Unfamiliar;
    }
    let _ = writeln!(invocation.stderr, "error: FileCheck is not implemented yet");
    Outcome::LimitExceeded
}
