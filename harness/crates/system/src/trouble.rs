//! Lets one of rlit's programs tell the rlit that started it, however indirectly, that it could not
//! do its work. An exit status cannot, since any shell in between may negate or ignore it.
//!
//! The program removes a file, which takes no descriptor, no memory and no disk space.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::os::{self, Environment};
use crate::text;

/// The environment variable that names the file.
pub const VARIABLE: &str = "RLIT_TROUBLE_FLAG";
const PREFIX: &str = "rlit-trouble-";

/// The listening side.
pub struct TroubleFlag(TempPath);

impl TroubleFlag {
    /// Makes a flag in `folder`, which any program that inherits `environment` can raise.
    pub fn new(folder: &Path, environment: &mut Environment) -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix(PREFIX).tempfile_in(folder)?.into_temp_path();
        environment.insert(VARIABLE.to_owned(), text::from_os(&file));
        Ok(Self(file))
    }

    /// Whether a program has called [`raise`].
    pub fn is_raised(&self) -> bool {
        !self.0.exists()
    }
}

/// Raises the flag that this process inherited, if any.
pub fn raise() {
    if let Some(file) = inherited() {
        _ = std::fs::remove_file(file);
    }
}

/// Raises it if this process aborts, as it does when it runs out of memory or stack.
pub fn raise_on_abort() {
    if let Some(file) = inherited() {
        os::remove_on_abort(&file);
    }
}

/// The prefix keeps a stray setting from removing a user's file.
fn inherited() -> Option<PathBuf> {
    let file = PathBuf::from(std::env::var_os(VARIABLE)?);
    file.file_name()?.as_encoded_bytes().starts_with(PREFIX.as_bytes()).then_some(file)
}
