//! Reads files by the names that the command line gives them.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

pub(crate) struct Files<'a> {
    cwd: &'a Path,
    stdin: &'a mut dyn Read,
    has_read_stdin: bool,
}

impl<'a> Files<'a> {
    pub(crate) fn new(cwd: &'a Path, stdin: &'a mut dyn Read) -> Self {
        Self { cwd, stdin, has_read_stdin: false }
    }

    pub(crate) fn has_read_stdin(&self) -> bool {
        self.has_read_stdin
    }

    /// Both ways of reading allocate fallibly, and give [`ErrorKind::OutOfMemory`].
    pub(crate) fn read(&mut self, name: &[u8]) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        match name {
            // Opening these would give the process's stream, not this call's.
            b"-" | b"/dev/stdin" | b"/dev/fd/0" | b"/proc/self/fd/0" => {
                self.has_read_stdin = true;
                self.stdin.read_to_end(&mut content)?;
            }
            b"/dev/null" => {}
            _ => content = std::fs::read(resolve(self.cwd, name))?,
        }
        Ok(content)
    }
}

/// Whether reading that name would fail again on a machine with resources to spare.
pub(crate) fn is_caused_by_name(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        NotFound | PermissionDenied | IsADirectory | NotADirectory | InvalidFilename | InvalidInput
    )
}

/// What messages call the file.
pub(crate) fn label(name: &[u8]) -> &[u8] {
    if name == b"-" { b"<stdin>" } else { name }
}

pub(crate) fn resolve(cwd: &Path, name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name);
    #[cfg(not(unix))]
    let path = String::from_utf8_lossy(name).into_owned();
    if name.is_empty() { PathBuf::new() } else { cwd.join(path) }
}

/// The system's words for an error, without the number that Rust adds.
pub(crate) fn describe(error: &io::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.rfind(" (os error ").unwrap_or(text.len()));
    text
}
