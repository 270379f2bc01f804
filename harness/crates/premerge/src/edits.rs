//! Tells whether a change edits a failing test. A wrong yes only makes a failure new.

use std::collections::HashMap;

use crate::failure::Failure;

/// The files that a change edits.
pub struct Edits<'a> {
    /// Paths from the top of the repository, by file name.
    by_name: HashMap<&'a str, Vec<&'a str>>,
    by_stem: HashMap<&'a str, &'a str>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Edits<'a> {
    pub fn new(changed: impl Iterator<Item = &'a str>) -> Self {
        let mut changed = Vec::from_iter(changed);
        changed.sort_unstable();
        let mut edits = Self { by_name: HashMap::new(), by_stem: HashMap::new() };
        for path in changed {
            let name = file_name(path);
            edits.by_name.entry(name).or_default().push(path);
            edits.by_stem.insert(name.rsplit_once('.').map_or(name, |(stem, _)| stem), path);
        }
        edits
    }

    /// The changed file that is the test, or that its failing command reads.
    pub fn of(&self, failure: &Failure) -> Option<&'a str> {
        let named = |file: &str| self.by_name.get(file_name(file)).into_iter().flatten().copied();
        let is_same = |file: &str, path: &str| file.ends_with(path) || file.contains("./");
        let read =
            failure.files.iter().find_map(|file| named(file).find(|path| is_same(file, path)));
        if read.is_some() || failure.digest.is_some() {
            return read;
        }
        // Other runners' reports name no file, but a test is named after its file or its module.
        let mut words =
            failure.title.split(['/', '.', ':', ' ', '[']).filter(|word| !word.is_empty());
        named(&failure.title)
            .next()
            .or_else(|| words.find_map(|word| self.by_stem.get(word).copied()))
    }
}
