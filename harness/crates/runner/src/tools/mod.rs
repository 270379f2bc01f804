//! The programs that run inside rlit. Each is a function of a `Call`, and serves as a program too.

mod cat;
mod checkers;
mod count;
mod diff;
mod echo;
mod files;
pub mod not;
mod options;
mod program;
pub mod split_file;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use echo::echo_alone;
pub use files::{mkdir, rm};
pub use program::{BUILTIN_FLAG, run_as_program};
use system::os::Environment;
use system::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Cat,
    Diff,
    /// In a pipeline. Alone, `echo` is part of the shell.
    Echo,
    FileCheck,
    Count,
    SplitFile,
    TestErrors,
    TestModfile,
}

pub struct Call<'a> {
    /// With the tool's name first.
    pub args: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub cancel: &'a AtomicBool,
    /// Whether there is a real program to leave an unfamiliar call to.
    pub may_decline: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Exit(i32),
    /// Nothing has been read or written.
    Declined,
    LimitExceeded,
    Cancelled,
}

impl Tool {
    const NAMES: [(Self, &str); 8] = [
        (Self::Cat, "cat"),
        (Self::Diff, "diff"),
        (Self::Echo, "echo"),
        (Self::FileCheck, "FileCheck"),
        (Self::Count, "count"),
        (Self::SplitFile, "split-file"),
        (Self::TestErrors, "test_errors"),
        (Self::TestModfile, "test_modfile"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|(tool, _)| *tool)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(tool, _)| *tool == self).map_or("", |(_, name)| name)
    }

    pub fn run(self, call: &mut Call<'_>) -> Outcome {
        let outcome = match self {
            Self::Cat => cat::run(call),
            Self::Diff => diff::run(call),
            Self::Echo => echo::run(call),
            Self::FileCheck => Ok(run_filecheck(call)),
            Self::Count => count::run(call),
            Self::SplitFile => split_file::run(call),
            Self::TestErrors => Ok(checkers::errors::run(call)),
            Self::TestModfile => Ok(checkers::modfile::run(call)),
        };
        if call.cancel.load(Relaxed) {
            return Outcome::Cancelled;
        }
        outcome.unwrap_or_else(|error| {
            call.fail(1, format_args!("{}: {}", self.name(), text::cause(&error)))
        })
    }
}

fn run_filecheck(call: &mut Call<'_>) -> Outcome {
    let args: Vec<_> = call.args.iter().map(|arg| text::to_os(arg)).collect();
    let options = call.environment.get("FILECHECK_OPTS").map(|options| text::to_os(options));
    let outcome = filecheck::run(filecheck::Invocation {
        args: &args,
        cwd: call.folder,
        env_options: options.as_deref(),
        stdin: &mut Cancellable { inner: call.stdin, cancel: call.cancel },
        stdout: call.stdout,
        stderr: call.stderr,
        stderr_is_terminal: false,
        cancel: call.cancel,
        decline_unfamiliar: call.may_decline,
    });
    match outcome {
        filecheck::Outcome::Exit(code) => Outcome::Exit(code.into()),
        filecheck::Outcome::Unfamiliar => Outcome::Declined,
        filecheck::Outcome::LimitExceeded => Outcome::LimitExceeded,
        filecheck::Outcome::Cancelled => Outcome::Cancelled,
    }
}

impl Call<'_> {
    fn path(&self, name: &str) -> PathBuf {
        text::join(self.folder, name)
    }

    fn fail(&mut self, status: i32, message: impl Display) -> Outcome {
        _ = self.stderr.write_all(&text::encode(&format!("{message}\n")));
        Outcome::Exit(status)
    }

    /// All of a file, or of standard input for `-`.
    fn read(&mut self, name: &str) -> io::Result<Vec<u8>> {
        let mut file = (name != "-").then(|| File::open(self.path(name))).transpose()?;
        let inner: &mut dyn Read = if let Some(file) = &mut file { file } else { self.stdin };
        let mut contents = Vec::new();
        Cancellable { inner, cancel: self.cancel }.read_to_end(&mut contents)?;
        Ok(contents)
    }
}

/// Reads no further than the file goes now, so that `cat f >> f` ends.
pub fn up_to_present_end(file: &File) -> io::Take<&File> {
    // Pipes, devices and the files in `/proc` have no length.
    let length = file.metadata().ok().filter(|found| found.is_file() && found.len() > 0);
    file.take(length.map_or(u64::MAX, |found| found.len()))
}

/// Makes an endless input end with the test.
struct Cancellable<'a> {
    inner: &'a mut dyn Read,
    cancel: &'a AtomicBool,
}

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.cancel.load(Relaxed) {
            Err(io::Error::other("the test was ended"))
        } else {
            self.inner.read(buffer)
        }
    }
}

impl Cancellable<'_> {
    fn for_each_block(mut self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let mut block = [0; 32 * 1024];
        loop {
            match self.read(&mut block) {
                Ok(0) => return Ok(()),
                Ok(length) => take(&block[..length])?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}
