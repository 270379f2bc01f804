//! The ShTest format: runs a test's commands, again where that is called for, and gives the verdict.

use results::{TestCode, TestResult};
use suite::discovery::Test;
use suite::plan::{Additions, Commands, ShellPlan, TestPlan};
use suite::script::{Script, TestPaths, located};
use suite::shell::Dialect;
use system::text;

use super::updater::{Attempt, FailedTest};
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
    let paths = &shell.script.paths;
    ShellTest { executor, test, additions, gpus, worker, paths }.execute(plan, shell)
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
        let Some(update) = executor.options.updater else { return result };
        if executor.settings.command_line.update_tests
            && let Some(updated) =
                python_format::run_updaters(executor, self.test, plan, self.worker)
        {
            return updated;
        }
        let rerun = |drafts: &Drafts| {
            let pool = executor.warm_pool.as_ref().filter(|_| !drafts.0.is_empty());
            warm_policy::remove_temporary_files(self.paths);
            let (result, failed) = self.run_again(&Starter::new(pool, &self.test.config), drafts);
            Attempt::new(result, failed)
        };
        let failed = FailedTest {
            test: self.test,
            plan: shell,
            settings: &executor.settings,
            scratch: &executor.scratch,
            cancel: self.worker.tree.cancel_flag(),
            rerun: &rerun,
        };
        update(&failed, Attempt::new(result, evidence))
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
            output_limit: executor.settings.output_limit,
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
        let failed = finished.failed_line.filter(|_| result.code == TestCode::Fail);
        Ok((result, failed))
    }
}

fn unresolved(message: String) -> Outcome {
    (TestResult::new(TestCode::Unresolved, message), None)
}
