//! Runs one command of a pipeline, as a process or as a built-in tool.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use system::capture::Capture;
use system::os::{self, Incident, Launch, Output, ProcessSettings};
use system::text;

use super::check_call::CheckCall;
use super::context::Context;
use super::error::Stop;
use super::in_process::{self, Input, Writer};
use super::invocation::Invocation;
use super::plan::{Action, CommandPlan};
use super::redirect::Sink;
use crate::tools::{BUILTIN_FLAG, Call, Tool, ToolStatus, Trouble, up_to_present_end};

/// A command with its streams.
pub struct Stage<'a> {
    pub plan: CommandPlan<'a>,
    pub folder: &'a Path,
    /// None is an empty input.
    pub stdin: Option<File>,
    pub stdout: Sink,
    pub stderr: Sink,
}

/// What a command did.
pub struct Executed {
    pub status: i32,
    pub stdout: Capture,
    pub stderr: Capture,
    pub incident: Option<Incident>,
    /// Why a built-in could not do its work, so that the status means nothing.
    pub breakdown: Option<String>,
    /// If the command is the built-in FileCheck, and evidence is kept.
    pub check: Option<CheckCall>,
    /// If it is a program or a tool, and evidence is kept.
    pub invocation: Option<Box<Invocation>>,
}

impl Executed {
    pub fn new(context: &Context<'_>) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| Capture::new(context.output_limit));
        Self {
            status: 0,
            stdout,
            stderr,
            incident: None,
            breakdown: None,
            check: None,
            invocation: None,
        }
    }

    /// Records that the built-in `name` could not do its work.
    pub fn break_down(&mut self, name: &str, trouble: &Trouble) {
        self.status = 2;
        self.breakdown = Some(format!("the built-in {name} could not do its work: {trouble}"));
    }
}

/// How a command ended, before `not` and `!` have their say.
enum Ending {
    Status(i32),
    /// With the cause, in lit's words.
    NotStarted(String),
    /// No prefix may turn this around.
    Trouble(Tool, Trouble),
}

impl Stage<'_> {
    pub fn run(self, context: &Context<'_>) -> Result<Executed, Stop> {
        let mut executed = Executed::new(context);
        let mut ending = match &self.plan.action {
            Action::Program(program) => {
                let stdin = self.stdin.as_ref();
                self.run_process(program, &self.plan.args, stdin, context, &mut executed)?
            }
            Action::Tool(tool, real) => {
                self.run_tool(*tool, real.as_deref(), context, &mut executed)?
            }
            Action::Answer { status, stdout, stderr } => {
                write_to(&self.stdout, stdout, &mut executed)?;
                write_to(&self.stderr, stderr, &mut executed)?;
                Ending::Status(*status)
            }
        };
        if let (true, Ending::Status(status)) = (context.keeps_evidence, &ending) {
            executed.invocation = Invocation::of(&self.plan, self.folder, *status).map(Box::new);
        }
        for not in self.plan.nots.iter().rev() {
            let (status, message) = match &ending {
                Ending::Status(status) => not.judge(*status),
                Ending::NotStarted(cause) => not.judge_abnormal(cause),
                Ending::Trouble(..) => break,
            };
            write_to(&self.stderr, &message, &mut executed)?;
            ending = Ending::Status(status);
        }
        match ending {
            Ending::Status(status) => executed.status = self.plan.negation.apply(status),
            Ending::NotStarted(cause) => return Err(Stop::Refused(cause)),
            Ending::Trouble(tool, trouble) => executed.break_down(tool.name(), &trouble),
        }
        Ok(executed)
    }

    /// Whether it can run to its end before anything reads its output.
    pub fn is_short_echo(&self) -> bool {
        // The least that any system's pipe holds.
        const PIPE_SIZE: usize = 4096;
        matches!(self.plan.action, Action::Tool(Tool::Echo, _))
            && self.plan.args.iter().map(|arg| arg.len() + 1).sum::<usize>() < PIPE_SIZE
            && !self.plan.args.iter().any(|arg| arg.starts_with("--"))
    }

    /// `real` is the program that the tool stands in for.
    fn run_tool(
        &self,
        tool: Tool,
        real: Option<&Path>,
        context: &Context<'_>,
        executed: &mut Executed,
    ) -> io::Result<Ending> {
        // A test that reads FileCheck's diagnostics expects those of its own FileCheck's version.
        let is_inspected =
            tool == Tool::FileCheck && real.is_some() && matches!(self.stderr, Sink::File(_));
        if is_inspected
            || self.plan.settings != ProcessSettings::default()
            || in_process::names_unfit_file(tool, &self.plan.args, self.folder)
            || !self.folder.is_dir()
        {
            return self.run_apart(tool, real, self.stdin.as_ref(), context, executed);
        }
        let is_over_limit = &Cell::new(false);
        let captures = &RefCell::new([&mut executed.stdout, &mut executed.stderr]);
        let mut input = Input::new(tool, self.stdin.as_ref(), is_over_limit);
        let status = tool.run(Call {
            args: &self.plan.args,
            folder: self.folder,
            environment: &self.plan.environment,
            stdin: &mut input,
            stdout: &mut Writer { sink: &self.stdout, captures, is_muted: is_over_limit },
            stderr: &mut Writer { sink: &self.stderr, captures, is_muted: is_over_limit },
            stderr_is_terminal: false,
            cancel: context.tree.cancel_flag(),
            may_decline: real.is_some(),
        });
        match (status, &self.stdin) {
            (ToolStatus::Cancelled, _) => Ok(Ending::Status(os::KILLED)),
            (_, Some(rest)) if is_over_limit.get() => {
                with_pipe_from(input.copy.chain(up_to_present_end(rest)), |stdin| {
                    self.run_apart(tool, real, Some(stdin), context, executed)
                })
            }
            (ToolStatus::Declined, stdin) => {
                self.run_apart(tool, real, stdin.as_ref(), context, executed)
            }
            (ToolStatus::Trouble(trouble), _) => Ok(Ending::Trouble(tool, trouble)),
            (ToolStatus::Exit(status), _) => {
                executed.check = (context.keeps_evidence && tool == Tool::FileCheck).then(|| {
                    CheckCall::new(
                        &self.plan.args,
                        &self.plan.environment,
                        self.folder,
                        input.copy,
                        status,
                    )
                });
                Ok(Ending::Status(status))
            }
        }
    }

    /// Runs the `real` program, or else the tool in a process of its own.
    fn run_apart(
        &self,
        tool: Tool,
        real: Option<&Path>,
        stdin: Option<&File>,
        context: &Context<'_>,
        executed: &mut Executed,
    ) -> io::Result<Ending> {
        if let Some(real) = real {
            return self.run_process(real, &self.plan.args, stdin, context, executed);
        }
        let rlit = std::env::current_exe()?;
        let start = [text::from_os(&rlit), BUILTIN_FLAG.to_owned(), tool.name().to_owned()];
        let args = [&start, &self.plan.args[1..]].concat();
        Ok(match self.run_process(&rlit, &args, stdin, context, executed)? {
            // No tool gives such a status; a crash does, and so does the loader.
            Ending::Status(status @ (..0 | 3..)) if !context.tree.is_cancelled() => {
                Ending::Trouble(tool, Trouble::Died(status))
            }
            Ending::NotStarted(cause) if self.folder.is_dir() => {
                Ending::Trouble(tool, io::Error::other(cause).into())
            }
            ending => ending,
        })
    }

    fn run_process(
        &self,
        program: &Path,
        args: &[String],
        stdin: Option<&File>,
        context: &Context<'_>,
        executed: &mut Executed,
    ) -> io::Result<Ending> {
        let mut captures = [Some(&mut executed.stdout), Some(&mut executed.stderr)];
        let mut outputs = Vec::new();
        let mut open = |sink: &Sink| {
            let capture = match sink {
                Sink::File(file) => return file.try_clone().map(Some),
                Sink::Stdout => captures[0].take(),
                Sink::Stderr => captures[1].take(),
            };
            let Some(sink) = capture else { return Ok(None) };
            let (pipe, writer) = os::pipe()?;
            outputs.push(Output { pipe, sink });
            Ok(Some(writer))
        };
        let stdout = open(&self.stdout)?.ok_or(io::ErrorKind::NotFound)?;
        // None if it shares standard output's capture, and so its pipe.
        let stderr = open(&self.stderr)?;
        let stdin = stdin.map_or_else(os::empty_input, File::try_clone)?;
        let launch = Launch {
            program,
            args,
            environment: &self.plan.environment,
            folder: self.folder,
            settings: &self.plan.settings,
            streams: [&stdin, &stdout, stderr.as_ref().unwrap_or(&stdout)],
        };
        let started = context.starter.spawn(&launch, context.tree);
        drop((stdin, stdout, stderr));
        match started {
            Ok(child) => {
                let ended = context.tree.supervise(child, outputs)?;
                executed.incident = ended.incident;
                Ok(Ending::Status(ended.status))
            }
            Err(error) if os::is_exhaustion(&error) => Err(error),
            Err(error) => {
                let culprit = if self.folder.is_dir() { program } else { self.folder };
                let cause = text::errno_message(&error, &text::from_os(culprit));
                let program = text::from_os(program);
                Ok(Ending::NotStarted(format!(
                    "Could not create process ({program}) due to {cause}"
                )))
            }
        }
    }
}

/// Gives `read` a pipe that another thread fills from `source`.
fn with_pipe_from<T>(
    mut source: impl Read + Send,
    read: impl FnOnce(&File) -> io::Result<T>,
) -> io::Result<T> {
    let (reader, mut writer) = os::pipe()?;
    std::thread::scope(|scope| {
        let feed = move || io::copy(&mut source, &mut writer);
        let feeder = std::thread::Builder::new().spawn_scoped(scope, feed)?;
        let result = read(&reader);
        drop(reader);
        match feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => result,
        }
    })
}

fn write_to(sink: &Sink, message: &str, executed: &mut Executed) -> io::Result<()> {
    let captures = &RefCell::new([&mut executed.stdout, &mut executed.stderr]);
    Writer { sink, captures, is_muted: &Cell::new(false) }.write_all(&text::encode(message))
}
