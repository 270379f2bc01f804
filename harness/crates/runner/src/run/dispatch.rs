//! Plans a test, and hands it to its format.

use std::time::Instant;

use results::TestResult;
use suite::discovery::Test;
use suite::plan::{Additions, Commands, TestPlan};

use super::worker::Worker;
use super::{Executor, googletest, python_format, shell_test, warm_policy};
use crate::warm::Pool;

/// Runs a test, and once more if an idle server kept it from writing a tool's file. `additions`
/// describe the devices that it was given. A rerun does not see the `%t` files of the run before.
pub fn execute(
    executor: &Executor,
    test: &Test,
    additions: &Additions,
    worker: &Worker,
    is_rerun: bool,
) -> TestResult {
    let execute = |is_rerun| {
        if is_rerun {
            warm_policy::remove_temporary_files(&test.paths());
        }
        execute_once(executor, test, additions, worker)
    };
    let started = Instant::now();
    let result = execute(is_rerun);
    let is_obstructed = |pool: &Pool| pool.retire_busy_files(&result.output.to_string(), started);
    if executor.warm_pool.as_ref().is_some_and(is_obstructed) && !worker.tree.is_cancelled() {
        return execute(true);
    }
    result
}

fn execute_once(
    executor: &Executor,
    test: &Test,
    additions: &Additions,
    worker: &Worker,
) -> TestResult {
    let plan = match TestPlan::new(test, &executor.settings, additions) {
        Ok(plan) => plan,
        Err(not_run) => return not_run.into(),
    };
    match &plan.commands {
        Commands::Shell(shell) => shell_test::run(executor, test, additions, &plan, shell, worker),
        Commands::GoogleTest { args, variables } => {
            googletest::run(executor, test, &plan, args, variables, worker)
        }
        Commands::Python { test: python, marks } => {
            python_format::run(executor, test, &plan, python, *marks, worker)
        }
    }
}
