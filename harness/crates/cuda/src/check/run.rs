//! Collects what a checker sees: by running a program under it, or from traces that were kept.

use std::path::{Path, PathBuf};
use std::{fs, io};

use system::os::{self, ProcessSettings};
use system::scratch::Scratch;
use system::{paths, text};

use super::checker::{self, CheckerOptions, INJECTION, Instrument, SetupError, files_in};
use super::report::Observations;
use super::sanitizer::Tool;
use super::symbols;
use crate::devices::{self, DriverError};
use crate::finding::ProcessFindings;
use crate::inventory::OldDriver;
use crate::toolkit::{Toolkit, ToolkitError};

/// A program to run under a checker.
pub struct CheckedRun {
    pub options: CheckerOptions,
    /// The program and its arguments; never empty.
    pub command: Vec<String>,
    /// A folder for copies of the traces or logs.
    pub keep_in: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum RunError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    NoDevice(#[from] &'static DriverError),
    #[error("the program {} was not found", text::quoted(.0))]
    NoProgram(String),
    #[error("{program} could not start: {}", text::cause(error))]
    CannotStart { program: String, error: io::Error },
    #[error("cannot write in {}: {}", folder.display(), text::cause(error))]
    CannotKeep { folder: PathBuf, error: io::Error },
    #[error("{}", text::cause(.0))]
    Scratch(#[from] io::Error),
}

impl CheckedRun {
    /// Runs the program in the foreground. Whatever keeps it from being checked is in the result.
    pub fn run(&self) -> Observations {
        let toolkit = Toolkit::find(None);
        let mut seen = self.try_run(&toolkit).unwrap_or_else(|why| Observations {
            processes: vec![ProcessFindings::not_checked(why)],
            ..Observations::default()
        });
        if seen.processes.iter().any(ProcessFindings::suggests_old_driver) {
            seen.old_driver = OldDriver::beside(&toolkit);
        }
        seen
    }

    fn try_run(&self, toolkit: &Result<Toolkit, ToolkitError>) -> Result<Observations, RunError> {
        let scratch = Scratch::new()?;
        // Always a new folder, so that no trace of an earlier run can be judged.
        let logs = paths::absolute(&scratch.folder("logs")?);
        let program = locate(&self.command[0])?;
        let instrument = Instrument::new(&self.options, toolkit, &scratch)?;
        // Only memcheck logs the calls that find no device.
        if self.options.checker.sanitizer_tool().is_some_and(|tool| tool != Tool::Memcheck) {
            devices::driver()?;
        }
        let mut environment = os::own_environment();
        // A process has room for one checker, and this may be a test of a checked suite.
        environment.remove(INJECTION);
        environment.extend(instrument.variables(&logs));
        let mut args = instrument.prefix(&logs);
        let first = args.first().map_or(program.clone(), |sanitizer| text::to_path(sanitizer));
        args.push(if args.is_empty() { self.command[0].clone() } else { text::from_os(program) });
        args.extend_from_slice(&self.command[1..]);
        let status =
            os::run_in_foreground(&first, &args, &environment, &ProcessSettings::default())
                .map_err(|error| RunError::CannotStart { program: text::from_os(&first), error })?;

        let files = files_in(&logs)?;
        let mut processes: Vec<_> = files.iter().filter_map(|file| instrument.read(file)).collect();
        symbols::name_stacks(&mut processes);
        if let Some(folder) = &self.keep_in {
            keep(&files, folder)
                .map_err(|error| RunError::CannotKeep { folder: folder.clone(), error })?;
        }
        Ok(Observations { processes, status: Some(status), old_driver: None })
    }
}

fn locate(name: &str) -> Result<PathBuf, RunError> {
    let named = if name.contains(std::path::is_separator) {
        text::from_os(paths::absolute(&text::to_path(name)))
    } else {
        name.to_owned()
    };
    paths::which_on_own_path(&named).ok_or_else(|| RunError::NoProgram(name.to_owned()))
}

fn keep(logs: &[PathBuf], folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let copy = |log: &PathBuf| fs::copy(log, folder.join(log.file_name().unwrap_or_default()));
    logs.iter().try_for_each(|log| copy(log).map(drop))
}

/// Judges saved traces. A folder stands for the `.trace` files in it.
pub fn judge_kept(given: &[PathBuf], is_strict: bool) -> Observations {
    let mut processes = Vec::new();
    for path in given {
        let mut files = files_in(path).unwrap_or_else(|_| vec![path.clone()]);
        files.retain(|file| file == path || checker::is_trace(file));
        if files.is_empty() {
            let why = format!("{} has no trace in it", path.display());
            processes.push(ProcessFindings::not_checked(why));
        }
        processes.extend(files.iter().map(|file| checker::read_trace(file, is_strict)));
    }
    symbols::name_stacks(&mut processes);
    Observations { processes, ..Observations::default() }
}
