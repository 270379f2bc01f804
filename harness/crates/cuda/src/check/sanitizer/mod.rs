//! NVIDIA's compute-sanitizer as a checker.

mod frames;
mod log;
mod transparent;

use std::path::Path;

pub use log::read;
use system::text;
pub use transparent::{RECORD_STATUS, RESTORE_STATUS, record_status, restore_status, transparent};

const LOG_SUFFIX: &str = ".log";

/// One of its `--tool`s.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Memcheck,
    Racecheck,
    Initcheck,
    Synccheck,
}

/// The words before the program. It has no `--error-exitcode`, so that the exit code stays the
/// program's. Each of `args` takes the place of the default of that name.
pub fn command(sanitizer: &Path, tool: Tool, args: &[String], logs: &Path) -> Vec<String> {
    let mut defaults =
        vec![["--target-processes", "all"], ["--print-limit", "0"], ["--strip-paths", "no"]];
    let name = match tool {
        Tool::Memcheck => {
            // From CUDA 13.2 the default adds reports of another shape, on calls inside the driver.
            defaults.extend([["--leak-check", "full"], ["--report-api-errors", "explicit"]]);
            "memcheck"
        }
        Tool::Racecheck => "racecheck",
        Tool::Initcheck => "initcheck",
        Tool::Synccheck => "synccheck",
    };
    defaults.retain(|[flag, _]| !args.iter().any(|arg| arg.split('=').next() == Some(flag)));
    let log = text::from_os(logs).replace('%', "%%") + "/compute-sanitizer-%p" + LOG_SUFFIX;
    let mut command = vec![text::from_os(sanitizer), "--tool".to_owned(), name.to_owned()];
    command.extend(defaults.into_iter().flatten().map(str::to_owned));
    command.extend(args.iter().cloned().chain(["--log-file".to_owned(), log]));
    command
}

pub fn is_log(file: &Path) -> bool {
    text::from_os(file).ends_with(LOG_SUFFIX)
}
