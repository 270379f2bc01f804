//! The ShTest format: runs a test's commands, again where that is called for, and gives the verdict.

use std::cell::Cell;

use suite::config::ShellFormat;
use suite::discovery::Test;
use suite::script::{RunLine, TestPaths};
use system::os::Environment;
use system::text;

use super::shell_source::{Admission, Parsed, ShellSource};
use super::update::{Outcome, Updater};
use super::worker::Worker;
use super::{Executor, Updating, cause, custom, warm_policy};
use crate::events::{Code, Repair, TestResult};
use crate::shell::{self, Drafts, FailedLine};
use crate::warm::Starter;

pub fn run(executor: &Executor, test: &Test, format: &ShellFormat, worker: &Worker) -> TestResult {
    let source = &ShellSource::new(executor, test, format);
    let shell_test = ShellTest { executor, test, format, worker, source, paths: &source.paths };
    shell_test.judge().unwrap_or_else(|message| TestResult::new(Code::Unresolved, message))
}

struct ShellTest<'a> {
    executor: &'a Executor,
    test: &'a Test,
    format: &'a ShellFormat,
    worker: &'a Worker,
    source: &'a ShellSource<'a>,
    paths: &'a TestPaths,
}

/// A test that is ready to run.
struct Script {
    lines: Vec<RunLine>,
    environment: Environment,
    stands_in: bool,
}

impl ShellTest<'_> {
    /// An error leaves the test UNRESOLVED.
    fn judge(&self) -> Result<TestResult, String> {
        let (parsed, is_xfail) = match self.source.admit()? {
            Admission::Runs { parsed, is_xfail } => (parsed, is_xfail),
            Admission::LeftOut(result) => return Ok(result),
        };
        let mut result = match self.executor.settings.no_execute {
            true => TestResult::new(Code::Pass, ""),
            false => self.execute(&parsed, is_xfail)?,
        };
        if is_xfail {
            result.code = result.code.expecting_failure();
        }
        Ok(result)
    }

    fn execute(&self, parsed: &Parsed, is_xfail: bool) -> Result<TestResult, String> {
        let (executor, config, Parsed { directives, contents }) =
            (self.executor, &*self.test.config, parsed);
        let script = self.prepare(parsed)?;
        let retries =
            directives.retries.or(config.retries).or(executor.settings.max_retries).unwrap_or(0);
        // A repeated test gets one attempt, from a clean start.
        let retries = if self.test.copy.is_some() { 0 } else { retries };
        if self.test.copy.is_some() {
            warm_policy::remove_temporary_files(self.paths);
        }
        let evidence = Cell::new(None);
        let result = warm_policy::judge(executor, self.test, self.paths, is_xfail, |starter| {
            let (mut result, failed) =
                self.attempt(&script, starter, &Drafts::default(), retries.saturating_add(1));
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
            evidence.set(failed);
            result
        });
        if is_xfail || result.code != Code::Fail {
            return Ok(result);
        }
        let failed = evidence.take();
        let Some(updating) = executor.options.updating else { return Ok(result) };
        if updating == Updating::Write
            && let Some(updated) = custom::run_updaters(executor, self.test, self.worker)
        {
            return Ok(updated);
        }
        let (repair, updated) = self
            .update(failed, contents, updating)
            .unwrap_or_else(|why| (Repair::Refused(why), None));
        let mut result = updated.unwrap_or(result);
        result.repair = Some(Box::new(repair));
        Ok(result)
    }

    fn update(
        &self,
        failed: Option<FailedLine>,
        contents: &[u8],
        updating: Updating,
    ) -> Result<(Repair, Option<TestResult>), String> {
        let (executor, test) = (self.executor, self.test);
        let failed = failed.ok_or("CHECK lines are updated only under the internal shell")?;
        if test.triple.is_some()
            && test.config.triples.len().max(executor.settings.triples.len()) > 1
        {
            return Err(
                "an edit for one triple may be wrong for the others; give one --triple".to_owned()
            );
        }
        let run = |drafts: &Drafts| {
            let script = self.source.read().and_then(|parsed| self.prepare(&parsed));
            // The run that gives the verdict starts its tools cold.
            let starter = Starter::new(
                executor.warm_pool.as_ref().filter(|_| !drafts.0.is_empty()),
                &test.config,
            );
            warm_policy::remove_temporary_files(self.paths);
            script.map_or_else(unresolved, |script| self.attempt(&script, &starter, drafts, 1))
        };
        let scratch = executor.scratch.job_folder().map_err(|error| text::cause(&error))?;
        let local_folders =
            [&*test.suite.source_root, &test.suite.exec_root, executor.scratch.path()];
        let updater = Updater {
            paths: self.paths,
            contents,
            local_folders: &local_folders,
            scratch: scratch.path(),
            cancel: self.worker.tree.cancel_flag(),
            run: &run,
        };
        updater.update(failed, updating)
    }

    fn prepare(&self, parsed: &Parsed) -> Result<Script, String> {
        let (executor, lines) = (self.executor, self.source.run_lines(parsed)?);
        let output_folder = self.paths.temp_base.parent().unwrap_or(&self.paths.folder);
        if !output_folder.is_dir() {
            let cannot = |error| {
                self.source.error(
                    None,
                    &format!("cannot create {}: {}", output_folder.display(), text::cause(&error)),
                )
            };
            std::fs::create_dir_all(output_folder).map_err(cannot)?;
        }
        let stands_in = self.source.stands_in();
        let mut environment = executor.environment(self.test);
        environment.insert("LIT_CURRENT_TESTCASE".to_owned(), self.test.name());
        if stands_in {
            executor.supply_utilities(&mut environment);
        }
        Ok(Script { lines, environment, stands_in })
    }

    fn attempt(
        &self,
        script: &Script,
        starter: &Starter<'_>,
        drafts: &Drafts,
        max_attempts: u32,
    ) -> Outcome {
        let (executor, timeout) = (self.executor, self.executor.timeout(self.test));
        let context = shell::Context {
            tree: &self.worker.tree,
            starter,
            paths: self.paths,
            environment: &script.environment,
            pipefail: self.test.config.pipefail,
            stands_in: script.stands_in,
            output_limit: executor.output_limit,
            has_timeout: timeout > 0,
            keeps_evidence: executor.options.finds_causes || executor.options.updating.is_some(),
            drafts,
        };
        let mut attempts = 0;
        loop {
            attempts += 1;
            self.worker.set_time_limit(timeout);
            let finished = match self.format.external {
                true => executor.external_shell.run(&script.lines, &context),
                false => shell::run_internal(&script.lines, &context),
            };
            let mut finished = match finished {
                Ok(finished) => finished,
                Err(fault) => return unresolved(self.source.error(fault.line, &fault.message)),
            };
            let code = match finished.transcript.status {
                _ if context.tree.is_cancelled() => Code::Timeout,
                _ if finished.is_unresolved => Code::Unresolved,
                0 if attempts > 1 => Code::FlakyPass,
                0 => Code::Pass,
                _ if attempts < max_attempts => continue,
                _ => Code::Fail,
            };
            finished.transcript.timeout = (code == Code::Timeout).then_some(timeout);
            let failed = finished.failed_line.filter(|_| code == Code::Fail);
            return (
                TestResult { attempts, max_attempts, ..TestResult::new(code, finished.transcript) },
                failed,
            );
        }
    }
}

fn unresolved(message: String) -> Outcome {
    (TestResult::new(Code::Unresolved, message), None)
}
