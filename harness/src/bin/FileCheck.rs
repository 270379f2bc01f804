//! The `FileCheck` program: the `filecheck` library, given this process's arguments and streams.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

use filecheck::{Invocation, Outcome};

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().collect();
    let shows_colour =
        io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb");
    let outcome = filecheck::run(Invocation {
        args: &args,
        cwd: Path::new(""),
        env_options: env::var_os("FILECHECK_OPTS").as_deref(),
        stdin: &mut io::stdin().lock(),
        stdout: &mut io::stdout().lock(),
        stderr: &mut io::stderr().lock(),
        stderr_is_terminal: shows_colour,
        cancel: &AtomicBool::new(false),
        decline_unfamiliar: false,
    });
    ExitCode::from(match outcome {
        Outcome::Exit(code) => code,
        Outcome::LimitExceeded | Outcome::Cancelled | Outcome::Unfamiliar => 2,
    })
}
