//! `unlisted-test`: a file with RUN lines whose suffix no config lists.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use filecheck::internals::outline::is_prefix_character;
use suite::discovery::{Suite, Test, UnlistedFile};
use suite::script::{self, Keyword, Occurrence};
use system::{paths, text};

use crate::files;
use crate::lint::config_text::{is_python_config, python_configs, quoted_texts};
use crate::lint::finding::Problem;
use crate::lint::neighbours;
use crate::lint::rule::Rule;
use crate::lint::spelling::has_disabling_word;
use crate::lint::strings::LongStrings;
use crate::lint::test_script::{before_keyword, keyword_span, opens_line};

/// Documents, templates, saved output, and what editors and `patch` leave behind.
const OTHER_EXTENSIONS: &str = "md rst html in j2 jinja tmpl template expected golden log patch \
    diff orig rej bak old off skip tofix tmp";
/// A larger file among tests is a model or a binary, and is not read.
const MAX_SIZE: u64 = 16 << 20;

/// Gives each problem with the real path of its file.
pub fn check(unlisted: &[UnlistedFile], tests: &[Test]) -> Vec<(PathBuf, Problem)> {
    let mut suspects: Vec<_> = unlisted
        .iter()
        .filter(|file| could_be_test(file))
        .filter_map(|file| Some((file, first_run_line(&file.path)?)))
        .collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    // Another suite may share the folder, or a test be a link to the file.
    let listed: HashSet<PathBuf> = tests.iter().map(|it| paths::real(&it.source_path())).collect();
    let mut config_texts = ConfigTexts::default();
    suspects.retain(|(file, _)| {
        !listed.contains(&paths::real(&file.path)) && !config_texts.may_list_elsewhere(file)
    });
    let files: Vec<&UnlistedFile> = suspects.iter().map(|(file, _)| *file).collect();
    let inputs = names_in_tests(&files, tests);
    suspects.retain(|(file, _)| !inputs.contains(&name_of(&file.path)));
    suspects
        .into_iter()
        .map(|(file, span)| (paths::real(&file.path), problem(file, span)))
        .collect()
}

fn name_of(path: &Path) -> String {
    text::from_os(path.file_name().unwrap_or_default())
}

/// With its dot.
fn suffix_of(path: &Path) -> Option<String> {
    Some(format!(".{}", text::from_os(path.extension()?)))
}

fn could_be_test(file: &UnlistedFile) -> bool {
    let (name, extension) = (name_of(&file.path), file.path.extension().unwrap_or_default());
    // `a.ll.disabled` and `a.ll~` are tests that were put aside, and `a.ll.json` belongs to one.
    let extends_test_name = |suffix: &String| {
        name.match_indices(suffix.as_str()).any(|(start, _)| {
            name[start + suffix.len()..].starts_with(|c: char| !c.is_ascii_alphanumeric())
        })
    };
    let in_suite = paths::relative(&file.path, &file.suite.source_root);
    // With no suffixes, a config says that the folder has no tests.
    !file.config.suffixes.is_empty()
        && !file.config.suffixes.iter().any(extends_test_name)
        && !in_suite.iter().any(|part| part.eq_ignore_ascii_case("Inputs"))
        && !OTHER_EXTENSIONS.split(' ').any(|other| extension.eq_ignore_ascii_case(other))
        && !has_disabling_word(&text::from_os(extension))
        && !name.to_ascii_uppercase().starts_with("README")
        && !name.ends_with(['~', '#'])
        && !is_python_config(&file.path)
}

/// The keyword of the first RUN line that is not text for the file to print.
fn first_run_line(path: &Path) -> Option<Range<usize>> {
    path.metadata().ok().filter(|found| found.len() <= MAX_SIZE)?;
    let contents = files::read(path).ok()?;
    let mut runs = script::occurrences(&contents)
        .take_while(|found| !found.ends_script(&contents))
        .filter(|found| found.keyword == Keyword::Run && opens_line(&contents, found))
        .filter(|found| !contents[found.rest.clone()].trim_ascii().is_empty())
        .peekable();
    runs.peek().filter(|_| !contents.contains(&0))?;
    let strings = LongStrings::of(&contents);
    let is_quoted = |found: &Occurrence| {
        strings.around(found.rest.start).is_some()
            || before_keyword(&contents, found).iter().any(|byte| b"\"'`".contains(byte))
    };
    runs.find(|found| !is_quoted(found)).map(|found| keyword_span(&found))
}

/// The quoted texts of each folder's Python configs.
#[derive(Default)]
struct ConfigTexts(HashMap<PathBuf, HashSet<String>>);

impl ConfigTexts {
    /// Whether a config names the file or its suffix, and so may list it on another machine.
    fn may_list_elsewhere(&mut self, file: &UnlistedFile) -> bool {
        let (root, name, suffix) =
            (&file.suite.source_root, name_of(&file.path), suffix_of(&file.path));
        // Then a local config has taken the suffix away, and the suite's own has no say.
        let is_replaced = file.suite.config.suffixes.iter().any(|listed| name.ends_with(listed));
        let folders = file.path.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        folders.filter(|folder| !is_replaced || folder != root).any(|folder| {
            let read = || python_configs(folder).flat_map(|config| quoted_texts(&config)).collect();
            let texts = self.0.entry(folder.to_owned()).or_insert_with(read);
            texts.contains(&name) || suffix.as_ref().is_some_and(|suffix| texts.contains(suffix))
        })
    }
}

/// Of the names of `suspects`, those that a test of their suites has in its text. Such a file is an input.
fn names_in_tests(suspects: &[&UnlistedFile], tests: &[Test]) -> HashSet<String> {
    let names: BTreeSet<String> = suspects.iter().map(|file| name_of(&file.path)).collect();
    let Ok(finder) = AhoCorasick::new(names.iter().map(|name| text::encode(name))) else {
        return HashSet::new();
    };
    let suites: BTreeMap<&Path, &Suite> =
        suspects.iter().map(|file| (file.suite.source_root.as_path(), &*file.suite)).collect();
    let configs = suspects.iter().flat_map(|file| [&file.config, &file.suite.config]);
    let suffixes: HashSet<&String> =
        configs.chain(tests.iter().map(|test| &test.config)).flat_map(|it| &it.suffixes).collect();
    let mut found = HashSet::new();
    for entry in suites.into_values().flat_map(neighbours::entries_of) {
        let name = name_of(entry.path());
        if names.contains(&name) || !suffixes.iter().any(|suffix| name.ends_with(*suffix)) {
            continue;
        }
        let contents = files::read(entry.path()).unwrap_or_default();
        let is_edge = |at: usize| contents.get(at).is_none_or(|&byte| !is_prefix_character(byte));
        let whole = finder
            .find_overlapping_iter(&contents)
            .filter(|name| is_edge(name.start().wrapping_sub(1)) && is_edge(name.end()));
        found.extend(whole.map(|name| text::decode(&contents[name.range()])));
    }
    found
}

fn problem(file: &UnlistedFile, span: Range<usize>) -> Problem {
    let suffixes: BTreeSet<&str> = file.config.suffixes.iter().map(String::as_str).collect();
    let listed = Vec::from_iter(suffixes).join(" ");
    let message = format!("this file never runs, since the tests in its folder end in {listed}");
    let remedy = match suffix_of(&file.path) {
        Some(suffix) => format!("add `{suffix}` to the config's `suffixes`, or rename the file"),
        None => "give it one of those suffixes".to_owned(),
    };
    let help = format!("{remedy}; if it is no test, add it to `excludes`");
    Problem::new(Rule::UnlistedTest, span, message, help)
}
