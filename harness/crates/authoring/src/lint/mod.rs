//! Finds checks that can never fail. It runs nothing, and reads tests with the parsers that run them.
//!
//! `test_script` expands a test's commands, `readers` finds the FileCheck calls among them, and `check_file`
//! shows a file as those calls see it. The `rules` judge these, and `output` and `fix` act on their findings.

mod check_file;
mod finding;
mod fix;
mod leads;
mod neighbours;
mod readers;
mod rule;
mod rules;
mod silence;
mod spelling;
mod test_script;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use check_file::CheckFile;
pub use finding::Finding;
use finding::Problem;
use readers::Readers;
pub use rule::Rule;
use rules::KnownFeatures;
use suite::config::Format;
use suite::discovery::Test;
use suite::script::TestPaths;
use suite::shell::Dialect;
use system::{paths, text};
use test_script::TestScript;

/// A mended RUN line enables checks, and a mended check shows its regex. Nothing goes deeper than a few steps.
const MAX_FIX_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Outcome {
    /// By file and line.
    pub findings: Vec<Finding>,
    pub files: usize,
    pub fixed: usize,
    /// About tests that could be linted only in part.
    pub warnings: BTreeSet<String>,
    /// About files that could not be read or written.
    pub errors: Vec<String>,
}

/// Only a ShTest's file is known to hold RUN lines.
pub fn can_lint(test: &Test) -> bool {
    test.is_shell_test()
}

pub fn lint(tests: &[Test], disabled: &[Rule]) -> Outcome {
    let features = KnownFeatures::of(tests);
    let mut outcome = Outcome::default();
    let mut files = BTreeMap::<PathBuf, File>::new();
    for test in tests {
        let read = with_script(test, |script| {
            let reading = readers::read(script);
            let own = files.entry(paths::real(&script.paths.source)).or_default();
            own.problems.extend(rules::of_script(script, &reading.invocations, &features));
            for (path, readers) in reading.files {
                files.entry(path).or_default().readers.merge(readers);
            }
            outcome.warnings.extend(script.expansion_error.as_ref().map(|error| {
                let (file, line) = (script.paths.source.display(), error.line.unwrap_or(1));
                format!("{file}:{line}: the RUN lines are not linted: {}", error.cause)
            }));
        });
        outcome.errors.extend(read.err());
    }
    let judge_all = |files: &BTreeMap<PathBuf, File>, only: Option<&BTreeSet<PathBuf>>| {
        let chosen = files.iter().filter(|(path, _)| only.is_none_or(|only| only.contains(*path)));
        chosen
            .map(|(path, file)| (path.clone(), file.judge(path, disabled)))
            .collect::<BTreeMap<_, _>>()
    };
    let mut judged = judge_all(&files, None);
    // Searching the whole suite is worth it only for a file that seems to have idle checks.
    let doubts = |findings: &Vec<Finding>| {
        findings.iter().any(|finding| finding.problem.rule.depends_on_other_tests())
    };
    let doubtful: BTreeSet<PathBuf> = judged
        .iter()
        .filter(|(_, findings)| findings.as_ref().is_ok_and(doubts))
        .map(|(path, _)| path.clone())
        .collect();
    if !doubtful.is_empty() {
        let shared = add_neighbours(&mut files, &doubtful, tests);
        judged.extend(judge_all(&files, Some(&shared)));
    }
    outcome.files = judged.len();
    for findings in judged.into_values() {
        match findings {
            Ok(findings) => outcome.findings.extend(findings),
            Err(error) => outcome.errors.push(error),
        }
    }
    outcome
}

/// Applies the fixes, and gives the findings that are left.
pub fn lint_and_fix(tests: &[Test], disabled: &[Rule]) -> Outcome {
    let mut outcome = lint(tests, disabled);
    for _ in 0..MAX_FIX_ROUNDS {
        let (count, errors) = fix::apply(&outcome.findings);
        if count > 0 {
            outcome = Outcome { fixed: outcome.fixed + count, ..lint(tests, disabled) };
        }
        if count == 0 || !errors.is_empty() {
            outcome.errors.extend(errors);
            break;
        }
    }
    outcome
}

/// What the tests say about one file.
#[derive(Default)]
struct File {
    readers: Readers,
    problems: Vec<Problem>,
}

impl File {
    fn judge(&self, path: &Path, disabled: &[Rule]) -> Result<Vec<Finding>, String> {
        let contents = read(path)?;
        let mut problems = rules::of_check_file(&CheckFile::new(&contents, &self.readers));
        problems.extend_from_slice(&self.problems);
        problems.retain(|problem| !disabled.contains(&problem.rule));
        Ok(finding::place(path, &contents, problems))
    }
}

/// Adds the calls that other tests make on the `doubtful` files, and says on which.
fn add_neighbours(
    files: &mut BTreeMap<PathBuf, File>,
    doubtful: &BTreeSet<PathBuf>,
    tests: &[Test],
) -> BTreeSet<PathBuf> {
    let mut shared = BTreeSet::new();
    for test in neighbours::naming(doubtful, tests) {
        let read = with_script(&test, |script| readers::read(script).files).unwrap_or_default();
        for (path, readers) in read.into_iter().filter(|(path, _)| doubtful.contains(path)) {
            files.entry(path.clone()).or_default().readers.merge(readers);
            shared.insert(path);
        }
    }
    shared
}

fn with_script<T>(test: &Test, work: impl FnOnce(&TestScript<'_>) -> T) -> Result<T, String> {
    let Format::Shell(format) = &test.config.format else {
        return Err(format!("{} is not a ShTest", test.name()));
    };
    let paths = TestPaths { forward_slashes: format.dialect == Dialect::External, ..test.paths() };
    let contents = read(&paths.source)?;
    Ok(work(&TestScript::read(&test.config, format, paths, &contents)))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    // Opening a named pipe would wait for a writer.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(format!("cannot read {}: it is not a regular file", path.display()));
    }
    std::fs::read(path)
        .map_err(|error| format!("cannot read {}: {}", path.display(), text::cause(&error)))
}
