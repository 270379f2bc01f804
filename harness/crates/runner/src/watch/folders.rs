//! Lists a folder without what editors, Python and the tests leave in it.

use std::path::{Path, PathBuf};

use system::text;

/// A folder with more below it than this is a system's or a build's, not a test's input.
const MAX_INPUT_FILES: usize = 20_000;

pub struct FolderEntry {
    pub path: PathBuf,
    /// False for a link to one, which may lead in a circle.
    pub is_folder: bool,
}

pub fn list(folder: &Path) -> impl Iterator<Item = FolderEntry> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !is_ignored(&text::from_os(entry.file_name()))).map(|entry| {
        FolderEntry {
            path: entry.path(),
            is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir()),
        }
    })
}

fn is_ignored(name: &str) -> bool {
    // vim makes a file named 4913 to see whether it may.
    name.starts_with(['.', '#'])
        || name.ends_with('~')
        || ["Output", "__pycache__", "4913"].contains(&name)
}

/// Whether the folder is small enough to be watched whole.
pub fn is_small(folder: &Path) -> bool {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
    let mut kept = entries.filter_entry(|entry| !is_ignored(&text::from_os(entry.file_name())));
    kept.nth(MAX_INPUT_FILES).is_none()
}
