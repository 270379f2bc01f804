//! Runs a built-in tool on one of rlit's threads, where that can neither be noticed nor harm the run.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::LazyLock;

use system::capture::Capture;
use system::{host, os, text};

use super::redirect::Sink;
use crate::tools::{Tool, up_to_present_end};

/// The memory that one command may take inside rlit. Running out of memory aborts a process, so a
/// command that needs more gets a process of its own. All workers share a limit on memory.
pub static MEMORY_BUDGET: LazyLock<usize> =
    LazyLock::new(|| (os::memory_limit().unwrap_or(u64::MAX) / 64).min(256 << 20) as usize);

/// The most input that `tool` may read inside rlit. None if it needs no limit.
fn input_limit(tool: Tool) -> Option<usize> {
    Some(*MEMORY_BUDGET / tool.memory_per_byte()?)
}

/// Whether an argument may name a file that `tool` must not open inside rlit: one that means "this
/// process's own", or one that may be too large to hold.
pub fn names_unfit_file(tool: Tool, args: &[String], folder: &Path) -> bool {
    let is_own = |arg: &str| {
        ["/dev/std", "/dev/fd/", "/proc/self"].iter().any(|path| arg.contains(path))
            || (!host::HAS_DEV_NULL && arg.contains("/dev/null"))
    };
    let is_too_large = |name: &str| {
        let Some(limit) = input_limit(tool).filter(|_| name != "/dev/null") else { return false };
        match text::join(folder, name).metadata() {
            Ok(found) if found.is_file() => found.len() > limit as u64,
            Ok(found) if found.is_dir() => tool == Tool::Diff,
            found => found.is_ok(),
        }
    };
    args[1..].iter().any(|arg| {
        let flag_value = || arg.split_once("input-file=").map(|(_, name)| name);
        let name = if arg.starts_with('-') { flag_value() } else { Some(arg.as_str()) };
        is_own(arg) || name.is_some_and(is_too_large)
    })
}

/// A tool's standard input. For a tool that holds its input, it keeps a copy, and fails at the limit.
pub struct Input<'a> {
    file: Option<io::Take<&'a File>>,
    limit: Option<usize>,
    is_over_limit: &'a Cell<bool>,
    pub copy: Vec<u8>,
}

impl<'a> Input<'a> {
    /// Without a `file`, the input is empty.
    pub fn new(tool: Tool, file: Option<&'a File>, is_over_limit: &'a Cell<bool>) -> Self {
        let file = file.map(up_to_present_end);
        Self { file, limit: input_limit(tool), is_over_limit, copy: Vec::new() }
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(file) = &mut self.file else { return Ok(0) };
        let Some(limit) = self.limit else { return file.read(buffer) };
        if self.copy.len() > limit {
            self.is_over_limit.set(true);
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let length = file.read(buffer)?;
        self.copy.try_reserve(length)?;
        self.copy.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

/// One of a tool's output streams. Both may write to one capture.
pub struct Writer<'a, 'b> {
    pub sink: &'a Sink,
    /// The transcript's copies of standard output and error.
    pub captures: &'a RefCell<[&'b mut Capture; 2]>,
    /// Set once the call is sure to be made again in a process.
    pub is_muted: &'a Cell<bool>,
}

impl Write for Writer<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.sink {
            _ if self.is_muted.get() => Ok(bytes.len()),
            Sink::Stdout => self.captures.borrow_mut()[0].write(bytes),
            Sink::Stderr => self.captures.borrow_mut()[1].write(bytes),
            Sink::File(file) => { file }.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
