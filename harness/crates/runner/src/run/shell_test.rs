//! The ShTest format: runs a test's commands, again where that is called for, and gives the verdict.

use std::path::Path;

use results::{TestCode, TestResult};
use suite::discovery::Test;
use suite::plan::{Additions, Commands, ShellPlan, TestPlan};
use suite::script::{TestPaths, located};
use suite::shell::Dialect;
use system::text;

use super::updater::{Attempt, FailedTest, TRIAL_OUTPUT_LIMIT, Trial};
use super::{Executor, cause, python_format, warm_policy};
use crate::gpu::TestGpus;
use crate::shell::{self, Drafts, FailedLine, Fault};
use crate::warm::Starter;
use crate::worker::Worker;

/// Runs a plan's `Commands::Shell`. XFAIL is left to the caller.
pub fn run(
    executor: &Executor,
    test: &Test,
    additions: &Additions,
    gpus: Option<&TestGpus<'_>>,
    plan: &TestPlan<'_>,
    shell: &ShellPlan,
    worker: &Worker,
) -> TestResult {
    let (paths, output_limit) = (&shell.script.paths, shell.output_limit);
    ShellTest { executor, test, additions, gpus, worker, paths, output_limit }.execute(plan, shell)
}

/// Runs a plan's `Commands::Shell` once, with cold starts and no devices.
pub(super) fn run_cold(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    shell: &ShellPlan,
    worker: &Worker,
) -> Outcome {
    let (additions, paths) = (&Additions::default(), &shell.script.paths);
    let starter = Starter::new(None, &test.config);
    let output_limit = executor.settings.output_limit;
    let test = ShellTest { executor, test, additions, gpus: None, worker, paths, output_limit };
    test.attempt(plan, shell, &starter, &Drafts::default(), 1)
}

/// Runs one script that a Python format has handed over.
pub fn run_once(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    shell: &ShellPlan,
    starter: &Starter<'_>,
    drafts: &Drafts,
    worker: &Worker,
) -> Outcome {
    let (additions, paths) = (&Additions::default(), &shell.script.paths);
    let this = ShellTest {
        executor,
        test,
        additions,
        gpus: None,
        worker,
        paths,
        output_limit: shell.output_limit,
    };
    let mut outcome = this
        .run_script(plan, shell, starter, drafts)
        .unwrap_or_else(|fault| unresolved(located(&paths.source, fault.line, fault.message)));
    this.explain(&mut outcome, plan, shell);
    outcome
}

/// Gives an unexpected failure to the run's updater, if there is one, and returns the test's result.
pub fn update(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    shell: &ShellPlan,
    worker: &Worker,
    failure: Attempt,
    run_again: &dyn Fn(&Starter<'_>, Option<&Trial>) -> Outcome,
) -> TestResult {
    let Some(updater) = &executor.options.updater else { return failure.result };
    let rerun = |trial: Option<&Trial>| {
        warm_policy::remove_temporary_files(&shell.script.paths);
        let pool = trial.and(executor.warm_pool.as_ref());
        let (result, failed) = run_again(&Starter::new(pool, &test.config), trial);
        Attempt::new(result, failed)
    };
    let run_updaters = |source_root: &Path| {
        warm_policy::remove_temporary_files(&shell.script.paths);
        python_format::run_updaters(executor, test, plan, source_root, worker)
    };
    // lit calls updaters only in its internal shell, and its runner would leave the triple out.
    let has_updaters = executor.settings.has_updaters
        && test.config.python.is_some()
        && test.triple.is_none()
        && shell.dialect == Dialect::Internal;
    let failed = FailedTest {
        test,
        plan: shell,
        environment: &executor.environment(plan),
        settings: &executor.settings,
        scratch: &executor.scratch,
        tree: &worker.tree,
        restart_clock: &|| worker.set_time_limit(plan.timeout),
        rerun: &rerun,
        run_updaters: has_updaters.then_some(&run_updaters),
    };
    updater.update(&failed, failure)
}

/// A test's result, and the evidence if it failed.
type Outcome = (TestResult, Option<FailedLine>);

struct ShellTest<'a> {
    executor: &'a Executor,
    test: &'a Test,
    additions: &'a Additions,
    gpus: Option<&'a TestGpus<'a>>,
    worker: &'a Worker,
    paths: &'a TestPaths,
    output_limit: usize,
}

impl ShellTest<'_> {
    fn execute(&self, plan: &TestPlan<'_>, shell: &ShellPlan) -> TestResult {
        let (executor, is_xfail) = (self.executor, plan.expects_failure);
        // A repeated test has a clean start.
        if self.test.copy.is_some() {
            warm_policy::remove_temporary_files(self.paths);
        }
        let run = |starter: &Starter<'_>| {
            let attempts = shell.retries.saturating_add(1);
            let mut outcome = self.attempt(plan, shell, starter, &Drafts::default(), attempts);
            self.explain(&mut outcome, plan, shell);
            outcome
        };
        let (result, evidence) =
            warm_policy::judge(executor, self.worker, self.test, self.paths, is_xfail, run);
        if is_xfail || result.code != TestCode::Fail {
            return result;
        }
        let run_again = |starter: &Starter<'_>, trial: Option<&Trial>| {
            let moved = trial.and_then(|it| Some(self.test.relocated(it.source_root.clone()?)));
            let output_limit = trial.map_or(self.output_limit, |_| TRIAL_OUTPUT_LIMIT);
            ShellTest { test: moved.as_ref().unwrap_or(self.test), output_limit, ..*self }
                .run_again(starter, trial.map_or(&Drafts::default(), |trial| &trial.drafts))
        };
        let failure = Attempt::new(result, evidence);
        update(executor, self.test, plan, shell, self.worker, failure, &run_again)
    }

    /// Adds to an unexpected failure what the failure view needs.
    fn explain(&self, (result, failed): &mut Outcome, plan: &TestPlan<'_>, shell: &ShellPlan) {
        if let Some(failed) = failed
            && self.executor.options.finds_causes
            && !plan.expects_failure
        {
            let cancel = self.worker.tree.cancel_flag();
            let environment = &self.executor.environment(plan);
            cause::attach(
                &mut result.output,
                failed,
                &shell.script.directives,
                environment,
                cancel,
            );
        }
    }

    /// Plans the test from its file as it is now, and runs it once.
    fn run_again(&self, starter: &Starter<'_>, drafts: &Drafts) -> Outcome {
        match TestPlan::new(self.test, &self.executor.settings, self.additions) {
            Ok(ref plan @ TestPlan { commands: Commands::Shell(ref shell), .. }) => {
                self.attempt(plan, shell, starter, drafts, 1)
            }
            Ok(_) => unreachable!("a test keeps its format"),
            // An edit that stops the test from running has not mended it.
            Err(not_run) => unresolved(TestResult::from(not_run).text()),
        }
    }

    fn attempt(
        &self,
        plan: &TestPlan<'_>,
        shell: &ShellPlan,
        starter: &Starter<'_>,
        drafts: &Drafts,
        max_attempts: u32,
    ) -> Outcome {
        let folder = self.paths.output_folder();
        if !folder.is_dir()
            && let Err(error) = std::fs::create_dir_all(folder)
        {
            let cause = format!("cannot create {}: {}", folder.display(), text::cause(&error));
            return unresolved(located(&self.paths.source, None, cause));
        }
        let mut attempts = 0;
        loop {
            attempts += 1;
            let (mut result, failed) = match self.run_script(plan, shell, starter, drafts) {
                Ok(outcome) => outcome,
                Err(fault) => {
                    return unresolved(located(&self.paths.source, fault.line, fault.message));
                }
            };
            match result.code {
                TestCode::Fail if attempts < max_attempts => continue,
                TestCode::Pass if attempts > 1 => result.code = TestCode::FlakyPass,
                _ => {}
            }
            return (TestResult { attempts, max_attempts, ..result }, failed);
        }
    }

    fn run_script(
        &self,
        plan: &TestPlan<'_>,
        shell: &ShellPlan,
        starter: &Starter<'_>,
        drafts: &Drafts,
    ) -> Result<Outcome, Fault> {
        let (executor, timeout) = (self.executor, plan.timeout);
        let gpu = self.gpus.map(|gpus| gpus.begin(plan.expects_failure)).transpose();
        let gpu = gpu.map_err(|error| Fault::cannot("write in the temporary folder", &error))?;
        let mut environment = executor.environment(plan);
        environment.extend(gpu.iter().flat_map(|gpu| gpu.setup.variables.clone()));
        let context = shell::Context {
            tree: &self.worker.tree,
            starter,
            paths: self.paths,
            scratch: executor.scratch.path(),
            environment: &environment,
            pipefail: shell.pipefail,
            stands_in: shell.stands_in,
            output_limit: self.output_limit,
            has_timeout: timeout > 0,
            keeps_evidence: executor.options.finds_causes || executor.options.updater.is_some(),
            drafts,
            gpu: gpu.as_ref(),
            uses_cuda: gpu.is_some() || self.test.config.cuda.is_some(),
        };
        self.worker.set_time_limit(timeout);
        let mut finished = match shell.dialect {
            Dialect::External => executor.external_shell.run(&shell.lines, &context)?,
            Dialect::Internal => shell::run_internal(&shell.lines, &context)?,
        };
        let code = match finished.transcript.status {
            _ if context.tree.is_cancelled() => TestCode::Timeout,
            _ if finished.is_unresolved => TestCode::Unresolved,
            0 => TestCode::Pass,
            _ => TestCode::Fail,
        };
        finished.transcript.timeout = (code == TestCode::Timeout).then_some(timeout);
        let mut result = TestResult::new(code, finished.transcript);
        if let Some(gpu) = gpu {
            gpu.finish(&mut result);
        }
        let failed = finished
            .failed_line
            .filter(|_| matches!(result.code, TestCode::Fail | TestCode::Timeout));
        Ok((result, failed))
    }
}

fn unresolved(message: String) -> Outcome {
    (TestResult::new(TestCode::Unresolved, message), None)
}
