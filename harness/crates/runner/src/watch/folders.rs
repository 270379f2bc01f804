//! What counts in a folder: not what editors, Python and the tests leave there.

use std::path::{Path, PathBuf};

use system::text;

/// A folder with more below it than this is a system's or a build's, not a test's input.
const MAX_TREE: usize = 20_000;

pub struct Entry {
    pub path: PathBuf,
    /// Not for a link to one, which may lead in a circle.
    pub is_folder: bool,
}

pub fn list(folder: &Path) -> Vec<Entry> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let describe = |entry: std::fs::DirEntry| Entry {
        path: entry.path(),
        is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir()),
    };
    entries.filter(|entry| !is_litter(&text::from_os(entry.file_name()))).map(describe).collect()
}

fn is_litter(name: &str) -> bool {
    // vim makes a file named 4913 to see whether it may.
    name.starts_with(['.', '#'])
        || name.ends_with('~')
        || ["Output", "__pycache__", "4913"].contains(&name)
}

pub fn is_small(tree: &Path) -> bool {
    let (mut pending, mut count) = (vec![tree.to_owned()], 0);
    while let Some(folder) = pending.pop().filter(|_| count <= MAX_TREE) {
        let entries = list(&folder);
        count += entries.len();
        pending.extend(entries.into_iter().filter(|entry| entry.is_folder).map(|entry| entry.path));
    }
    count <= MAX_TREE
}
