//! Tells whether a change means to stop a test from running. A wrong yes lets a lost feature pass.

use std::collections::{BTreeSet, HashSet};

use crate::commits::Commits;
use crate::platform::TestSummary;

/// The tests and configs that a change edits.
pub struct Intent<'a> {
    git: &'a dyn Commits,
    files: HashSet<&'a str>,
    /// Each folder whose config is edited, with a `/` at its end unless it is the top.
    config_folders: BTreeSet<&'a str>,
    /// Each folder on the way to an edit.
    folders: BTreeSet<&'a str>,
}

fn is_config(name: &str) -> bool {
    let name = name.strip_suffix(".in").unwrap_or(name);
    ["rlit.yaml", "rlit.local.yaml", "lit.cfg"].contains(&name)
        || [".cfg.py", ".site.cfg", ".local.cfg"].iter().any(|end| name.ends_with(end))
}

/// The top, and each folder on the way to `path`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once("").chain(path.match_indices('/').map(|(at, _)| &path[..=at]))
}

impl<'a> Intent<'a> {
    pub fn new(git: &'a dyn Commits, changed: &'a [String]) -> Self {
        let files: HashSet<&str> = changed.iter().map(String::as_str).collect();
        let config_folder =
            |file: &&'a str| folders_of(file).last().filter(|it| is_config(&file[it.len()..]));
        let folders = files.iter().flat_map(|file| folders_of(file)).collect();
        Self {
            git,
            config_folders: files.iter().filter_map(config_folder).collect(),
            folders,
            files,
        }
    }

    /// Whether the change edits `test`, or a config of its suite that applies to it.
    pub fn covers(&self, test: &TestSummary) -> bool {
        let path = test.id.path.split(" [").next().unwrap_or_default();
        let is_covered = |file: &str| {
            let suite = file.strip_suffix(path).unwrap_or_default();
            let mut folders = folders_of(file).filter(|folder| folder.starts_with(suite));
            self.files.contains(file) || folders.any(|folder| self.config_folders.contains(folder))
        };
        if let Some(file) = &test.file {
            return is_covered(file);
        }
        // Other runners name no file, so any of these folders may be the suite's.
        let mut files = self.folders.iter().map(|suite| format!("{suite}{path}"));
        files.any(|file| is_covered(&file) && self.git.has_file(&file))
    }
}
