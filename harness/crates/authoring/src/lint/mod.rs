//! Finds checks that can never fail. It runs nothing, and reads tests with the parsers that run them.
//!
//! `test_script` expands a test's commands, `check_uses` finds the FileCheck calls among them and
//! their `checker`, and `check_file` shows a file as those calls see it. The `rules` judge these,
//! and `fix` acts on their findings.

mod allow;
mod check_file;
mod check_uses;
mod checker;
mod config_text;
mod finding;
mod first_words;
mod fix;
mod neighbours;
mod rule;
mod rules;
mod spelling;
mod strings;
mod test_script;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use check_file::CheckFile;
use check_uses::{CheckFileUses, TestUses};
pub use finding::{Finding, Problem};
pub use rule::Rule;
use rules::KnownFeatures;
use suite::discovery::{Test, UnlistedFile};
use suite::script::ScriptError;
use system::paths;
use test_script::TestScript;

use crate::files::{self, FileError};

/// A fixed RUN line enables checks, and a fixed check shows its regex. No chain is much longer.
const MAX_FIX_ROUNDS: usize = 8;

/// What there is to lint.
#[derive(Clone, Copy)]
pub struct LintInput<'a> {
    /// All of them ShTests.
    pub tests: &'a [Test],
    pub unlisted: &'a [UnlistedFile],
    /// The files that Python configs have loaded or imported.
    pub config_helpers: &'a BTreeSet<PathBuf>,
}

/// What linting some tests has found.
#[derive(Default)]
pub struct LintReport {
    /// By file and line.
    pub findings: Vec<Finding>,
    /// How many files were judged: the tests, and their check files.
    pub files: usize,
    pub fixed: usize,
    /// The tests whose RUN lines cannot be expanded under their config, and so are not linted.
    pub unexpanded: BTreeMap<PathBuf, ScriptError>,
    pub errors: Vec<FileError>,
}

/// Lints the tests, the files that they give to FileCheck, and the files that were meant as tests.
pub fn lint(input: LintInput<'_>, chosen: &[Rule]) -> LintReport {
    let tests = input.tests;
    let mut features = KnownFeatures::of(tests);
    if chosen.contains(&Rule::UndefinedFeature) {
        features.add_possible_names(input.config_helpers);
    }
    let mut report = LintReport::default();
    let mut files = BTreeMap::<PathBuf, LintedFile>::new();
    for test in tests {
        let script = match TestScript::read(test) {
            Ok(script) => script,
            Err(error) => {
                report.errors.push(error);
                continue;
            }
        };
        let uses = TestUses::of(&script);
        let own = files.entry(paths::real(&script.paths.source)).or_default();
        own.problems.extend(rules::of_script(&script, &uses, &features));
        for (path, uses) in uses.files {
            files.entry(path).or_default().uses.merge(uses);
        }
        report.unexpanded.extend(script.expansion_error.map(|error| (script.paths.source, error)));
    }
    if chosen.contains(&Rule::UnlistedTest) {
        for (path, problem) in rules::of_unlisted_files(input.unlisted, tests) {
            // Its checks never run either, which needs no second finding.
            let uses = CheckFileUses { may_have_other_prefixes: true, ..CheckFileUses::default() };
            // One that is there already is some test's check file.
            files.entry(path).or_insert(LintedFile { uses, problems: vec![problem] });
        }
    }
    let mut judged: BTreeMap<_, _> =
        files.iter().map(|(path, file)| (path.clone(), file.judge(path, chosen))).collect();
    // Searching the whole suite is worth it only for a file that seems to have unused checks.
    let mut suspects = BTreeSet::new();
    for (path, findings) in &judged {
        if findings.iter().flatten().any(|it| it.problem.rule.depends_on_other_tests()) {
            suspects.insert(path.clone());
        }
    }
    for (path, uses) in neighbours::uses_of(&suspects, tests) {
        let file = files.entry(path.clone()).or_default();
        file.uses.merge(uses);
        judged.insert(path.clone(), file.judge(&path, chosen));
    }
    report.files = judged.len();
    for findings in judged.into_values() {
        match findings {
            Ok(findings) => report.findings.extend(findings),
            Err(error) => report.errors.push(error),
        }
    }
    report
}

/// Applies the fixes, and gives the findings that are left.
pub fn lint_and_fix(input: LintInput<'_>, chosen: &[Rule]) -> LintReport {
    let mut report = lint(input, chosen);
    for _ in 0..MAX_FIX_ROUNDS {
        let (count, errors) = fix::apply(&report.findings);
        if count > 0 {
            report = LintReport { fixed: report.fixed + count, ..lint(input, chosen) };
        }
        if count == 0 || !errors.is_empty() {
            report.errors.extend(errors);
            break;
        }
    }
    report
}

/// What the tests say about one file.
#[derive(Default)]
struct LintedFile {
    uses: CheckFileUses,
    /// Those of its commands and conditions, if it is a test.
    problems: Vec<Problem>,
}

impl LintedFile {
    fn judge(&self, path: &Path, chosen: &[Rule]) -> Result<Vec<Finding>, FileError> {
        let contents = files::read(path)?;
        let mut problems = rules::of_check_file(&CheckFile::new(&contents, &self.uses));
        problems.extend_from_slice(&self.problems);
        problems.retain(|problem| chosen.contains(&problem.rule));
        Ok(finding::place(path, &contents, problems))
    }
}
