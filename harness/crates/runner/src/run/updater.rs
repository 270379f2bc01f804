//! What the runner hands to the code that updates a failing test.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use results::{TestCode, TestResult};
use suite::config::RunSettings;
use suite::discovery::Test;
use suite::plan::ShellPlan;
use system::os::{Environment, ProcessTree};
use system::scratch::Scratch;

use crate::shell::{CheckCall, Drafts, FailedLine};

/// How much of each stream a trial run keeps, since the updater needs every diagnostic.
pub(super) const TRIAL_OUTPUT_LIMIT: usize = 16 << 20;

/// Updates failing tests.
pub trait Updater: Debug + Send + Sync {
    /// Called before the run, with the tests that are not selected too.
    fn prepare(&self, discovered: &[Arc<Test>]);

    /// Called on a worker's thread for each ShTest that fails unexpectedly. It gives the test's result.
    fn update(&self, test: &FailedTest<'_>, failure: Attempt) -> TestResult;
}

/// A ShTest that has just failed, and the means to run it again.
pub struct FailedTest<'a> {
    pub test: &'a Test,
    pub plan: &'a ShellPlan,
    pub environment: &'a Environment,
    pub settings: &'a RunSettings,
    pub scratch: &'a Scratch,
    /// For programs that end with the test.
    pub tree: &'a ProcessTree,
    /// Gives what follows all of the test's time limit.
    pub restart_clock: &'a dyn Fn(),
    /// Without a trial, runs the test from its file as it is now, with cold starts.
    pub rerun: &'a dyn Fn(Option<&Trial>) -> Attempt,
    /// Runs it under lit with the config's updaters, in a copy of the suite's sources.
    pub run_updaters: Option<&'a dyn Fn(&Path) -> TestResult>,
}

/// The edited copies on which a test is tried.
pub struct Trial {
    pub drafts: Drafts,
    /// Stands in for the suite's.
    pub source_root: Option<PathBuf>,
}

/// One run of a ShTest's commands.
pub struct Attempt {
    pub result: TestResult,
    /// The call of the built-in FileCheck whose mismatch is all that failed in the last pipeline.
    pub mismatch: Option<CheckCall>,
}

impl Attempt {
    pub(super) fn new(result: TestResult, failed: Option<FailedLine>) -> Self {
        let commands = failed.filter(|_| result.code == TestCode::Fail).map(|line| line.commands);
        let only = commands.and_then(|commands| <[_; 1]>::try_from(commands).ok());
        Self { result, mismatch: only.and_then(|[command]| command.mismatch) }
    }
}
