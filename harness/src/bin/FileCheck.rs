//! The `FileCheck` program, for build systems and other runners.

use std::ffi::OsString;
use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    ExitCode::from(filecheck::internals::run_in_this_process(&args).exit_code().unwrap_or(2))
}
