//! What the runner hands to the code that updates a failing test.

use std::sync::atomic::AtomicBool;

use results::{TestCode, TestResult};
use suite::config::RunSettings;
use suite::discovery::Test;
use suite::plan::ShellPlan;
use system::scratch::Scratch;

use crate::shell::{CheckCall, Drafts, FailedLine};

/// Called on a worker's thread for each ShTest that fails unexpectedly. It gives the test's result.
pub type Updater = fn(&FailedTest<'_>, Attempt) -> TestResult;

/// A ShTest that has just failed, and the means to run it again.
pub struct FailedTest<'a> {
    pub test: &'a Test,
    pub plan: &'a ShellPlan,
    pub settings: &'a RunSettings,
    pub scratch: &'a Scratch,
    pub cancel: &'a AtomicBool,
    /// Runs the test from its file as it is now. With no drafts, its tools start cold.
    pub rerun: &'a dyn Fn(&Drafts) -> Attempt,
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
