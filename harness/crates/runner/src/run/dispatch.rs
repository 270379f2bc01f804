//! Plans a test, and hands it to its format.

use std::time::Instant;

use cuda::sharing::Lease;
use results::{TestCode, TestResult};
use suite::discovery::Test;
use suite::plan::{Additions, Commands, TestPlan};
use suite::script::located;
use system::text;

use super::{Executor, googletest, python_format, shell_test, warm_policy};
use crate::gpu::{CommandSetup, TestGpus};
use crate::warm::Pool;
use crate::worker::Worker;

/// Runs a test, and once more if an idle server kept it from writing a tool's file. A rerun does
/// not see the `%t` files of the run before.
pub fn execute(
    executor: &Executor,
    test: &Test,
    devices: Option<Lease>,
    worker: &Worker,
    is_rerun: bool,
) -> TestResult {
    let additions = devices.as_ref().map(|lease| cuda::on_devices(&test.config, lease.planned()));
    let additions = additions.unwrap_or_default();
    let gpus = devices.map(|lease| executor.gpus.for_test(test, worker, lease));
    let execute = |is_rerun| {
        if is_rerun {
            warm_policy::remove_temporary_files(&test.paths());
        }
        execute_once(executor, test, &additions, gpus.as_ref(), worker)
    };
    executor.warm_pool.iter().for_each(|pool| pool.progress.begin_test());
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
    gpus: Option<&TestGpus<'_>>,
    worker: &Worker,
) -> TestResult {
    let plan = match TestPlan::new(test, &executor.settings, additions) {
        Ok(plan) => plan,
        Err(not_run) => return not_run.into(),
    };
    let on_devices = |run: &dyn Fn(&CommandSetup) -> TestResult| {
        let Some(gpus) = gpus else { return run(&CommandSetup::default()) };
        gpus.around(&plan.environment, plan.expects_failure, run).unwrap_or_else(|error| {
            TestResult::new(TestCode::Unresolved, located(&test.file(), None, text::cause(&error)))
        })
    };
    let mut result = match &plan.commands {
        Commands::Shell(shell) => {
            shell_test::run(executor, test, additions, gpus, &plan, shell, worker)
        }
        Commands::GoogleTest { args, variables } => on_devices(&|setup| {
            googletest::run(executor, test, &plan, args, variables, setup, worker)
        }),
        Commands::Python { test: python, marks } => on_devices(&|setup| {
            if !setup.prefix.is_empty() {
                let cause = "compute-sanitizer cannot be put before the commands of a format that \
                    is written in Python; --gpu-check=tracer can check it";
                return TestResult::new(TestCode::Unresolved, cause);
            }
            python_format::run(
                executor,
                test,
                &plan,
                python,
                *marks,
                setup.variables.clone(),
                worker,
            )
        }),
    };
    if plan.expects_failure {
        result.code = result.code.expecting_failure();
    }
    result
}
