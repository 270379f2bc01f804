//! A warm start never has the last word on a failure, and on request not on a pass either.

use std::fs;
use std::sync::{Mutex, PoisonError};

use suite::discovery::Test;
use suite::script::TestPaths;
use system::text;

use super::Executor;
use crate::events::{Code, TestResult};
use crate::warm::{Starter, Starts};

/// `run` takes the test through all of its attempts.
pub fn judge(
    executor: &Executor,
    test: &Test,
    paths: &TestPaths,
    expects_failure: bool,
    run: impl Fn(&Starter<'_>) -> TestResult,
) -> TestResult {
    let run_with = |pool| {
        let starter = Starter::new(pool, &test.config);
        let result = run(&starter);
        TestResult { starts: starter.starts(), ..result }
    };
    // A test that is likely to fail would only be run twice.
    let is_likely_to_fail =
        expects_failure || test.previous().is_some_and(|previous| previous.failed);
    let warm = run_with(executor.warm_pool.as_ref().filter(|_| !is_likely_to_fail));
    let has_passed = !warm.code.is_failure();
    let is_sampled = executor.warm_sample.draw(has_passed && warm.starts.warm > 0);
    if warm.starts.warm == 0 || warm.code == Code::Timeout || (has_passed && !is_sampled) {
        return warm;
    }

    remove_temporary_files(paths);
    let mut cold = run_with(None);
    cold.starts = Starts { warm: warm.starts.warm, cold: warm.starts.cold + cold.starts.cold };
    if cold.code.is_failure() == has_passed {
        let (before, after) = if has_passed { ("passed", "failed") } else { ("failed", "passed") };
        cold.notes.push(results::Note::Text(format!(
            "This test {after} with cold starts, as shown above, after it had {before} with warm starts:\n\n{}",
            warm.output.to_string().trim_end()
        )));
        if !has_passed {
            cold.code = Code::FlakyPass;
            cold.attempts += warm.attempts;
            cold.max_attempts += warm.max_attempts;
        }
    }
    cold
}

/// Everything that is named `%t` and more.
pub fn remove_temporary_files(paths: &TestPaths) {
    let (Some(folder), Some(name)) = (paths.temp_base.parent(), paths.temp_base.file_name()) else {
        return;
    };
    let start = text::from_os(name) + ".tmp";
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if text::from_os(entry.file_name()).starts_with(&start) {
            _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}

/// Picks the passes that `--verify-warm` runs again, evenly over the run.
#[derive(Default)]
pub struct Sample(Mutex<Remaining>);

#[derive(Default)]
struct Remaining {
    picks: usize,
    tests: usize,
}

impl Sample {
    pub fn plan(&self, picks: usize, tests: usize) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Remaining { picks, tests };
    }

    fn draw(&self, is_eligible: bool) -> bool {
        let mut remaining = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_picked = is_eligible && fastrand::usize(..remaining.tests.max(1)) < remaining.picks;
        remaining.picks -= usize::from(is_picked);
        remaining.tests = remaining.tests.saturating_sub(1);
        is_picked
    }
}
