//! Finds another test that reads a file, and that an edit of the file could therefore break.

use std::collections::{BTreeSet, HashMap};
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::{Arc, OnceLock};

use suite::discovery::{Suite, Test};
use suite::script::{self, Keyword, Script};
use system::{paths, text};
use walkdir::{DirEntry, WalkDir};

use super::named_files::{self, stem_of};
use crate::files;

/// Knows the tests of a run, and reads the rest of a suite when the first of its files is to be edited.
#[derive(Debug, Default)]
pub struct Readers {
    discovered: Vec<Arc<Test>>,
    by_suite: HashMap<usize, OnceLock<NameIndex>>,
}

/// For each file name and each stem, the paths of the tests that may mean a file of that name.
type NameIndex = HashMap<String, Vec<Arc<str>>>;

impl Readers {
    pub fn new(discovered: &[Arc<Test>]) -> Self {
        let by_suite = discovered.iter().map(|test| (test.suite.id, OnceLock::new())).collect();
        Self { discovered: discovered.to_vec(), by_suite }
    }

    /// The name of a test other than `test` that reads `file`.
    pub fn other_than(&self, test: &Test, file: &Path) -> Option<String> {
        let real = paths::real(file);
        let names = BTreeSet::from([file, &real].map(name_of));
        let is_twin = |other: &&Arc<Test>| {
            other.suite.id != test.suite.id
                && names.iter().any(|name| other.path.ends_with(name))
                && paths::real(&other.source_path()) == real
        };
        if let Some(twin) = self.discovered.iter().find(is_twin) {
            return Some(twin.name());
        }
        let cached = self.by_suite.get(&test.suite.id);
        let own_index = OnceLock::new();
        let index = cached.unwrap_or(&own_index).get_or_init(|| self.index(test));
        let keys = names.iter().flat_map(|name| [name, stem_of(name)]);
        let paths: BTreeSet<_> = keys.filter_map(|key| index.get(key)).flatten().collect();
        // Each borrows this test's config, since a folder that was not asked for has not been loaded.
        let others = paths.into_iter().filter(|path| ***path != *test.path);
        let mut others = others.map(|path| test.for_file(path.to_string()));
        others.find(|other| reads(other, &real)).map(|other| other.name())
    }

    fn index(&self, test: &Test) -> NameIndex {
        let Suite { id, source_root, config, .. } = &*test.suite;
        let of_suite = self.discovered.iter().filter(|other| other.suite.id == *id);
        let configs = of_suite.map(|other| &other.config).chain([config, &test.config]);
        let suffixes: BTreeSet<_> = configs.flat_map(|config| &config.suffixes).collect();
        let is_searched = |entry: &DirEntry| {
            let name = text::from_os(entry.file_name());
            !name.starts_with('.') && name != "Output" && !config.excludes.contains(&name)
        };
        let mut index = NameIndex::new();
        for entry in
            WalkDir::new(source_root).min_depth(1).into_iter().filter_entry(is_searched).flatten()
        {
            let name = name_of(entry.path());
            let is_test = suffixes.iter().any(|suffix| name.ends_with(*suffix));
            let Some(Ok(contents)) = is_test.then(|| files::read(entry.path())) else { continue };
            if !script::occurrences(&contents).any(|found| found.keyword == Keyword::Run) {
                continue;
            }
            // With `%s` or `%{s:stem}`, a test reaches files that it does not spell out.
            let mut keys = BTreeSet::from([stem_of(&name).to_owned()]);
            keys.extend(entry.path_is_symlink().then(|| name_of(&paths::real(entry.path()))));
            keys.extend(named_files::names_in(&contents));
            let path = text::from_os(paths::relative(entry.path(), source_root));
            let path: Arc<str> = path.replace(MAIN_SEPARATOR, "/").into();
            keys.into_iter().for_each(|key| index.entry(key).or_default().push(Arc::clone(&path)));
        }
        index
    }
}

fn reads(test: &Test, real: &Path) -> bool {
    let Ok(script) = Script::read(test.paths(), false) else { return false };
    let is_it = |file: &Path| paths::real(file) == real;
    is_it(&script.paths.source)
        || match script.run_lines(&test.config) {
            Ok(lines) => named_files::files_of(&script.contents, &lines, &script.paths)
                .iter()
                .any(|it| is_it(it)),
            Err(_) => named_files::names_in(&script.contents).any(|name| name == name_of(real)),
        }
}

fn name_of(file: &Path) -> String {
    text::from_os(file.file_name().unwrap_or_default())
}
