//! Finds the tests that were not asked for, but give FileCheck one of the files that were.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use aho_corasick::AhoCorasick;
use suite::discovery::{Suite, Test};
use system::{paths, text};
use walkdir::{DirEntry, WalkDir};

use super::check_uses::{CheckFileUses, TestUses};
use super::test_script::TestScript;

/// How the other tests in the suites of `linted` use `files`.
pub fn uses_of(files: &BTreeSet<PathBuf>, linted: &[Test]) -> BTreeMap<PathBuf, CheckFileUses> {
    let mut found = BTreeMap::<_, CheckFileUses>::new();
    for test in tests_naming(files, linted) {
        let uses = TestScript::read(&test).map(|script| TestUses::of(&script).files);
        for (path, uses) in uses.into_iter().flatten().filter(|(path, _)| files.contains(path)) {
            found.entry(path).or_default().merge(uses);
        }
    }
    found
}

/// The other tests that have the name of one of `files` in their text. Each borrows the config of a
/// linted test, since a folder that was not asked for may have one that does not load.
fn tests_naming(files: &BTreeSet<PathBuf>, linted: &[Test]) -> Vec<Test> {
    let names = files.iter().filter_map(|file| Some(file.file_name()?.as_encoded_bytes()));
    let Some(names) = AhoCorasick::new(names).ok().filter(|_| !files.is_empty()) else {
        return Vec::new();
    };
    let known: HashSet<PathBuf> = linted.iter().map(Test::source_path).collect();
    let by_root: BTreeMap<&Path, &Test> =
        linted.iter().map(|test| (test.suite.source_root.as_path(), test)).collect();
    let mut found = Vec::new();
    for (root, model) in by_root {
        for entry in entries_of(&model.suite) {
            let (path, name) = (entry.path(), text::from_os(entry.file_name()));
            let mut suffixes = model.config.suffixes.iter().chain(&model.suite.config.suffixes);
            if suffixes.any(|suffix| name.ends_with(suffix))
                && !known.contains(path)
                && crate::files::read(path).is_ok_and(|contents| names.is_match(&contents))
            {
                let path = text::from_os(paths::relative(path, root)).replace(MAIN_SEPARATOR, "/");
                found.push(model.for_file(path));
            }
        }
    }
    found
}

/// The files and folders of a suite that could be or hold tests, found without loading a config.
pub fn entries_of(suite: &Suite) -> impl Iterator<Item = DirEntry> {
    let is_searched = |entry: &DirEntry| {
        let name = text::from_os(entry.file_name());
        !name.starts_with('.') && name != "Output" && !suite.config.excludes.contains(&name)
    };
    WalkDir::new(&suite.source_root).min_depth(1).into_iter().filter_entry(is_searched).flatten()
}
