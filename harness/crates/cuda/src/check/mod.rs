//! Runs a program under a checker, or judges traces that were kept.

mod sanitizer;
mod symbols;
mod verdict;

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;
/// Empty where the tracer cannot be built.
use system::os::CUDA_TRACER_LIBRARY as TRACER;
use system::os::{self, Environment, ProcessSettings};
use system::scratch::Scratch;
use system::{paths, text};
pub use verdict::{IN_TEST, Report};

use super::finding::Process;
use super::judge::judge;
use super::toolkit::{CUPTI, Toolkit};
const INJECTION: &str = "CUDA_INJECTION64_PATH";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Checker {
    Tracer,
    ComputeSanitizer,
}

pub struct Run {
    pub checker: Checker,
    pub command: Vec<String>,
    pub is_strict: bool,
    pub keep_in: Option<PathBuf>,
}

/// What a checker saw, before it is held against what the user expects.
pub struct Outcome {
    pub processes: Vec<Process>,
    /// As `os::Ended` has it; `None` if no program ran.
    pub status: Option<i32>,
}

/// The CUPTI that the tracer would use.
pub fn tracing_library(toolkit: &Result<Toolkit, String>) -> Result<PathBuf, String> {
    match TRACER {
        [] => Err("the tracer works only on Linux with glibc".to_owned()),
        _ => Toolkit::cupti(toolkit),
    }
}

impl Run {
    pub fn check(&self) -> Outcome {
        self.try_check().unwrap_or_else(|why| Outcome {
            processes: vec![Process::not_checked(why)],
            status: None,
        })
    }

    fn try_check(&self) -> Result<Outcome, String> {
        let cause = |error: io::Error| text::cause(&error);
        let (toolkit, scratch) = (Toolkit::find(None), Scratch::new().map_err(cause)?);
        // Always a new folder, so that no trace of an earlier run can be judged.
        let logs = paths::absolute(&scratch.folder("logs").map_err(cause)?);
        let mut environment = os::own_environment();
        let mut command = self.command.clone();
        command[0] = text::from_os(locate(&command[0])?);
        let outcome = match self.checker {
            Checker::Tracer => {
                let cupti = tracing_library(&toolkit)?;
                let tracer = paths::absolute(
                    &scratch.unpack("librlit_cuda_tracer.so", TRACER).map_err(cause)?,
                );
                let settings = [(INJECTION, &tracer), (CUPTI, &cupti), ("RLIT_CUDA_TRACES", &logs)];
                environment
                    .extend(settings.map(|(name, path)| (name.to_owned(), text::from_os(path))));
                let status = run(&command[0], &self.command, &environment)?;
                let processes = judge_all(&files_in(&logs).map_err(cause)?, self.is_strict);
                Outcome { processes, status: Some(status) }
            }
            Checker::ComputeSanitizer => {
                let command = sanitizer::command(&Toolkit::sanitizer(&toolkit)?, &logs, &command);
                let status = run(&command[0], &command, &environment)?;
                let read = |log: &PathBuf| {
                    Ok(sanitizer::read(&text::decode(&fs::read(log).map_err(cause)?)))
                };
                let processes = files_in(&logs).map_err(cause)?.iter().map(read).collect::<Result<
                    _,
                    String,
                >>(
                )?;
                Outcome { processes, status: Some(status) }
            }
        };
        if let Some(folder) = &self.keep_in {
            keep(&logs, folder).map_err(|error| {
                format!("cannot write in {}: {}", folder.display(), cause(error))
            })?;
        }
        Ok(outcome)
    }
}

fn locate(name: &str) -> Result<PathBuf, String> {
    let named = if name.contains(std::path::is_separator) {
        text::from_os(paths::absolute(&text::to_path(name)))
    } else {
        name.to_owned()
    };
    paths::which_on_own_path(&named)
        .ok_or_else(|| format!("the program {} was not found", text::quoted(name)))
}

fn run(program: &str, args: &[String], environment: &Environment) -> Result<i32, String> {
    os::run_in_foreground(&text::to_path(program), args, environment, &ProcessSettings::default())
        .map_err(|error| format!("{program} could not start: {}", text::cause(&error)))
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

/// A folder stands for the `.trace` files in it.
pub fn judge_kept(given: &[PathBuf], is_strict: bool) -> Outcome {
    let mut processes = Vec::new();
    for path in given {
        let mut files = files_in(path).unwrap_or_else(|_| vec![path.clone()]);
        files.retain(|file| {
            file == path || file.extension().is_some_and(|extension| extension == "trace")
        });
        if files.is_empty() {
            processes.push(Process::not_checked(format!("{} has no trace in it", path.display())));
        }
        processes.extend(judge_all(&files, is_strict));
    }
    Outcome { processes, status: None }
}

fn judge_all(files: &[PathBuf], is_strict: bool) -> Vec<Process> {
    let judge_one = |file: &PathBuf| match File::open(file) {
        Ok(trace) => {
            judge(&text::from_os(file), BufReader::with_capacity(1 << 16, trace), is_strict)
        }
        Err(error) => Process::not_checked(format!("{}: {}", file.display(), text::cause(&error))),
    };
    let mut processes: Vec<Process> = files.iter().map(judge_one).collect();
    symbols::name_sites(&mut processes);
    processes
}
