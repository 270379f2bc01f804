//! Runs tests on worker threads, within their time limits and parallelism groups.

mod bash_script;
mod cause;
mod coordinator;
mod dispatch;
mod executor;
mod googletest;
mod options;
mod own_shell;
mod python_format;
mod queue;
mod readiness;
mod repeat;
mod replay;
mod selected;
mod shell_test;
mod updater;
mod warm_policy;
mod work_loop;

pub use bash_script::{BashScript, NoScript};
pub use coordinator::run_until;
pub use executor::Executor;
pub use options::RunOptions;
pub(crate) use python_format::rehearse;
pub use readiness::{MissingFeature, Readiness};
pub use replay::{ReplayError, Stopped};
pub(crate) use selected::record_times;
pub use selected::{Run, RunError, RunOutcome};
pub use updater::{Attempt, FailedTest, Trial, Updater};
