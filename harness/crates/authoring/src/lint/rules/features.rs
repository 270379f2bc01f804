//! `misspelt-feature`. A feature that is missing here may exist on another machine, so only near misses count.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use suite::discovery::Test;
use suite::features::Condition;
use suite::script::Occurrence;
use system::text;

use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::spelling::{distance, is_respelling, is_transposition};
use crate::lint::test_script::TestScript;

/// Each machine defines only its own.
const SYSTEMS: &str = "linux windows darwin freebsd netbsd openbsd solaris aix zos cygwin";
/// In a shorter word, one letter more or less makes another name: `lld` and `lldb`. So it does beside
/// digits: `arm64` and `arm64e`.
const MIN_WORD: usize = 5;

pub struct KnownFeatures {
    defined: BTreeSet<String>,
    /// The words in the config files, which name the features that they add on other machines.
    mentioned: HashSet<String>,
}

impl KnownFeatures {
    pub fn of(tests: &[Test]) -> Self {
        let mut defined: BTreeSet<String> =
            SYSTEMS.split(' ').map(|system| format!("system-{system}")).collect();
        let (mut configs, mut folders) = (HashSet::new(), BTreeSet::new());
        for test in tests.iter().filter(|test| configs.insert(Arc::as_ptr(&test.config))) {
            defined.extend(test.config.features.names().map(str::to_owned));
            let source = test.source_path();
            let above = source
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(&test.suite.source_root));
            folders.extend(above.chain([test.suite.exec_root.as_path()]).map(Path::to_owned));
        }
        let files =
            folders.iter().filter_map(|folder| std::fs::read_dir(folder).ok()).flatten().flatten();
        let configs = files.map(|entry| entry.path()).filter(|path| is_python_config(path));
        let texts: Vec<String> = configs
            .filter_map(|path| std::fs::read(path).ok())
            .map(|bytes| text::decode(&bytes))
            .collect();
        let mentioned =
            texts.iter().flat_map(|text| text.split(['"', '\''])).map(str::to_owned).collect();
        Self { defined, mentioned }
    }

    pub fn has(&self, term: &str) -> bool {
        self.defined.contains(term) || self.mentioned.contains(term)
    }

    fn meant_by(&self, term: &str) -> Option<&str> {
        let is_known = term == "true" || term.contains("{{") || self.has(term);
        self.defined.iter().map(String::as_str).find(|known| !is_known && is_typo(term, known))
    }
}

fn is_python_config(path: &Path) -> bool {
    let name = text::from_os(path.file_name().unwrap_or_default());
    [".cfg", ".cfg.py", ".cfg.py.in"].iter().any(|end| name.ends_with(end)) && path.is_file()
}

fn is_typo(written: &str, known: &str) -> bool {
    let digits = |name| str::matches(name, |c: char| c.is_ascii_digit());
    // Versions and sizes come in families.
    if !digits(written).eq(digits(known)) {
        return false;
    } else if is_respelling(written, known) {
        return true;
    } else if distance(written, known) != Some(1) {
        return false;
    }
    let words = |name| str::split(name, ['-', '_', '.', '=']);
    words(written).zip(words(known)).find(|(a, b)| a != b).is_some_and(|(written, known)| {
        // Names in a family often differ in the first letter: `clang` and `flang`.
        let starts_alike = written.get(..1) == known.get(..1);
        let is_long_word =
            known.len() >= MIN_WORD && known.bytes().all(|byte| byte.is_ascii_alphabetic());
        (is_long_word && starts_alike) || (known.len() > 3 && is_transposition(written, known))
    })
}

pub fn check(script: &TestScript<'_>, features: &KnownFeatures) -> Vec<Problem> {
    let terms = script
        .directives
        .conditions()
        .flat_map(Condition::terms)
        .chain(script.if_terms.iter().map(String::as_str));
    let slips = terms
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(|term| Some((term, features.meant_by(term)?)));
    let problems = slips.filter_map(|(term, meant)| {
        let start =
            script.occurrences.iter().find_map(|found| offset_of(term, found, &script.contents))?;
        let message = format!("no config defines the feature `{term}`, so it is always false");
        Some(Problem::new(
            Rule::MisspeltFeature,
            start..start + term.len(),
            message,
            format!("did you mean `{meant}`?"),
        ))
    });
    problems.collect()
}

/// Where the line has `term` as a whole word of a condition.
fn offset_of(term: &str, found: &Occurrence, contents: &[u8]) -> Option<usize> {
    let line = &contents[found.rest.clone()];
    let from = if found.keyword.is_condition() { 0 } else { memchr::memmem::find(line, b"%if ")? };
    let is_edge = |at: usize| {
        line.get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b"-+=._".contains(byte))
    };
    let mut starts = memchr::memmem::find_iter(line, term).filter(|&start| start >= from);
    starts
        .find(|&start| is_edge(start.wrapping_sub(1)) && is_edge(start + term.len()))
        .map(|start| found.rest.start + start)
}
