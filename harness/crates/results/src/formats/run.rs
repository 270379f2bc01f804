//! A run, as the writers of reports take it.

use serde::{Deserialize, Serialize};

use super::problem::Problem;
use crate::code::TestCode;
use crate::id::TestId;
use crate::result::TestResult;

/// A run that has ended.
#[derive(Debug)]
pub struct Run<'a> {
    pub tests: Vec<RunTest<'a>>,
    pub seconds: f64,
    pub status: RunStatus,
}

/// One test of a [`Run`].
#[derive(Debug)]
pub struct RunTest<'a> {
    pub id: TestId,
    /// Tells apart suites that have one name.
    pub suite_number: usize,
    pub result: &'a TestResult,
}

/// How a run fell short of testing all that it selected. The default is a complete run.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStatus {
    /// Selected tests that have no result.
    pub unfinished: usize,
    /// Errors that belong to no test.
    pub errors: usize,
    /// `--no-execute` or a config switched execution off, so that no command ran.
    pub no_execute: bool,
}

impl Run<'_> {
    /// The tests that were neither excluded nor skipped, and the unaffected ones.
    pub(super) fn started_tests(&self) -> impl Iterator<Item = &RunTest<'_>> {
        self.tests
            .iter()
            .filter(|test| !matches!(test.result.code, TestCode::Excluded | TestCode::Skipped))
    }
}

impl RunStatus {
    pub(super) fn is_complete(&self) -> bool {
        *self == Self::default()
    }

    /// The gravest way in which the run fell short.
    pub(super) fn problem(self) -> Option<Problem> {
        if self.no_execute {
            Some(Problem::NoExecute)
        } else if self.unfinished > 0 {
            Some(Problem::Stopped { unfinished: self.unfinished, planned: None })
        } else {
            (self.errors > 0).then_some(Problem::Errors(self.errors))
        }
    }
}
