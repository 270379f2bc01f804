//! Notes and warnings about the run itself, on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

#[derive(Debug)]
pub struct Diagnostics {
    pub level: Level,
    pub debug: bool,
    /// Standard output is a script, so what configs print goes to standard error.
    pub reserves_stdout: bool,
    warnings: AtomicUsize,
    errors: AtomicUsize,
}

impl Diagnostics {
    pub fn new(level: Level, debug: bool) -> Self {
        Self {
            level,
            debug,
            reserves_stdout: false,
            warnings: AtomicUsize::new(0),
            errors: AtomicUsize::new(0),
        }
    }

    pub fn debug(&self, message: impl Display) {
        if self.debug {
            say(format_args!("rlit: debug: {message}"));
        }
    }

    pub fn note(&self, message: impl Display) {
        if self.level >= Level::Note {
            say(format_args!("rlit: note: {message}"));
        }
    }

    pub fn warning(&self, message: impl Display) {
        self.count(1, 0);
        if self.level >= Level::Warning {
            say(format_args!("rlit: warning: {message}"));
        }
    }

    /// The run goes on, but does not succeed.
    pub fn error(&self, message: impl Display) {
        self.count(0, 1);
        say(format_args!("rlit: error: {message}"));
    }

    /// Passes on what a config has written to standard output.
    pub fn relay(&self, printed: &[u8]) {
        _ = if self.reserves_stdout {
            io::stderr().write_all(printed)
        } else {
            io::stdout().write_all(printed)
        };
    }

    /// Counts messages that a Python config has printed itself.
    pub fn count(&self, warnings: usize, errors: usize) {
        self.warnings.fetch_add(warnings, Relaxed);
        self.errors.fetch_add(errors, Relaxed);
    }

    pub fn warnings(&self) -> usize {
        self.warnings.load(Relaxed)
    }

    pub fn errors(&self) -> usize {
        self.errors.load(Relaxed)
    }
}

/// `eprintln!` that does not panic when standard error is closed.
pub fn say(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
