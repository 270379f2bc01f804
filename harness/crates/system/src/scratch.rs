//! The run's private temporary folder, which only the user can enter.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::{os, text};

/// The folder, which is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    /// Makes it in the system's temporary folder, which an error names.
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        os::make_private(builder.prefix("lit-tmp-"));
        builder.tempdir().map(Self).map_err(|error| {
            let parent = std::env::temp_dir();
            io::Error::other(format!(
                "cannot write in {}: {}",
                parent.display(),
                text::cause(&error)
            ))
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A folder inside it, made if need be.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.path().join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// A new folder that lasts as long as the value.
    pub fn job_folder(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("job-").tempdir_in(self.path())
    }

    /// Removes the folder now, even if a stuck worker still has a reference to it.
    pub fn remove(&self) {
        _ = fs::remove_dir_all(self.path());
    }

    /// Writes out a file that is embedded in the binary.
    pub fn unpack(&self, name: &str, contents: &[u8]) -> io::Result<PathBuf> {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.path()))?;
        fs::write(&path, contents)?;
        Ok(path)
    }
}
