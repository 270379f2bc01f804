//! The rules, on small native suites.

mod accidental;
mod check_lines;
mod checkers;
mod prefixes;
mod scripts;
mod unlisted;

use std::fs;
use std::sync::Arc;

use suite::config::Settings;
use suite::diagnostics::{Diagnostics, Level};
use suite::list::{TestList, Variants};
use system::paths;
use system::scratch::Scratch;

use super::{LintInput, LintReport, Rule, lint, lint_and_fix};

const CHECKED: &str = "; RUN: echo one | FileCheck %s\n; CHECK: one\n";

struct TempSuite(tempfile::TempDir);

impl TempSuite {
    fn new(config: &str) -> Self {
        let suite = Self(tempfile::tempdir().unwrap());
        suite.write("rlit.yaml", &format!("suffixes: [.test]\n{config}"));
        suite
    }

    fn write(&self, name: &str, contents: &str) -> &Self {
        let file = self.0.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, contents).unwrap();
        self
    }

    fn apply(&self, path: &str, linter: fn(LintInput<'_>, &[Rule]) -> LintReport) -> LintReport {
        let diagnostics = Arc::new(Diagnostics::new(Level::Warning, false));
        let (paths, scratch) = ([self.0.path().join(path)], Arc::new(Scratch::new().unwrap()));
        let list =
            TestList::load(&paths, &Settings::default(), Variants::All, &diagnostics, &scratch)
                .unwrap();
        let helpers = list.sources().helpers;
        let input =
            LintInput { tests: &list.tests, unlisted: &list.unlisted, config_helpers: &helpers };
        let report = linter(input, &Rule::chosen(&[], &[]));
        assert!(report.errors.is_empty(), "{:?}", report.errors);
        report
    }

    /// Each finding below `path` as `file:line rule`, with `.test` left out.
    fn findings(&self, path: &str) -> Vec<String> {
        let root = paths::real(self.0.path());
        let describe = |found: &super::Finding| {
            let file =
                found.file.strip_prefix(&root).unwrap().to_str().unwrap().replace(".test", "");
            format!("{file}:{} {}", found.line, found.problem.rule)
        };
        self.apply(path, lint).findings.iter().map(describe).collect()
    }
}

/// The findings in one test, each as `line rule`.
fn findings_in(config: &str, test: &str) -> String {
    TempSuite::new(config).write("a.test", test).findings(".").join(", ").replace("a:", "")
}

/// For each line, added alone to `start`: the line, its rules, and what `--fix` makes of it.
fn table(config: &str, start: &str, lines: &[&str]) -> String {
    let suite = TempSuite::new(config);
    for (number, line) in lines.iter().enumerate() {
        suite.write(&format!("{number}.test"), &format!("{start}{line}\n"));
    }
    let findings = suite.findings(".");
    suite.apply(".", lint_and_fix);
    let row = |(number, line): (usize, &&str)| {
        let own = findings.iter().filter(|finding| finding.starts_with(&format!("{number}:")));
        let rules: Vec<&str> = own.map(|finding| finding.split_once(' ').unwrap().1).collect();
        let after = fs::read_to_string(suite.0.path().join(format!("{number}.test"))).unwrap();
        let fixed = after.strip_prefix(start).unwrap().trim_end_matches('\n');
        let change = if fixed == *line { String::new() } else { format!(" => {fixed}") };
        format!("{line:46} [{}]{change}\n", rules.join(", "))
    };
    lines.iter().enumerate().map(row).collect()
}

#[track_caller]
fn assert_all_clean(config: &str, start: &str, lines: &[&str]) {
    let table = table(config, start, lines);
    assert!(table.lines().all(|row| row.ends_with(" []")), "\n{table}");
}
