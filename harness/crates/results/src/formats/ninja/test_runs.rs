//! What test runners print in a build's log about their failed tests.

use crate::code::TestCode;
use crate::formats::problem::Problem;

/// How CTest and pytest start the list of failures that ends a run.
const SUMMARY_MARKS: [&str; 2] = ["The following tests FAILED:", "= short test summary info ="];

/// That a run had failed tests.
pub enum Evidence {
    /// lit's names for them. Those of its closing lists are in [`TestRuns::failed_tests`] instead.
    Names(Vec<String>),
    /// Another runner's summary, or one that does not use lit's names.
    Summary,
}

#[derive(Default)]
pub struct TestRuns {
    /// How many runs ended with a list of failures.
    pub summaries: usize,
    /// lit's names for the failed tests, whether or not their step failed.
    pub failed_tests: Vec<String>,
    /// Of the latest run, until a failed step takes it.
    latest: Option<Evidence>,
    has_summary: bool,
    is_in_list: bool,
}

impl TestRuns {
    pub fn read_line(&mut self, line: &str) -> Option<Problem> {
        let line = line.trim_end();
        if self.is_in_list
            && let Some(name) = line.strip_prefix("  ")
        {
            if name.contains(" :: ") {
                self.failed_tests.push(name.to_owned());
            } else {
                self.latest = Some(Evidence::Summary);
            }
            return None;
        }
        self.is_in_list = is_list_heading(line);
        if self.is_in_list {
            self.add_summary(Evidence::Names(Vec::new()));
        } else if SUMMARY_MARKS.iter().any(|mark| line.contains(mark)) {
            self.add_summary(Evidence::Summary);
        } else if let Some(name) = failed_result(line) {
            match &mut self.latest {
                Some(Evidence::Names(names)) if !self.has_summary => names.push(name.to_owned()),
                _ => self.give_back(Some(Evidence::Names(vec![name.to_owned()]))),
            }
        } else if let Some(count) = line.strip_suffix(" error(s) in tests") {
            return count.parse().ok().map(Problem::Errors);
        } else if ends_claim(line) {
            self.take();
        }
        None
    }

    fn add_summary(&mut self, evidence: Evidence) {
        if !std::mem::replace(&mut self.has_summary, true) {
            self.summaries += 1;
            self.latest = Some(evidence);
        }
    }

    pub fn take(&mut self) -> Option<Evidence> {
        (self.has_summary, self.is_in_list) = (false, false);
        self.latest.take()
    }

    /// For evidence that was taken, and turned out to be another step's.
    pub fn give_back(&mut self, evidence: Option<Evidence>) {
        (self.latest, self.has_summary) = (evidence, false);
    }

    pub fn add_names(&mut self, mut names: Vec<String>) {
        self.failed_tests.append(&mut names);
    }
}

/// Such as `Failed Tests (2):`.
fn is_list_heading(line: &str) -> bool {
    let label = line.strip_suffix("):").and_then(|line| line.split_once(" Tests ("));
    label.is_some_and(|(label, _)| {
        TestCode::BUILT_IN.iter().any(|code| code.is_failure() && code.label() == label)
    })
}

/// The name in a line such as `FAIL: s :: a.test (1 of 2)`.
fn failed_result(line: &str) -> Option<&str> {
    let (code, rest) = line.strip_suffix(')')?.split_once(": ")?;
    let (name, _) = rest.rsplit_once(" (")?;
    (name.contains(" :: ") && TestCode::from_name(code)?.is_failure()).then_some(name)
}

/// Whether the failures before this line cannot be why a step fails after it.
fn ends_claim(line: &str) -> bool {
    line.starts_with("-- Testing: ")
        || line.starts_with("Exiting with status 0")
        || line.starts_with("Traceback (most recent call last)")
        || line.starts_with("rlit: error: ")
        || line.starts_with("error: did not discover any tests")
        || line.split_once(": fatal: ").is_some_and(|(program, _)| program.contains("lit"))
}
