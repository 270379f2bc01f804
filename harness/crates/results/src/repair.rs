//! What `--update-tests` and `--propose-updates` report about a test.

use std::path::PathBuf;

/// What came of updating a test.
#[derive(Debug, Clone)]
pub enum Repair {
    Made(Update),
    Proposed(Update),
    Refused {
        /// With the place.
        reason: String,
        remarks: Vec<String>,
    },
}

/// The edits with which a test passes.
#[derive(Debug, Clone)]
pub struct Update {
    pub edits: Vec<FileEdit>,
    /// Which script or updater has made them, and what it said.
    pub remarks: Vec<String>,
}

/// A file's whole contents before and after an update.
#[derive(Debug, Clone)]
pub struct FileEdit {
    pub file: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}
