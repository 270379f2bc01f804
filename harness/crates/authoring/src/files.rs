//! Reads and rewrites users' files, for lint's fixes and for updates.

use std::io;
use std::path::{Path, PathBuf};

use system::replace::rewrite_file;
use system::{paths, text};

/// Why a file was not read, or was left as it is.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {}", paths::shown(.0), text::cause(.1))]
    Read(PathBuf, io::Error),
    #[error("cannot read {}: it is not a regular file", paths::shown(.0))]
    NotRegular(PathBuf),
    #[error("cannot write {}: {}", paths::shown(.0), text::cause(.1))]
    Write(PathBuf, io::Error),
    #[error("{} has changed meanwhile", paths::shown(.0))]
    Changed(PathBuf),
}

/// Refuses what is not a regular file, since opening a FIFO would wait for a writer.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(FileError::NotRegular(path.to_owned()));
    }
    std::fs::read(path).map_err(|error| FileError::Read(path.to_owned(), error))
}

/// Replaces the file unless someone has saved it since `old` was read.
pub(crate) fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), FileError> {
    if read(path)? != old {
        return Err(FileError::Changed(path.to_owned()));
    }
    rewrite_file(path, new).map_err(|error| FileError::Write(path.to_owned(), error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_saved_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a");
        std::fs::write(&file, "saved").unwrap();
        assert!(matches!(replace(&file, b"read", b"new"), Err(FileError::Changed(_))));
        assert_eq!(read(&file).unwrap(), b"saved");
        replace(&file, b"saved", b"new").unwrap();
        assert_eq!(read(&file).unwrap(), b"new");
    }
}
