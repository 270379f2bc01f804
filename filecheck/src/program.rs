//! FileCheck as a program: a function of its arguments, folder and streams.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::execute::{Overrides, execute};
use crate::invocation::{Invocation, Outcome, Status};

/// Does what the `FileCheck` program does.
pub fn run(invocation: Invocation<'_>) -> Outcome {
    match run_for_status(invocation) {
        Status::LimitExceeded => Outcome::LimitExceeded,
        Status::Cancelled => Outcome::Cancelled,
        Status::Unfamiliar => Outcome::Unfamiliar,
        // LLVM's program exits 2 whatever kept it from reading a file.
        status => Outcome::Exit(status.exit_code().unwrap_or(2)),
    }
}

/// Like [`run`], but tells a check that failed from one that could not be made.
pub fn run_for_status(invocation: Invocation<'_>) -> Status {
    execute(invocation, Overrides::default())
}

/// Runs FileCheck with this process's folder, environment and streams. `args` start with its name.
pub fn run_in_this_process(args: &[OsString]) -> Status {
    let shows_colour =
        io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb");
    run_for_status(Invocation {
        args,
        cwd: Path::new(""),
        env_options: env::var_os("FILECHECK_OPTS").as_deref(),
        stdin: &mut io::stdin().lock(),
        stdout: &mut io::stdout().lock(),
        stderr: &mut io::stderr().lock(),
        stderr_is_terminal: shows_colour,
        cancel: &AtomicBool::new(false),
        decline_unfamiliar: false,
    })
}
