//! Runs a test's command under compute-sanitizer, and still ends as the command did.
//!
//! compute-sanitizer has exit codes of its own for a program that crashes or never starts CUDA,
//! which would turn `not` and `not --crash` around. So one rlit inside it records the command's
//! status, and one outside it ends with that status.

use std::{fs, io};

use system::os::{self, ProcessSettings};
use system::text;

/// The hidden subcommands of `rlit gpu`.
pub const RESTORE_STATUS: &str = "restore-status";
pub const RECORD_STATUS: &str = "record-status";
const FILE_VARIABLE: &str = "RLIT_GPU_STATUS_FILE";

/// `sanitizer` is the words that go before a command, and so is the result.
pub fn transparent(sanitizer: Vec<String>) -> io::Result<Vec<String>> {
    let rlit = text::from_os(std::env::current_exe()?);
    let own = |subcommand| [&rlit, "gpu", subcommand, "--"].map(str::to_owned);
    Ok([&own(RESTORE_STATUS)[..], &sanitizer, &own(RECORD_STATUS)].concat())
}

/// Runs compute-sanitizer, and gives the status that `record_status` has written.
pub fn restore_status(command: &[String]) -> io::Result<i32> {
    let file = tempfile::NamedTempFile::new()?.into_temp_path();
    let mut environment = os::own_environment();
    environment.insert(FILE_VARIABLE.to_owned(), text::from_os(&file));
    let own_status = run(command, &environment)?;
    let never_ran = |_| {
        io::Error::other(format!(
            "compute-sanitizer ended with status {own_status} before the command did"
        ))
    };
    fs::read_to_string(&file)?.parse().map_err(never_ran)
}

/// Runs the test's command.
pub fn record_status(command: &[String]) -> io::Result<()> {
    let mut environment = os::own_environment();
    let file = environment.remove(FILE_VARIABLE).ok_or(io::ErrorKind::InvalidInput)?;
    fs::write(text::to_path(&file), run(command, &environment)?.to_string())
}

fn run(command: &[String], environment: &os::Environment) -> io::Result<i32> {
    let program = text::to_path(&command[0]);
    os::run_in_foreground(&program, command, environment, &ProcessSettings::default())
}
