//! A file that the user named for a command's output, which never keeps an earlier command's.
//!
//! Only plain files are ever removed. A symbolic link stays, and is written through.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crate::{paths, text};

/// Why an output file could not be cleared or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {}", path.display(), text::cause(cause))]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl From<WriteError> for io::Error {
    fn from(error: WriteError) -> Self {
        Self::other(error)
    }
}

/// The path of an output. Making one touches nothing.
#[derive(Debug, Clone)]
pub struct OutputFile(pub PathBuf);

impl OutputFile {
    /// Removes what an earlier command wrote. An empty file stays, since whoever made it may hold
    /// it open to read the output.
    pub fn clear(&self) -> Result<(), WriteError> {
        if self.is_stream() || !self.0.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
            return Ok(());
        }
        // Opened first, so that a read-only file is refused. One that cannot be removed, such as a
        // mount point, is emptied.
        let file = File::options().write(true).open(&self.0).map_err(|error| self.error(error))?;
        self.remove().or_else(|_| file.set_len(0)).map_err(|error| self.error(error))
    }

    /// Fails now if `write` would fail to open the file, and leaves no new file behind.
    pub fn check_writable(&self) -> Result<(), WriteError> {
        if self.is_stream() {
            return Ok(());
        }
        let existed = self.0.exists();
        File::options().append(true).create(true).open(&self.0).map_err(|e| self.error(e))?;
        if existed { Ok(()) } else { self.remove().map_err(|error| self.error(error)) }
    }

    /// Opens the file for output that is written bit by bit.
    pub fn create(&self) -> Result<File, WriteError> {
        let opened = if self.is_stream() {
            File::options().append(true).open(&self.0)
        } else {
            File::create(&self.0)
        };
        opened.map_err(|error| self.error(error))
    }

    /// Writes the whole file, or clears it if that fails.
    pub fn write(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let mut out = BufWriter::new(self.create()?);
        let written = contents(&mut out).and_then(|()| out.flush());
        drop(out);
        written.map_err(|error| self.error(error)).inspect_err(|_| _ = self.clear())
    }

    /// Makes an empty file with a new name: `results.SOMETHING.xml` for `results.xml`.
    pub fn create_unique(&self) -> Result<Self, WriteError> {
        let path = paths::absolute(&self.0);
        let prefix = text::from_os(path.file_stem().unwrap_or_default()) + ".";
        let suffix = path.extension().map(|extension| format!(".{}", text::from_os(extension)));
        let made = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(&suffix.unwrap_or_default())
            .tempfile_in(path.parent().unwrap_or(&path))
            .and_then(|file| Ok(file.keep()?));
        made.map(|(_, path)| Self(path)).map_err(|error| self.error(error))
    }

    /// The first bytes of the present file, by which to tell whose it is. Empty if it is not plain.
    pub fn start(&self) -> Vec<u8> {
        let mut start = Vec::new();
        if !self.is_stream() {
            _ = File::open(&self.0).and_then(|file| file.take(256).read_to_end(&mut start));
        }
        start
    }

    /// Adds this file's path to the cause.
    pub fn error(&self, cause: io::Error) -> WriteError {
        WriteError { path: self.0.clone(), cause }
    }

    fn remove(&self) -> io::Result<()> {
        fs::remove_file(paths::real(&self.0))
    }

    /// A device, a FIFO, or an open descriptor: `/dev/stdout` may lead to the user's log file.
    fn is_stream(&self) -> bool {
        let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let links = std::iter::successors(Some(paths::absolute(&self.0)), follow);
        self.0.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
            || links.take(40).any(|path| is_descriptor(&path))
    }
}

fn is_descriptor(path: &Path) -> bool {
    let folder = paths::real(path.parent().unwrap_or(path));
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn old_report() -> (tempfile::TempDir, OutputFile) {
        let folder = tempfile::tempdir().unwrap();
        let file = OutputFile(folder.path().join("r.xml"));
        fs::write(&file.0, "old").unwrap();
        (folder, file)
    }

    #[test]
    fn nothing_exists_between_clearing_and_writing() {
        let (_folder, file) = old_report();
        file.clear().unwrap();
        file.check_writable().unwrap();
        assert!(!file.0.exists());
    }

    #[test]
    fn a_failed_write_leaves_no_part() {
        let (_folder, file) = old_report();
        let error = file.write(|out| out.write_all(b"part").and(Err(io::Error::other("full"))));
        assert!(error.unwrap_err().to_string().ends_with("r.xml: full"));
        assert!(!file.0.exists());
    }

    #[test]
    fn whoever_holds_an_empty_file_open_reads_the_output() {
        let mut held = tempfile::NamedTempFile::new().unwrap();
        let file = OutputFile(held.path().to_owned());
        file.clear().and_then(|()| file.check_writable()).unwrap();
        file.write(|out| out.write_all(b"new")).unwrap();
        assert_eq!(io::read_to_string(&mut held).unwrap(), "new");
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_and_is_written_through() {
        let (folder, target) = old_report();
        let link = OutputFile(folder.path().join("link"));
        std::os::unix::fs::symlink("r.xml", &link.0).unwrap();
        link.clear().and_then(|()| link.check_writable()).unwrap();
        assert!(link.0.is_symlink() && !target.0.exists());
        link.write(|out| out.write_all(b"new")).unwrap();
        assert_eq!(target.start(), b"new");
    }

    #[cfg(unix)]
    #[test]
    fn the_file_behind_a_descriptor_is_added_to() {
        use std::os::fd::AsRawFd;
        let (_folder, log) = old_report();
        let open = File::options().append(true).open(&log.0).unwrap();
        let file = OutputFile(format!("/dev/fd/{}", open.as_raw_fd()).into());
        file.clear().and_then(|()| file.write(|out| out.write_all(b" new"))).unwrap();
        assert_eq!(log.start(), b"old new");
    }
}
