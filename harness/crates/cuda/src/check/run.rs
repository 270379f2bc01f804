//! Collects what a checker sees: by running a program under it, or from traces that were kept.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use system::os::{self, Environment, ProcessSettings};
use system::scratch::Scratch;
use system::{cuda_trace, paths, text};

use super::report::{Checker, Observations};
use super::{sanitizer, symbols};
use crate::finding::ProcessFindings;
use crate::judge::judge;
use crate::toolkit::{self, CUPTI, Toolkit, ToolkitError, variable_name};

const INJECTION: &str = "CUDA_INJECTION64_PATH";
const TRACE_FOLDER: &str = variable_name(cuda_trace::FOLDER_VARIABLE);

/// A program to run under a checker.
pub struct CheckOptions {
    pub checker: Checker,
    /// The program and its arguments; never empty.
    pub command: Vec<String>,
    /// Whether memory that only a reset released is a leak.
    pub is_strict: bool,
    /// A folder for copies of the traces or logs.
    pub keep_in: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum CheckError {
    #[error(transparent)]
    Toolkit(#[from] ToolkitError),
    #[error("the program {} was not found", text::quoted(.0))]
    NoProgram(String),
    #[error("{program} could not start: {}", text::cause(error))]
    CannotStart { program: String, error: io::Error },
    #[error("cannot write in {}: {}", folder.display(), text::cause(error))]
    CannotKeep { folder: PathBuf, error: io::Error },
    #[error("{}", text::cause(.0))]
    Scratch(#[from] io::Error),
}

impl CheckOptions {
    /// Runs the program in the foreground. Whatever keeps it from being checked is in the result.
    pub fn run(&self) -> Observations {
        self.try_run().unwrap_or_else(|why| Observations {
            processes: vec![ProcessFindings::not_checked(why)],
            status: None,
        })
    }

    fn try_run(&self) -> Result<Observations, CheckError> {
        let (toolkit, scratch) = (Toolkit::find(None), Scratch::new()?);
        // Always a new folder, so that no trace of an earlier run can be judged.
        let logs = paths::absolute(&scratch.folder("logs")?);
        let mut environment = os::own_environment();
        let mut command = self.command.clone();
        command[0] = text::from_os(locate(&command[0])?);
        let (status, processes) = match self.checker {
            Checker::Tracer => {
                let cupti = toolkit::find_cupti(&toolkit)?;
                let tracer = scratch.unpack("librlit_cuda_tracer.so", os::CUDA_TRACER_LIBRARY)?;
                let settings = [
                    (INJECTION, &paths::absolute(&tracer)),
                    (CUPTI, &cupti),
                    (TRACE_FOLDER, &logs),
                ];
                environment
                    .extend(settings.map(|(name, path)| (name.to_owned(), text::from_os(path))));
                let status = run(&command[0], &self.command, &environment)?;
                (status, judge_all(&files_in(&logs)?, self.is_strict))
            }
            Checker::ComputeSanitizer => {
                let command =
                    sanitizer::command(&toolkit::find_sanitizer(&toolkit)?, &logs, &command);
                let status = run(&command[0], &command, &environment)?;
                let mut processes = Vec::new();
                for log in files_in(&logs)? {
                    processes.push(sanitizer::read(&text::decode(&fs::read(log)?)));
                }
                (status, processes)
            }
        };
        if let Some(folder) = &self.keep_in {
            keep(&logs, folder)
                .map_err(|error| CheckError::CannotKeep { folder: folder.clone(), error })?;
        }
        Ok(Observations { processes, status: Some(status) })
    }
}

fn locate(name: &str) -> Result<PathBuf, CheckError> {
    let named = if name.contains(std::path::is_separator) {
        text::from_os(paths::absolute(&text::to_path(name)))
    } else {
        name.to_owned()
    };
    paths::which_on_own_path(&named).ok_or_else(|| CheckError::NoProgram(name.to_owned()))
}

fn run(program: &str, args: &[String], environment: &Environment) -> Result<i32, CheckError> {
    os::run_in_foreground(&text::to_path(program), args, environment, &ProcessSettings::default())
        .map_err(|error| CheckError::CannotStart { program: program.to_owned(), error })
}

/// By process id, which is the order of their starts unless the ids have wrapped.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.sort_by_cached_key(|file| (file.as_os_str().len(), file.clone()));
    Ok(files)
}

fn keep(logs: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let copy =
        |log: &PathBuf| fs::copy(log, folder.join(log.file_name().unwrap_or_default())).map(drop);
    files_in(logs)?.iter().try_for_each(copy)
}

/// Judges saved traces. A folder stands for the `.trace` files in it.
pub fn judge_kept(given: &[PathBuf], is_strict: bool) -> Observations {
    let mut processes = Vec::new();
    for path in given {
        let mut files = files_in(path).unwrap_or_else(|_| vec![path.clone()]);
        files.retain(|file| {
            file == path
                || file.extension().is_some_and(|extension| extension == &cuda_trace::SUFFIX[1..])
        });
        if files.is_empty() {
            processes.push(ProcessFindings::not_checked(format!(
                "{} has no trace in it",
                path.display()
            )));
        }
        processes.extend(judge_all(&files, is_strict));
    }
    Observations { processes, status: None }
}

fn judge_all(files: &[PathBuf], is_strict: bool) -> Vec<ProcessFindings> {
    let judge_one = |file: &PathBuf| match File::open(file) {
        Ok(trace) => {
            judge(&text::from_os(file), BufReader::with_capacity(1 << 16, trace), is_strict)
        }
        Err(error) => {
            ProcessFindings::not_checked(format!("{}: {}", file.display(), text::cause(&error)))
        }
    };
    let mut processes: Vec<ProcessFindings> = files.iter().map(judge_one).collect();
    symbols::name_sites(&mut processes);
    processes
}
