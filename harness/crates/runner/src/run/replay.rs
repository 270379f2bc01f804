//! Runs a failed test again up to the command that is to blame, for a debugger or a reducer.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use results::{TestCode, TestResult};
use suite::discovery::{Kind, Test};
use suite::plan::{Additions, Commands, ShellPlan, TestPlan};
use suite::script::RunLine;
use suite::shell::{self, Dialect, Redirect, RedirectOperator, Word};
use system::{os, paths, text};

use super::{Executor, Run, RunOptions, shell_test, warm_policy};
use crate::events::Record;
use crate::shell::{FailedLine, Invocation, Position, feeder};
use crate::worker::Worker;

/// How often the time limit and interrupts are looked at.
const POLL: Duration = Duration::from_millis(10);

/// A test that has run up to one of its commands. The files are as that command found them.
#[derive(Debug)]
pub struct Stopped {
    pub invocation: Invocation,
    pub program: PathBuf,
    /// Holds the command's standard input, which may be empty.
    pub input: PathBuf,
    /// Of its RUN line.
    pub line: Option<usize>,
}

/// Why a failure does not lead to a command.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("it is {0}, so none of its commands is to blame")]
    NoFailedCommand(String),
    #[error("its format is Python code, which starts its programs itself")]
    PythonFormat,
    #[error("it cannot run by itself: {0}")]
    NotRun(String),
    #[error("its RUN lines need the system's shell; --print-script gives them as a script")]
    NeedsExternalShell,
    #[error("it did not fail at the same RUN line when it ran again")]
    FailedOtherwise,
    #[error("the command that failed is no program, and reads the output of none")]
    NoProgram,
    #[error("interrupted")]
    Interrupted,
    #[error("{}", text::cause(.0))]
    Io(#[from] io::Error),
}

impl Run<'_> {
    /// Behind a failed FileCheck, `diff` or the like, it stops at the program that fed it.
    pub fn replay(&self, Record { test, result }: &Record) -> Result<Stopped, ReplayError> {
        if !matches!(result.code, TestCode::Fail | TestCode::Timeout) {
            return Err(ReplayError::NoFailedCommand(result.code.name().to_owned()));
        }
        let options = RunOptions { cold: true, finds_causes: true, ..self.options.clone() };
        let (scratch, diagnostics) = (Arc::clone(self.scratch), Arc::clone(self.diagnostics));
        let executor = &Executor::new(options, self.settings.clone(), scratch, diagnostics)?;
        let replay = Replay { executor, test, pipe: self.scratch.unpack("replay/input", b"")? };
        match replay.plan()? {
            TestPlan { commands: Commands::Shell(_), .. } => replay.shell_test(result),
            TestPlan { commands: Commands::Python { .. }, .. } => Err(ReplayError::PythonFormat),
            ref plan @ TestPlan { commands: Commands::GoogleTest { ref args, .. }, .. } => {
                replay.googletest(plan, args.clone())
            }
        }
    }
}

struct Replay<'a> {
    executor: &'a Executor,
    test: &'a Test,
    /// The file that takes the place of the pipe into the command.
    pipe: PathBuf,
}

impl Replay<'_> {
    fn plan(&self) -> Result<TestPlan<'_>, ReplayError> {
        TestPlan::new(self.test, &self.executor.settings, &Additions::default())
            .map_err(|why| ReplayError::NotRun(TestResult::from(why).text()))
    }

    /// One run tells which command is to blame, and another stops short of it.
    fn shell_test(&self, first: &TestResult) -> Result<Stopped, ReplayError> {
        let failing_line = first.output.failing_step().and_then(|step| step.line);
        let mut lines = Vec::new();
        let (_, failed) =
            self.run(failing_line, |all| lines.extend(all.iter().map(|it| it.line)))?;
        let failed = failed.filter(|failed| failed.line == failing_line);
        let FailedLine { commands, invocations, .. } =
            failed.ok_or(ReplayError::FailedOtherwise)?;
        let culprit = commands.iter().min_by_key(|command| command.mismatch.is_some());
        let invocation = culprit.and_then(|it| feeder(&invocations[..=it.invocation?]));
        let invocation = invocation.ok_or(ReplayError::NoProgram)?.clone();
        let program = invocation.program.clone().ok_or(ReplayError::NoProgram)?;

        let position = invocation.position;
        let (result, _) =
            self.run(failing_line, |lines| stop_before(lines, position, &self.pipe))?;
        if result.output.transcript().is_none_or(|ran| ran.steps.len() != position.line + 1) {
            return Err(ReplayError::FailedOtherwise);
        }
        let input = invocation.input_file().unwrap_or_else(|| self.pipe.clone());
        Ok(Stopped { invocation, program, input, line: lines[position.line] })
    }

    /// Runs the test up to its RUN line at `last_line`, as `edit` leaves the lines.
    fn run(
        &self,
        last_line: Option<usize>,
        edit: impl FnOnce(&mut Vec<RunLine>),
    ) -> Result<(TestResult, Option<FailedLine>), ReplayError> {
        let mut plan = self.plan()?;
        if let Commands::Shell(shell) = &mut plan.commands {
            shell.lines.retain(|line| line.line <= last_line);
            use_internal_shell(shell)?;
            edit(&mut shell.lines);
        }
        let Commands::Shell(shell) = &plan.commands else { return Err(ReplayError::NoProgram) };
        warm_policy::remove_temporary_files(&shell.script.paths);
        let worker = Worker::new(0);
        worker.begin(0);
        let outcome = std::thread::scope(|scope| {
            let run = || shell_test::run_cold(self.executor, self.test, &plan, shell, &worker);
            let running = scope.spawn(run);
            while !running.is_finished() {
                worker.enforce(os::interrupt().is_some());
                std::thread::sleep(POLL);
            }
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        worker.end();
        if os::interrupt().is_some() { Err(ReplayError::Interrupted) } else { Ok(outcome) }
    }

    fn googletest(
        &self,
        plan: &TestPlan<'_>,
        mut args: Vec<String>,
    ) -> Result<Stopped, ReplayError> {
        let mut environment = self.executor.environment(plan);
        if let Kind::GoogleTest(program) = &self.test.kind
            && let Some((folder, case)) =
                self.test.folder_and_name().filter(|_| program.case.is_some())
        {
            let group = folder.strip_prefix(&program.prefix).unwrap_or(folder);
            args.push(format!("--gtest_filter={group}.{case}"));
            environment
                .retain(|name, _| !["GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"].contains(&&**name));
        }
        let program = paths::find_program(&args[0], &environment).ok_or(ReplayError::NoProgram)?;
        let invocation = Invocation {
            position: Position::default(),
            program: Some(program.clone()),
            args,
            environment,
            folder: std::env::current_dir()?,
            redirects: Vec::new(),
            status: 0,
        };
        Ok(Stopped { invocation, program, input: self.pipe.clone(), line: None })
    }
}

/// Only rlit's own shell tells which command failed. Most lines mean the same to both.
fn use_internal_shell(plan: &mut ShellPlan) -> Result<(), ReplayError> {
    if std::mem::take(&mut plan.dialect) == Dialect::Internal {
        return Ok(());
    }
    for RunLine { command, syntax, .. } in &mut plan.lines {
        *syntax = shell::parse(command, Dialect::Internal);
        let pipelines = syntax.as_ref().map_err(|_| ReplayError::NeedsExternalShell)?;
        let commands = || pipelines.iter().flat_map(|pipeline| &pipeline.commands);
        let is_expanded = |word: &Word| {
            let written = &command[word.span.clone()];
            !written.starts_with('\'') && written.contains(['$', '`'])
        };
        let is_grammar = |name: &str| {
            name.starts_with(['(', '{'])
                || name.contains('=')
                || ["if", "for", "while"].contains(&name)
        };
        if commands().any(|it| it.words.iter().any(is_expanded) || is_grammar(&it.words[0].text)) {
            return Err(ReplayError::NeedsExternalShell);
        }
    }
    Ok(())
}

/// Drops the command at `position` and all after it. What would be piped into it goes to `pipe`.
fn stop_before(lines: &mut Vec<RunLine>, position: Position, pipe: &Path) {
    lines.truncate(position.line + 1);
    let Some(Ok(pipelines)) = lines.last_mut().map(|line| &mut line.syntax) else { return };
    pipelines.truncate(position.pipeline + 1);
    let Some(pipeline) = pipelines.last_mut() else { return };
    pipeline.commands.truncate(position.command);
    let Some(writer) = pipeline.commands.last_mut() else { return drop(pipelines.pop()) };
    // It comes first, so that `2>&1` and the command's own redirects act as they do on a pipe.
    let target = Some(Word::plain(text::from_os(pipe)));
    writer
        .redirects
        .insert(0, Redirect { descriptor: None, operator: RedirectOperator::Write, target });
}
