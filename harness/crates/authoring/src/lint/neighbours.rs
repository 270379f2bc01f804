//! Finds the tests that were not asked for, but may give FileCheck one of the files that were.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use suite::discovery::Test;
use system::{paths, text};

/// The other tests of the suites that have the name of one of `files` in their text. Each borrows the config
/// of a linted test, since loading every folder's own could fail for reasons that concern nobody here.
pub fn naming(files: &BTreeSet<PathBuf>, linted: &[Test]) -> Vec<Test> {
    let names =
        files.iter().filter_map(|file| file.file_name()).map(|name| name.as_encoded_bytes());
    let Ok(names) = AhoCorasick::new(names) else { return Vec::new() };
    let known: HashSet<PathBuf> = linted.iter().map(Test::source_path).collect();
    let by_root: BTreeMap<&Path, &Test> =
        linted.iter().map(|test| (test.suite.source_root.as_path(), test)).collect();
    let mut found = Vec::new();
    for (root, model) in by_root {
        let suffixes = || model.config.suffixes.iter().chain(&model.suite.config.suffixes);
        let mut folders = vec![root.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, name) = (entry.path(), text::from_os(entry.file_name()));
                if name.starts_with('.')
                    || name == "Output"
                    || model.suite.config.excludes.contains(&name)
                {
                    continue;
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if suffixes().any(|suffix| name.ends_with(suffix))
                    && !known.contains(&path)
                    && path.is_file()
                    && std::fs::read(&path).is_ok_and(|contents| names.is_match(&contents))
                {
                    let path = text::from_os(paths::relative(&path, root))
                        .replace(std::path::MAIN_SEPARATOR, "/");
                    found.push(Test { path, ..model.clone() });
                }
            }
        }
    }
    found
}
