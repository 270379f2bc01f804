//! What is known of a platform's runs one by one, which their merged results no longer show.

use std::collections::{BTreeSet, HashMap};

use results::TestId;
use results::formats::Report;
use results::formats::native::Header;

use crate::platform::{Severity, TestSummary};

/// The runs whose results make up one platform.
#[derive(Debug, Default)]
pub struct Runs {
    /// Only of tests that failed.
    tallies: HashMap<TestId, Tally>,
    /// The tracked files that had uncommitted edits in any run. None if no run tells.
    pub edits: Option<Vec<String>>,
}

/// In how many runs a test that failed had each outcome.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub failed: usize,
    pub passed: usize,
}

impl Tally {
    pub const ONE_FAILURE: Self = Self { failed: 1, passed: 0 };
}

impl Runs {
    /// From the reports of one platform, after copies of a run in other formats are removed and
    /// before repeated tests are merged.
    pub fn of<'a>(reports: impl IntoIterator<Item = &'a Report<TestSummary>>) -> Self {
        let reports: Vec<_> = reports.into_iter().collect();
        let mut failed_in = HashMap::<&TestId, BTreeSet<usize>>::new();
        for (at, report) in reports.iter().enumerate() {
            for test in report.tests.iter().filter(|test| test.failure.is_some()) {
                failed_in.entry(&test.id).or_default().insert(at);
            }
        }
        let mut passed_in = HashMap::<&TestId, BTreeSet<usize>>::new();
        for (at, report) in reports.iter().enumerate().filter(|_| reports.len() > 1) {
            let is_alike = |&other: &usize| is_rerun(&report.header, &reports[other].header);
            for test in report.tests.iter().filter(|test| test.severity() >= Severity::Passed) {
                let failures = failed_in.get(&test.id);
                if failures.is_some_and(|runs| !runs.contains(&at) && runs.iter().all(is_alike)) {
                    passed_in.entry(&test.id).or_default().insert(at);
                }
            }
        }
        let tally = |(id, failures): (&TestId, BTreeSet<usize>)| {
            let passed = passed_in.get(id).map_or(0, BTreeSet::len);
            (id.clone(), Tally { failed: failures.len(), passed })
        };
        let told = reports.iter().filter_map(|report| report.header.as_ref()?.edits.as_ref());
        let edits: BTreeSet<&String> = told.clone().flatten().collect();
        Self {
            tallies: failed_in.into_iter().map(tally).collect(),
            edits: (told.count() > 0).then(|| edits.into_iter().cloned().collect()),
        }
    }

    /// For a test that failed.
    pub fn tally(&self, id: &TestId) -> Tally {
        self.tallies.get(id).copied().unwrap_or(Tally::ONE_FAILURE)
    }
}

/// A pass with other flags, or of other sources, does not show that a failure comes and goes. Only
/// rlit's own files tell these.
fn is_rerun(one: &Option<Header>, other: &Option<Header>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return false };
    (&one.commit, &one.edits, &one.flags) == (&other.commit, &other.edits, &other.flags)
}
