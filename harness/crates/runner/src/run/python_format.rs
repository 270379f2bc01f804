//! Formats written in Python, under rlit's scheduler.

use std::io;
use std::path::Path;

use results::{TestCode, TestResult, Unmet};
use suite::config::{Marks, PythonTest, find_python_tests};
use suite::discovery::Test;
use suite::features::Condition;
use suite::plan::TestPlan;
use suite::script::{Script, located};
use system::os::Environment;
use system::text;

use super::Executor;
use crate::worker::Worker;

/// A format that keeps the time limit itself gets this long to write its own account of it.
const GRACE_SECONDS: u64 = 2;

/// Runs a plan's `Commands::Python`, with `added` in its environment.
pub fn run(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    python: &PythonTest,
    marks: Marks,
    added: Environment,
    worker: &Worker,
) -> TestResult {
    let timeout = plan.timeout;
    worker.set_time_limit(if timeout > 0 { timeout.saturating_add(GRACE_SECONDS) } else { 0 });
    let mut variables = executor.temp_variables.clone();
    variables.extend(added);
    match python.run(&worker.tree, marks, timeout, &variables) {
        _ if worker.tree.is_cancelled() => {
            TestResult::new(TestCode::Timeout, format!("Reached timeout of {timeout} seconds"))
        }
        Ok(result) => with_lines(result, test),
        Err(error) => {
            TestResult::new(TestCode::Unresolved, located(&test.file(), None, text::cause(&error)))
        }
    }
}

/// The config's updaters take lit's own objects, so a failed shell test runs again under lit's runner, from the
/// copy of its suite at `source_root`.
pub fn run_updaters(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    source_root: &Path,
    worker: &Worker,
) -> TestResult {
    let relocated = || {
        let config = test.config.python.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let found = find_python_tests(config, &test.path, &test.source_path());
        let found = found.map_err(io::Error::other)?.pop().ok_or(io::ErrorKind::NotFound)?;
        let writable = [executor.scratch.path(), test.paths().output_folder()].map(Path::to_owned);
        found.test.relocate(source_root, &writable).map(|()| found.test)
    };
    match relocated() {
        Ok(python) => {
            let marks = test.marks(&executor.settings.command_line.overrides);
            let devices = cuda::device_variables(&plan.environment);
            run(executor, test, plan, &python, marks, devices, worker)
        }
        Err(error) => TestResult::new(TestCode::Unresolved, error.to_string()),
    }
}

/// Python does not keep the lines of a test's conditions.
fn with_lines(mut result: TestResult, test: &Test) -> TestResult {
    if !result.unmet.is_empty()
        && let Ok(Script { directives, .. }) = Script::read(test.paths(), false)
    {
        let find = |all: &[Condition], source| all.iter().find(|it| it.source == source)?.line;
        for unmet in &mut result.unmet {
            match unmet {
                Unmet::Requires { condition, line } => {
                    *line = find(&directives.requires, condition.clone());
                }
                Unmet::Unsupported { condition, line } => {
                    *line = find(&directives.unsupported, condition.clone());
                }
                _ => {}
            }
        }
    }
    result
}
