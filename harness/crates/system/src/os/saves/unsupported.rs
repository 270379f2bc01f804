//! Systems on which rlit only polls.

use std::path::{Path, PathBuf};

pub struct Saves;

impl Saves {
    pub fn open() -> Option<Self> {
        None
    }

    pub fn listen_in(&mut self, _folder: &Path) {}

    pub fn take(&mut self) -> Vec<PathBuf> {
        Vec::new()
    }
}
