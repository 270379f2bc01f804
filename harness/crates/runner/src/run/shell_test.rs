//! The ShTest format: runs a test's commands, again where that is called for, and gives the verdict.

use std::path::Path;

use results::{TestCode, TestResult};
use suite::discovery::Test;
use suite::plan::{Additions, Commands, ShellPlan, TestPlan};
use suite::script::{Script, TestPaths, located};
use suite::shell::Dialect;
use system::text;

use super::updater::{Attempt, FailedTest, TRIAL_OUTPUT_LIMIT, Trial, Updater};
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
    let (paths, output_limit) = (&shell.script.paths, executor.settings.output_limit);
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
        let Script { directives, .. } = &shell.script;
        // A repeated test has a clean start.
        if self.test.copy.is_some() {
            warm_policy::remove_temporary_files(self.paths);
        }
        let run = |starter: &Starter<'_>| {
            let (mut result, failed) = self.attempt(
                plan,
                shell,
                starter,
                &Drafts::default(),
                shell.retries.saturating_add(1),
            );
            if let Some(failed) =
                failed.as_ref().filter(|_| executor.options.finds_causes && !is_xfail)
            {
                cause::attach(
                    &mut result.output,
                    failed,
                    directives,
                    &executor.environment(plan),
                    self.worker.tree.cancel_flag(),
                );
            }
            (result, failed)
        };
        let (result, evidence) =
            warm_policy::judge(executor, self.worker, self.test, self.paths, is_xfail, run);
        if is_xfail || result.code != TestCode::Fail {
            return result;
        }
        match &executor.options.updater {
            Some(updater) => self.update(&**updater, plan, shell, Attempt::new(result, evidence)),
            None => result,
        }
    }

    fn update(
        &self,
        updater: &dyn Updater,
        plan: &TestPlan<'_>,
        shell: &ShellPlan,
        failure: Attempt,
    ) -> TestResult {
        let Self { executor, test, worker, .. } = *self;
        let rerun = |trial: Option<&Trial>| {
            warm_policy::remove_temporary_files(self.paths);
            let pool = trial.and(executor.warm_pool.as_ref());
            let moved = trial.and_then(|trial| Some(test.relocated(trial.source_root.clone()?)));
            let output_limit = trial.map_or(self.output_limit, |_| TRIAL_OUTPUT_LIMIT);
            let (result, failed) =
                ShellTest { test: moved.as_ref().unwrap_or(test), output_limit, ..*self }
                    .run_again(
                        &Starter::new(pool, &test.config),
                        trial.map_or(&Drafts::default(), |trial| &trial.drafts),
                    );
            Attempt::new(result, failed)
        };
        let run_updaters = |source_root: &Path| {
            warm_policy::remove_temporary_files(self.paths);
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
