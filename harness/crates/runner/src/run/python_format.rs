//! Formats written in Python. Their own code runs in a Python process, and the scripts that it gives
//! to lit's shell run in rlit's.

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::time::Instant;

use results::{TestCode, TestResult, Unmet};
use suite::config::{
    FormatEnding, FormatJob, HandedScript, Marks, Preview, PythonTest, ScriptAnswer,
    find_python_tests,
};
use suite::discovery::{Kind, Test};
use suite::features::Condition;
use suite::plan::{Commands, TestPlan};
use suite::script::{Script, TestPaths, located};
use suite::shell::Dialect;
use system::os::Environment;
use system::text;

use super::updater::{Attempt, TRIAL_OUTPUT_LIMIT, Trial};
use super::{Executor, shell_test, warm_policy};
use crate::shell::{Drafts, FailedLine};
use crate::warm::Starter;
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
    let format = FormatTest::new(executor, test, plan, python, marks, added, worker);
    let started = Instant::now();
    // A rerun goes through the format's code again, since that may prepare what the commands need.
    let (result, scripts) =
        warm_policy::judge(executor, worker, test, &test.paths(), false, |it| format.run(it, None));
    let has_run =
        ![TestCode::Unsupported, TestCode::Excluded, TestCode::Unresolved].contains(&result.code);
    let has_own_shell = scripts.own_shell.is_some() || (has_run && !scripts.is_any_offered);
    if has_own_shell && executor.settings.no_execute.is_none() {
        executor.own_shells.count(test, scripts.own_shell, started.elapsed());
    }
    let Some(RanScript { plan, result: own, failed }) = scripts.last else { return result };
    let Commands::Shell(shell) = &plan.commands else { return result };
    if result.code != TestCode::Fail || own.code != TestCode::Fail {
        return result;
    }
    let run_again = |starter: &Starter<'_>, trial: Option<&Trial>| {
        let (result, scripts) = format.run(starter, trial);
        (result, scripts.last.and_then(|last| last.failed))
    };
    let failure = Attempt::new(result, failed);
    shell_test::update(executor, test, &plan, shell, worker, failure, &run_again)
}

/// What `run` would hand over for a test that is given no devices.
pub fn rehearse(
    executor: &Executor,
    plan: &TestPlan<'_>,
    python: &PythonTest,
    marks: Marks,
) -> Preview {
    python.rehearse(job(executor, plan, marks, Environment::new()))
}

fn job(executor: &Executor, plan: &TestPlan<'_>, marks: Marks, added: Environment) -> FormatJob {
    let mut variables = executor.temp_variables.clone();
    variables.extend(added);
    FormatJob { marks, timeout: plan.timeout, variables, ..FormatJob::default() }
}

struct FormatTest<'a> {
    executor: &'a Executor,
    test: &'a Test,
    python: &'a PythonTest,
    job: FormatJob,
    worker: &'a Worker,
    /// Those of the scripts that have run, whose `%t` the format may have moved.
    used_paths: RefCell<Vec<TestPaths>>,
}

/// What became of the scripts in one run of a format's code.
#[derive(Default)]
struct Scripts {
    is_any_offered: bool,
    /// Why the format kept one for lit's shell.
    own_shell: Option<String>,
    /// One has failed after a warm start.
    has_failed_warm: bool,
    last: Option<RanScript>,
}

struct RanScript {
    plan: TestPlan<'static>,
    result: TestResult,
    failed: Option<FailedLine>,
}

impl<'a> FormatTest<'a> {
    fn new(
        executor: &'a Executor,
        test: &'a Test,
        plan: &TestPlan<'_>,
        python: &'a PythonTest,
        marks: Marks,
        added: Environment,
        worker: &'a Worker,
    ) -> Self {
        let job = job(executor, plan, marks, added);
        Self { executor, test, python, job, worker, used_paths: RefCell::default() }
    }

    fn run(&self, starter: &Starter<'_>, trial: Option<&Trial>) -> (TestResult, Scripts) {
        let (result, scripts) = self.run_once(starter, trial);
        // The format has excused a failure, so nothing would find out whether a warm start caused it.
        if scripts.has_failed_warm
            && !result.code.is_failure()
            && result.code != TestCode::FlakyPass
        {
            return self.run_once(&Starter::new(None, &self.test.config), trial);
        }
        (result, scripts)
    }

    fn run_once(&self, starter: &Starter<'_>, trial: Option<&Trial>) -> (TestResult, Scripts) {
        self.used_paths.take().iter().for_each(warm_policy::remove_temporary_files);
        let mut scripts = Scripts::default();
        let source_root = trial.and_then(|trial| trial.source_root.as_ref()).map(text::from_os);
        let job = FormatJob { source_root, ..self.job.clone() };
        let ending =
            self.run_code(&job, &mut |script| self.take(script, starter, trial, &mut scripts));
        let last = scripts.last.as_ref().map(|last| &last.result);
        let mut result = match (ending, last) {
            (Ok(FormatEnding { result: Some(result), own_shell }), _) => {
                scripts.own_shell = own_shell;
                with_lines(result, self.test)
            }
            (_, Some(last)) if [TestCode::Unresolved, TestCode::Timeout].contains(&last.code) => {
                last.clone()
            }
            (ending, _) => self.result_of(ending),
        };
        // The steps say more than their text, unless the format has changed that.
        if let Some(last) = last.filter(|last| last.output.to_string() == result.output.to_string())
        {
            result.output = last.output.clone();
        }
        (result, scripts)
    }

    fn run_code(
        &self,
        job: &FormatJob,
        shell: &mut dyn FnMut(HandedScript) -> ScriptAnswer,
    ) -> io::Result<FormatEnding> {
        let restart_clock = || {
            let timeout = self.job.timeout;
            let limit = if timeout > 0 { timeout.saturating_add(GRACE_SECONDS) } else { 0 };
            self.worker.set_time_limit(limit);
        };
        restart_clock();
        self.python.run(&self.worker.tree, job, &mut |script| {
            let answer = shell(script);
            restart_clock();
            answer
        })
    }

    fn result_of(&self, ending: io::Result<FormatEnding>) -> TestResult {
        let unresolved = |cause: &str| {
            TestResult::new(TestCode::Unresolved, located(&self.test.file(), None, cause))
        };
        match ending {
            Ok(FormatEnding { result: Some(result), .. }) => result,
            _ if self.worker.tree.is_cancelled() => {
                let message = format!("Reached timeout of {} seconds", self.job.timeout);
                TestResult::new(TestCode::Timeout, message)
            }
            Ok(_) => unresolved("the test format gave no result"),
            Err(error) => unresolved(&text::cause(&error)),
        }
    }

    /// Runs a script that the format has handed over.
    fn take(
        &self,
        script: HandedScript,
        starter: &Starter<'_>,
        trial: Option<&Trial>,
        scripts: &mut Scripts,
    ) -> ScriptAnswer {
        let Self { executor, test, worker, .. } = *self;
        scripts.is_any_offered = true;
        let has_defect = !script.defects.is_empty();
        let mut plan = TestPlan::handed_over(test, script, &executor.settings);
        if let (Some(_), Commands::Shell(shell)) = (trial, &mut plan.commands) {
            shell.output_limit = TRIAL_OUTPUT_LIMIT;
        }
        let Commands::Shell(shell) = &plan.commands else { return ScriptAnswer::Declined };
        let is_malformed = shell.dialect == Dialect::Internal
            && shell.lines.iter().any(|line| line.syntax.is_err());
        // lit raises an exception for these, which the format may catch.
        if has_defect || is_malformed {
            return ScriptAnswer::Declined;
        }
        self.used_paths.borrow_mut().push(shell.script.paths.clone());
        let cold = Starter::new(None, &test.config);
        let starter = if plan.expects_failure { &cold } else { starter };
        let no_drafts = Drafts::default();
        let drafts = trial.map_or(&no_drafts, |trial| &trial.drafts);
        let (result, failed) =
            shell_test::run_once(executor, test, &plan, shell, starter, drafts, worker);
        if let Some(recorder) = executor.recorder.as_ref().filter(|_| result.code == TestCode::Pass)
        {
            recorder.note_passed_script(test, &plan, worker);
        }
        scripts.has_failed_warm |= result.code == TestCode::Fail && starter.has_started_warm();
        // No format may turn the trouble of a built-in tool into a pass.
        let transcript = result.output.transcript().filter(|_| result.code != TestCode::Unresolved);
        let answer = transcript.map_or(ScriptAnswer::Stop, |transcript| {
            let (stdout, stderr) = transcript.sections();
            let timeout = transcript.timeout;
            // The time may have run out just as the last command ended.
            let is_late = timeout.is_some() && transcript.status == 0;
            let status = if is_late { system::os::KILLED.into() } else { transcript.status };
            ScriptAnswer::Ran { stdout, stderr, status, timeout }
        });
        scripts.last = Some(RanScript { plan, result, failed });
        answer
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
    let find = || {
        if let Kind::Python(python) = &test.kind {
            return Ok(python.clone());
        }
        let config = test.config.python.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let found = find_python_tests(config, &test.path, &test.source_path());
        io::Result::Ok(found.map_err(io::Error::other)?.pop().ok_or(io::ErrorKind::NotFound)?.test)
    };
    let python = match find() {
        Ok(python) => python,
        Err(error) => return TestResult::new(TestCode::Unresolved, error.to_string()),
    };
    let marks = test.marks(&executor.settings.command_line.overrides);
    let devices = cuda::device_variables(&plan.environment);
    let format = FormatTest::new(executor, test, plan, &python, marks, devices, worker);
    let job = FormatJob {
        source_root: Some(text::from_os(source_root)),
        writable: [executor.scratch.path(), test.paths().output_folder()].map(text::from_os).into(),
        ..format.job.clone()
    };
    format.result_of(format.run_code(&job, &mut |_| ScriptAnswer::Declined))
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
