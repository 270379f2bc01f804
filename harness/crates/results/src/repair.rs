//! What `--update-tests` and `--propose-updates` report about a test.

use std::path::PathBuf;

/// What came of updating a test's CHECK lines.
#[derive(Debug, Clone)]
pub enum Repair {
    Made(Vec<FileEdit>),
    Proposed(Vec<FileEdit>),
    /// With the place and the reason.
    Refused(String),
}

/// A file's whole contents before and after an update.
#[derive(Debug, Clone)]
pub struct FileEdit {
    pub file: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}
