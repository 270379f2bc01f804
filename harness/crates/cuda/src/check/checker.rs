//! Puts a checker into programs, and reads what it has written.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;
use system::os::{self, Environment};
use system::scratch::Scratch;
use system::{cuda_trace, paths, text};

use super::sanitizer::{self, Tool};
use crate::finding::ProcessFindings;
use crate::judge::judge;
use crate::toolkit::{self, CUPTI, Toolkit, ToolkitError, variable_name};

pub(super) const INJECTION: &str = "CUDA_INJECTION64_PATH";
const TRACE_FOLDER: &str = variable_name(cuda_trace::FOLDER_VARIABLE);

/// What watches a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Checker {
    /// Leaks, bad frees and refused calls, at little cost
    Tracer,
    /// compute-sanitizer's memcheck: those, and bad accesses in kernels
    #[value(alias = "memcheck")]
    ComputeSanitizer,
    /// compute-sanitizer's check for races on shared memory
    Racecheck,
    /// compute-sanitizer's check for reads of uninitialized memory
    Initcheck,
    /// compute-sanitizer's check for misused barriers
    Synccheck,
}

impl Checker {
    pub(super) fn sanitizer_tool(self) -> Option<Tool> {
        match self {
            Self::Tracer => None,
            Self::ComputeSanitizer => Some(Tool::Memcheck),
            Self::Racecheck => Some(Tool::Racecheck),
            Self::Initcheck => Some(Tool::Initcheck),
            Self::Synccheck => Some(Tool::Synccheck),
        }
    }
}

/// Which checker to use, and how.
#[derive(Debug, Clone)]
pub struct CheckerOptions {
    pub checker: Checker,
    /// The user's own flags for compute-sanitizer.
    pub sanitizer_args: Vec<String>,
    /// Whether memory that only a reset released is a leak.
    pub is_strict: bool,
}

/// Why a checker cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Toolkit(#[from] ToolkitError),
    #[error("the tracer takes no flags for compute-sanitizer")]
    ArgsForTracer,
    #[error("{}", text::cause(.0))]
    Scratch(#[from] io::Error),
}

/// A checker whose files have been found.
#[derive(Debug)]
pub(super) enum Instrument {
    Tracer { library: PathBuf, cupti: PathBuf, is_strict: bool },
    Sanitizer { program: PathBuf, tool: Tool, args: Vec<String> },
}

impl Instrument {
    /// It works for as long as `scratch` lasts.
    pub fn new(
        options: &CheckerOptions,
        toolkit: &Result<Toolkit, ToolkitError>,
        scratch: &Scratch,
    ) -> Result<Self, SetupError> {
        let CheckerOptions { checker, sanitizer_args: args, is_strict } = options.clone();
        if let Some(tool) = checker.sanitizer_tool() {
            return Ok(Self::Sanitizer { program: toolkit::find_sanitizer(toolkit)?, tool, args });
        } else if !args.is_empty() {
            return Err(SetupError::ArgsForTracer);
        }
        let cupti = toolkit::find_cupti(toolkit)?;
        let library = scratch.unpack("librlit_cuda_tracer.so", os::CUDA_TRACER_LIBRARY)?;
        Ok(Self::Tracer { library: paths::absolute(&library), cupti, is_strict })
    }

    /// What has each process that inherits it write a trace in `logs`.
    pub fn variables(&self, logs: &Path) -> Environment {
        let Self::Tracer { library, cupti, .. } = self else { return Environment::new() };
        let settings = [(INJECTION, &**library), (CUPTI, cupti), (TRACE_FOLDER, logs)];
        settings.map(|(name, path)| (name.to_owned(), text::from_os(path))).into()
    }

    /// The words that go before a command, so that it writes a log in `logs`.
    pub fn prefix(&self, logs: &Path) -> Vec<String> {
        match self {
            Self::Tracer { .. } => Vec::new(),
            Self::Sanitizer { program, tool, args } => {
                sanitizer::command(program, *tool, args, logs)
            }
        }
    }

    /// None for a file that is neither a trace nor a log.
    pub fn read(&self, file: &Path) -> Option<ProcessFindings> {
        match self {
            Self::Tracer { is_strict, .. } => is_trace(file).then(|| read_trace(file, *is_strict)),
            Self::Sanitizer { tool, .. } => sanitizer::is_log(file).then(|| read_log(file, *tool)),
        }
    }
}

pub(super) fn is_trace(file: &Path) -> bool {
    text::from_os(file).ends_with(cuda_trace::SUFFIX)
}

pub(super) fn read_trace(file: &Path, is_strict: bool) -> ProcessFindings {
    match File::open(file) {
        Ok(trace) => {
            judge(&text::from_os(file), BufReader::with_capacity(1 << 16, trace), is_strict)
        }
        Err(error) => unreadable(file, &error),
    }
}

fn read_log(file: &Path, tool: Tool) -> ProcessFindings {
    match fs::read(file) {
        Ok(log) => sanitizer::read(&text::decode_file(&log), tool),
        Err(error) => unreadable(file, &error),
    }
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> ProcessFindings {
    ProcessFindings::not_checked(format!("{}: {}", path.display(), text::cause(error)))
}

/// By process id, which is the order of their starts unless the ids have wrapped.
pub(super) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.sort_by_cached_key(|file| (file.as_os_str().len(), file.clone()));
    Ok(files)
}
