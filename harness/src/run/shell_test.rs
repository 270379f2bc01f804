//! The ShTest format: from a test file to its verdict.

use std::cell::Cell;
use std::path::Path;

use super::conditions::{holding, unsupported};
use super::update::{Outcome, Updater};
use super::worker::Worker;
use super::{Executor, Updating, cause, custom, warm_policy};
use crate::config::ShellFormat;
use crate::discovery::Test;
use crate::events::{Code, Repair, TestResult};
use crate::os::Environment;
use crate::script::{self, Directives, Expansion, RunLine, TestPaths};
use crate::shell::{self, Drafts, FailedLine, Finished};
use crate::text;
use crate::variants::{self, Survey};
use crate::warm::Starter;

pub fn run(executor: &Executor, test: &Test, format: &ShellFormat, worker: &Worker) -> TestResult {
    if test.config.unsupported {
        return TestResult::new(Code::Unsupported, "Test is unsupported");
    }
    let paths =
        variants::paths_of(test, format.external || executor.settings.is_set("use_normalized_slashes"));
    let shell_test = ShellTest { executor, test, format, worker, paths: &paths };
    shell_test.judge().unwrap_or_else(|message| TestResult::new(Code::Unresolved, message))
}

struct ShellTest<'a> {
    executor: &'a Executor,
    test: &'a Test,
    format: &'a ShellFormat,
    worker: &'a Worker,
    paths: &'a TestPaths,
}

/// A test that is ready to run.
struct Script {
    lines: Vec<RunLine>,
    environment: Environment,
    stands_in: bool,
}

impl ShellTest<'_> {
    fn error(&self, line: Option<usize>, message: &str) -> String {
        let line = line.map_or_else(String::new, |line| format!(":{line}"));
        format!("{}{line}: error: {message}", self.paths.source.display())
    }

    /// An error leaves the test UNRESOLVED.
    fn judge(&self) -> Result<TestResult, String> {
        let config = &*self.test.config;
        let (directives, contents) = self.read()?;
        let marks = self.executor.marks(self.test);
        let is_xfail = || {
            let holding = holding(&directives.xfails, &config.features, true)
                .map_err(|cause| self.error(None, &cause))?;
            Ok::<_, String>(!marks.xfail_not && (marks.xfail || !holding.is_empty()))
        };
        if marks.exclude_xfail && is_xfail()? {
            return Ok(TestResult::new(Code::Excluded, "excluding XFAIL tests"));
        }
        if let Some(unsupported) =
            unsupported(&directives, config, marks).map_err(|cause| self.error(None, &cause))?
        {
            return Ok(unsupported);
        }
        let is_xfail = is_xfail()?;
        let mut result = match self.executor.settings.no_execute {
            true => TestResult::new(Code::Pass, ""),
            false => self.execute(&directives, &contents, is_xfail)?,
        };
        if is_xfail {
            result.code = result.code.expecting_failure();
        }
        Ok(result)
    }

    fn execute(
        &self,
        directives: &Directives,
        contents: &[u8],
        is_xfail: bool,
    ) -> Result<TestResult, String> {
        let (executor, config) = (self.executor, &*self.test.config);
        let script = self.prepare(directives, contents)?;
        let retries = directives.retries.or(config.retries).or(executor.settings.max_retries).unwrap_or(0);
        // A repeated test gets one attempt, from a clean start.
        let retries = if self.test.copy.is_some() { 0 } else { retries };
        if self.test.copy.is_some() {
            warm_policy::remove_temporary_files(self.paths);
        }
        let evidence = Cell::new(None);
        let mut result = warm_policy::judge(executor, self.test, self.paths, is_xfail, |starter| {
            let (result, failed) =
                self.attempt(&script, starter, &Drafts::default(), retries.saturating_add(1));
            evidence.set(failed);
            result
        });
        if is_xfail || result.code != Code::Fail {
            return Ok(result);
        }
        let failed = evidence.take();
        if let Some(failed) = failed.as_ref().filter(|_| executor.options.finds_causes) {
            result.extras_mut().cause = Some(cause::find(failed, directives, self.worker.tree.cancel_flag()));
        }
        let Some(updating) = executor.options.updating else { return Ok(result) };
        if updating == Updating::Write
            && let Some(updated) = custom::run_updaters(executor, self.test, self.worker)
        {
            return Ok(updated);
        }
        let (repair, updated) =
            self.update(failed, contents, updating).unwrap_or_else(|why| (Repair::Refused(why), None));
        let mut result = updated.unwrap_or(result);
        result.extras_mut().repair = Some(repair);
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
        if test.triple.is_some() && test.config.triples.len().max(executor.settings.triples.len()) > 1 {
            return Err("an edit for one triple may be wrong for the others; give one --triple".to_owned());
        }
        let run = |drafts: &Drafts| {
            let script = self.read().and_then(|(directives, contents)| self.prepare(&directives, &contents));
            // The run that gives the verdict starts its tools cold.
            let starter =
                Starter::new(executor.warm_pool.as_ref().filter(|_| !drafts.0.is_empty()), &test.config);
            warm_policy::remove_temporary_files(self.paths);
            script.map_or_else(unresolved, |script| self.attempt(&script, &starter, drafts, 1))
        };
        let scratch = executor.scratch.job_folder().map_err(|error| text::cause(&error))?;
        let local_folders = [&*test.suite.source_root, &test.suite.exec_root, executor.scratch.path()];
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

    fn read(&self) -> Result<(Directives, Vec<u8>), String> {
        let contents =
            std::fs::read(&self.paths.source).map_err(|error| self.error(None, &text::cause(&error)))?;
        let directives = script::parse(&contents, self.format.preamble.is_empty());
        Ok((directives.map_err(|error| self.error(error.line, &error.message))?, contents))
    }

    fn prepare(&self, directives: &Directives, contents: &[u8]) -> Result<Script, String> {
        let (executor, config) = (self.executor, &*self.test.config);
        if let Some(defect) = &config.defect {
            return Err(defect.clone());
        }
        let expansion = Expansion::new(config, self.format, self.paths);
        let mut lines =
            expansion.run_lines(directives).map_err(|error| self.error(error.line, &error.message))?;
        if let Some(triple) = &self.test.triple {
            Survey::of(&lines, self.paths, contents).retarget(&mut lines, triple);
        }
        if executor.run_wide.per_test_coverage {
            add_coverage(&mut lines, &self.test.path);
        }
        let output_folder = self.paths.temp_base.parent().unwrap_or(&self.paths.folder);
        if !output_folder.is_dir() {
            let cannot = |error| {
                self.error(
                    None,
                    &format!("cannot create {}: {}", output_folder.display(), text::cause(&error)),
                )
            };
            std::fs::create_dir_all(output_folder).map_err(cannot)?;
        }
        let stands_in = !executor.options.external_tools
            && !config.external_tools
            && !tests_the_utilities(self.test, &self.paths.source);
        let mut environment = executor.environment(self.test);
        environment.insert("LIT_CURRENT_TESTCASE".to_owned(), self.test.name());
        if stands_in {
            executor.supply_utilities(&mut environment);
        }
        Ok(Script { lines, environment, stands_in })
    }

    fn attempt(&self, script: &Script, starter: &Starter<'_>, drafts: &Drafts, max_attempts: u32) -> Outcome {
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
            let finished = match finished {
                Ok(finished) => finished,
                Err(fault) => return unresolved(self.error(fault.line, &fault.message)),
            };
            let code = match finished.status {
                _ if context.tree.is_cancelled() => Code::Timeout,
                _ if finished.is_unresolved => Code::Unresolved,
                0 if attempts > 1 => Code::FlakyPass,
                0 => Code::Pass,
                _ if attempts < max_attempts => continue,
                _ => Code::Fail,
            };
            let output = output(&finished, (code == Code::Timeout).then_some(timeout));
            let failed = finished.failed_line.filter(|_| code == Code::Fail);
            return (TestResult { attempts, max_attempts, ..TestResult::new(code, output) }, failed);
        }
    }
}

fn unresolved(message: String) -> Outcome {
    (TestResult::new(Code::Unresolved, message), None)
}

/// LLVM's own tests of these programs must run the programs.
pub(super) fn tests_the_utilities(test: &Test, source: &Path) -> bool {
    const FOLDERS: [&str; 4] = ["FileCheck", "tools/not", "tools/count", "tools/split-file"];
    let is_llvms = |folder: &Path| {
        folder.ends_with("utils/lit/tests")
            || FOLDERS
                .iter()
                .any(|name| folder.ends_with(name) && folder.ends_with(Path::new("llvm/test").join(name)))
    };
    test.suite.name() == "lit"
        || (test.suite.name() == "LLVM" && FOLDERS.iter().any(|name| Path::new(&test.path).starts_with(name)))
        || source.ancestors().any(is_llvms)
}

pub(super) fn add_coverage(lines: &mut [RunLine], path: &str) {
    for (index, line) in lines.iter_mut().enumerate().filter(|(_, line)| !line.command.is_empty()) {
        let profile = format!("LLVM_PROFILE_FILE={}-%p-%m{index}.profraw", path.replace('/', "_"));
        line.command = format!("export {}; {}", text::shell_word(&profile), line.command);
    }
}

fn output(finished: &Finished, timed_out_after: Option<u64>) -> String {
    let mut output = format!("Exit Code: {}\n", finished.status);
    output.extend(timed_out_after.map(|seconds| format!("Timeout: Reached timeout of {seconds} seconds\n")));
    output.push('\n');
    for (stream, printed) in [("stdout", &finished.stdout), ("stderr", &finished.stderr)] {
        if !printed.is_empty() {
            output.extend(["Command Output (", stream, "):\n--\n", printed, "\n--\n"]);
        }
    }
    output
}
