//! Decides which tests have to run, and in what order.

use std::sync::Arc;

use cuda::sharing::Demand;
use impact::{Affected, ProgramChange, Reason, Records};
use rayon::prelude::*;
use suite::discovery::Test;
use suite::plan::{Additions, NotRun, TestPlan};

use super::AffectedOptions;
use super::plan_digest::PlanDigests;
use super::recorder::{key, records_folder};
use crate::run::Run;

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
    /// The digest of its plan, or why it gets no record.
    pub(super) plan: Result<u64, Reason>,
    breadth: Option<u32>,
}

impl Choice {
    /// Opens the tests' records. Those for which `is_forced` holds run in any case.
    pub(super) fn new(
        tests: &[Arc<Test>],
        run: &Run<'_>,
        options: AffectedOptions,
        is_forced: &(dyn Fn(usize) -> bool + Sync),
    ) -> (Self, Records) {
        let digests = PlanDigests::new(run.options, run.settings, run.scratch.path());
        let plan = |test: &Arc<Test>| {
            let plan = TestPlan::new(test, run.settings, &Additions::default());
            if Demand::of(test, run.options.gpus.sharing).is_some() {
                return Some(Err(Reason::Unobserved("it is given a GPU".to_owned())));
            }
            match plan {
                Ok(_) if test.always_runs() => Some(Err(Reason::AlwaysRuns)),
                // Its links to the other build are made anew in each run.
                Ok(_) if run.settings.command_line.tools_from.is_some() => {
                    Some(Err(Reason::Unobserved("it was run with --tools-from".to_owned())))
                }
                Ok(plan) => Some(digests.of(test, &plan)),
                Err(NotRun::Unsupported(_) | NotRun::Excluded | NotRun::NoExecute { .. }) => None,
                Err(_) => Some(Err(Reason::DidNotPass)),
            }
        };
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
                Some(Ok(plan)) => records.check(&key(&test), *plan).or_else(|| {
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
