//! Decides which tests have to run, and in what order.

use std::sync::Arc;

use impact::{Affected, ProgramChange, Reason, Records};
use rayon::prelude::*;
use suite::discovery::Test;

use super::AffectedOptions;
use super::plan_digest::PlanDigests;
use super::plan_summary::{PlanSummary, summarize};
use super::recorder::{key, records_folder};
use crate::run::Executor;

/// The selected tests, parted into those that run and those that need not.
#[derive(Default)]
pub struct Choice {
    /// In the order in which they start.
    pub chosen: Vec<ChosenTest>,
    pub unaffected: Vec<Arc<Test>>,
    pub programs: Vec<ProgramChange>,
    /// Whether the user wants each test's reason.
    pub explains: bool,
}

pub struct ChosenTest {
    pub test: Arc<Test>,
    /// Among the tests that were given.
    pub position: usize,
    /// None if it runs no command, as when it is unsupported.
    pub reason: Option<Reason>,
    /// An error says why it gets no record.
    pub(super) plan: Result<PlanSummary, Reason>,
    breadth: Option<u32>,
}

impl Choice {
    /// Opens the tests' records. Those for which `is_forced` holds run in any case.
    pub(super) fn new(
        tests: &[Arc<Test>],
        executor: &Executor,
        digests: &PlanDigests,
        options: AffectedOptions,
        is_forced: &(dyn Fn(usize) -> bool + Sync),
    ) -> (Self, Records) {
        let plan = |test: &Arc<Test>| summarize(test, executor, digests);
        let mut suites: Vec<_> = tests.iter().map(|test| &test.suite).collect();
        suites.sort_by_key(|suite| suite.id);
        suites.dedup_by_key(|suite| suite.id);
        let folders = suites.into_iter().map(|suite| records_folder(suite)).collect();
        let (records, plans): (_, Vec<_>) = rayon::join(
            || Records::open(folders, options.explains),
            || tests.par_iter().map(plan).collect(),
        );

        let programs = records.program_changes();
        let mut choice = Self { programs, explains: options.explains, ..Self::default() };
        for (position, (test, plan)) in tests.iter().cloned().zip(plans).enumerate() {
            let because = |reason| Affected { reason, breadth: None };
            let affected = match &plan {
                None => None,
                Some(Err(reason)) => Some(because(reason.clone())),
                Some(Ok(plan)) => records.check(&key(&test), plan.digest).or_else(|| {
                    // It may have failed in a run without `--affected`.
                    let has_failed = test.previous().is_some_and(|previous| previous.failed);
                    let forced = is_forced(position).then_some(Reason::Edited);
                    has_failed.then_some(Reason::DidNotPass).or(forced).map(because)
                }),
            };
            if affected.is_none() && plan.is_some() {
                choice.unaffected.push(test);
                continue;
            }
            let breadth = affected.as_ref().and_then(|affected| affected.breadth);
            let reason = affected.map(|affected| affected.reason);
            let plan = plan.unwrap_or(Err(Reason::NoRecord));
            choice.chosen.push(ChosenTest { test, position, reason, plan, breadth });
        }
        if options.reorders {
            choice.chosen.sort_by_key(ChosenTest::rank);
        }
        (choice, records)
    }

    pub fn tests_to_run(&self) -> Vec<Arc<Test>> {
        self.chosen.iter().map(|chosen| Arc::clone(&chosen.test)).collect()
    }
}

impl ChosenTest {
    /// The lower, the likelier it is to fail. A test that uses little of a program besides the
    /// changed part is probably about that part.
    fn rank(&self) -> (u8, Option<u32>) {
        let class = match self.reason {
            _ if self.test.previous().is_some_and(|previous| previous.failed) => 0,
            Some(Reason::Edited) => 1,
            Some(Reason::PartChanged { .. }) => 2,
            _ => 3,
        };
        (class, self.breadth)
    }
}
