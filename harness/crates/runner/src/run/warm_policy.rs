//! When a test is run again because of warm starts: to find out whether they made it fail, or
//! for `--verify-warm`.

use std::fs;

use results::{Note, Starts, TestCode, TestResult};
use suite::discovery::Test;
use suite::script::TestPaths;
use system::text;

use super::Executor;
use crate::warm::{Finding, Programs, Starter};
use crate::worker::Worker;

/// Gives a shell test's result, and whatever `run` gave with it. `run` takes the test through all
/// of its attempts.
pub fn judge<T>(
    executor: &Executor,
    worker: &Worker,
    test: &Test,
    paths: &TestPaths,
    expects_failure: bool,
    run: impl Fn(&Starter<'_>) -> (TestResult, T),
) -> (TestResult, T) {
    // If a warm start made such a test fail, nothing would look into it.
    let pool = executor.warm_pool.as_ref().filter(|_| !expects_failure);
    let starter = Starter::new(pool, &test.config);
    let mut first = run(&starter);
    let (starts, warm) = starter.finish();
    first.0.starts = starts;
    let is_sampled = executor.warm_sample.draw(starts.warm > 0 && !first.0.code.is_failure());
    let Some(pool) = pool.filter(|_| starts.warm > 0) else { return first };

    // None keeps every tool cold.
    let rerun = |kept_cold: Option<&Programs>| {
        remove_temporary_files(paths);
        let starter = Starter::new(kept_cold.map(|_| pool), &test.config)
            .keeping_cold(kept_cold.cloned().unwrap_or_default());
        let mut again = run(&starter);
        again.0.starts = Starts { cold: starts.cold + starter.finish().0.cold, ..starts };
        again
    };
    if is_sampled {
        let mut cold = rerun(None);
        if cold.0.code.is_failure() {
            cold.0.notes.push(Note::Text(format!(
                "This test failed with cold starts, as shown above, after it had passed with warm starts:\n\n{}",
                first.0.output.to_string().trim_end()
            )));
        }
        return cold;
    }

    let status = first.0.output.transcript().map_or(0, |transcript| transcript.status);
    let has_failed = first.0.code == TestCode::Fail;
    if let Some(examination) =
        has_failed.then(|| executor.blame.count_failure(&warm, status)).flatten()
    {
        let mut cold = None;
        let finding = examination.examine(&warm, |kept_cold| {
            let again = rerun(kept_cold);
            let code = &again.0.code;
            let has_passed =
                (*code == TestCode::Fail || !code.is_failure()).then(|| !code.is_failure());
            cold.get_or_insert(again);
            has_passed
        });
        match (finding, cold) {
            (Finding::FailsCold, Some(cold)) if cold.0.code == TestCode::Fail => return cold,
            (Finding::Guilty(programs), Some(cold)) => {
                let reason = format!(
                    "{} failed each time it started warm, and passed each time it started cold; \
                     the tests that had used it warm were run again",
                    test.name()
                );
                programs.iter().for_each(|program| pool.retire(program, &reason));
                return cold;
            }
            (Finding::Flaky, _) => first.0.notes.push(Note::RerunPassed),
            _ => {}
        }
    }
    worker.note_warm_tools(warm);
    first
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
