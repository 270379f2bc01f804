//! The `FileCheck` program, for build systems and other runners.

use std::ffi::OsString;
use std::process::ExitCode;

use system::trouble;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    trouble::raise_on_abort();
    let status = filecheck::internals::run_in_this_process(&args);
    ExitCode::from(status.exit_code().unwrap_or_else(|| {
        trouble::raise();
        2
    }))
}
