//! Runs tests on worker threads, within their time limits and parallelism groups.

mod bash_script;
mod cause;
mod coordinator;
mod executor;
mod googletest;
mod python_format;
mod queue;
mod readiness;
mod repeat;
mod selected;
mod shell_test;
mod updater;
mod warm_policy;
mod worker;

use std::time::Duration;

pub use bash_script::BashScript;
pub use coordinator::{StopReason, run_until};
pub use executor::Executor;
pub use readiness::{MissingFeature, Readiness};
pub(crate) use selected::record_times;
pub use selected::{Run, RunError, RunOutcome};
pub use updater::{Attempt, FailedTest, Updater};

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub workers: usize,
    pub max_failures: Option<usize>,
    pub max_time: Option<Duration>,
    /// How many times to run each test, to count its failures.
    pub repeat: Option<usize>,
    /// Whether to save each test's time and verdict, for the order of the next run.
    pub records_times: bool,
    pub cold: bool,
    /// How many passes to run again with cold starts.
    pub verify_warm: usize,
    /// Tests get the user's temporary folder rather than one that is removed afterwards.
    pub preserves_tmp: bool,
    /// Whether anything will show the output of a test that has not failed, once the run is over.
    pub keeps_all_output: bool,
    /// Whether each failure comes with its `Cause`.
    pub finds_causes: bool,
    pub updater: Option<Updater>,
}
