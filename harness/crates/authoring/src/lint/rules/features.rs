//! `misspelt-feature` and `undefined-feature`. A feature that is missing here may exist on another
//! machine, so the first counts only near misses, and the second only names that no config's text has.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use suite::discovery::Test;
use suite::features::Condition;
use suite::script::Occurrence;

use crate::lint::config_text::{is_python_config, python_configs, quoted_texts};
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::spelling::{distance, has_disabling_word, is_respelling, is_transposition};
use crate::lint::test_script::TestScript;

/// Each machine defines only its own.
const SYSTEMS: &str = "linux windows darwin freebsd netbsd openbsd solaris aix zos cygwin";
/// In a shorter word, one letter more or less makes another name: `lld` and `lldb`. So it does beside
/// digits: `arm64` and `arm64e`.
const MIN_WORD: usize = 5;
/// What lit and rlit define on some machines, or for some flags.
const BUILT_IN: [&str; 6] = ["target=%s", "host=%s", "system-%s", "native", "valgrind", "vg_leak"];
/// Requiring a name with one of these in it is a way to switch a test off.
const NEVER_DEFINED: &str = "deprecated do dont false fix needs never nonexistent skip unsupported";
/// Before a number, one of these names the bug for which a test is switched off.
const BUG_PREFIXES: &str = "pr bug issue rdar gh";
const HOW_TO_DEFINE: &str = "define it in a config, or drop it here; if a config computes the name, quote it in a comment there";
/// A pattern with less text fits too many names.
const MIN_PATTERN_TEXT: usize = 3;

pub struct KnownFeatures {
    defined: BTreeSet<String>,
    /// The words in the config files, which name the features that they add on other machines.
    mentioned: HashSet<String>,
    /// Only `undefined-feature` needs these.
    possible: Option<PossibleNames>,
}

/// The names that configs, or the modules that they use, could give a feature.
struct PossibleNames {
    whole: HashSet<String>,
    /// The start and the end of each name that is put together, as in `arch + "-registered-target"`.
    patterns: BTreeSet<(String, String)>,
}

impl PossibleNames {
    fn of(whole: HashSet<String>) -> Self {
        let ends = whole.iter().filter_map(|text| {
            let (start, end) = match (text.find(['%', '{']), text.rfind(['%', '}'])) {
                (Some(first), Some(last)) => {
                    let placeholder = if text[last..].starts_with('%') { 2 } else { 1 };
                    (&text[..first], text.get(last + placeholder..)?)
                }
                _ if text.ends_with(['-', '_', '=']) => (text.as_str(), ""),
                _ if text.starts_with(['-', '_']) => ("", text.as_str()),
                _ => return None,
            };
            (start.len() + end.len() >= MIN_PATTERN_TEXT)
                .then(|| (start.to_owned(), end.to_owned()))
        });
        Self { patterns: ends.collect(), whole }
    }

    fn has(&self, term: &str) -> bool {
        self.whole.contains(term)
            || self
                .patterns
                .iter()
                .any(|(start, end)| term.starts_with(start) && term.ends_with(end))
    }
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
        let configs = folders.iter().flat_map(|folder| python_configs(folder));
        let mentioned = configs.flat_map(|config| quoted_texts(&config)).collect();
        Self { defined, mentioned, possible: None }
    }

    /// Reads the files that configs have loaded or imported, so that a feature can be called undefined.
    pub fn add_possible_names(&mut self, helpers: &BTreeSet<PathBuf>) {
        // Of lit's own modules, only those in `lit.llvm` define features.
        let is_lits_core = |file: &&PathBuf| {
            let folder = file.parent().unwrap_or(file);
            (folder.ends_with("lit") || folder.ends_with("lit/formats"))
                && folder.join("__init__.py").exists()
        };
        let is_source = |file: &&PathBuf| {
            is_python_config(file) || file.extension().is_some_and(|it| it == "py")
        };
        let sources = helpers.iter().filter(|file| is_source(file) && !is_lits_core(file));
        let texts = sources.flat_map(|file| quoted_texts(file)).chain(BUILT_IN.map(str::to_owned));
        self.possible = Some(PossibleNames::of(texts.chain(self.mentioned.clone()).collect()));
    }

    pub fn has(&self, term: &str) -> bool {
        self.defined.contains(term) || self.mentioned.contains(term)
    }

    fn is_unknown(&self, term: &str) -> bool {
        term != "true" && !term.contains("{{") && !self.has(term)
    }

    fn meant_by(&self, term: &str) -> Option<&str> {
        self.defined.iter().map(String::as_str).find(|known| is_typo(term, known))
    }

    fn is_undefined(&self, term: &str) -> bool {
        self.possible.as_ref().is_some_and(|possible| !possible.has(term)) && !is_off_switch(term)
    }
}

fn is_off_switch(term: &str) -> bool {
    let lower = term.to_ascii_lowercase();
    let is_number = |rest: &str| rest.trim_start_matches(['-', '_']).parse::<u64>().is_ok();
    has_disabling_word(term)
        || lower.split(['-', '_']).any(|part| NEVER_DEFINED.split(' ').any(|word| word == part))
        || BUG_PREFIXES.split(' ').any(|start| lower.strip_prefix(start).is_some_and(is_number))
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
    let unknown: BTreeSet<&str> = terms.filter(|term| features.is_unknown(term)).collect();
    // Before lit 16, XFAIL and UNSUPPORTED can name any part of any triple.
    let may_be_in_triple = |term: &str| {
        !script.config.matched_triple.is_empty()
            && !script.directives.requires.iter().flat_map(Condition::terms).any(|it| it == term)
    };
    let problems = unknown.into_iter().filter_map(|term| {
        let (rule, help) = match features.meant_by(term) {
            Some(meant) => (Rule::MisspeltFeature, format!("did you mean `{meant}`?")),
            None if features.is_undefined(term) && !may_be_in_triple(term) => {
                (Rule::UndefinedFeature, HOW_TO_DEFINE.to_owned())
            }
            None => return None,
        };
        let start =
            script.occurrences.iter().find_map(|found| offset_of(term, found, &script.contents))?;
        let message = format!("no config defines the feature `{term}`, so it is always false");
        Some(Problem::new(rule, start..start + term.len(), message, help))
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
