//! Runs one command of a pipeline, as a process or as a built-in tool.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use system::capture::Capture;
use system::os::{self, Incident, Launch, Output, ProcessSettings};
use system::text;

use super::evidence::{CheckCall, Recorder};
use super::plan::{Action, Plan};
use super::{Context, Stop};
use crate::tools::{BUILTIN_FLAG, Call, Outcome, Tool, up_to_present_end};

#[derive(Debug)]
pub enum Sink {
    /// The transcript's copy of standard output.
    Stdout,
    Stderr,
    File(File),
}

pub struct Stage<'a> {
    pub plan: Plan<'a>,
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
    /// A built-in broke down, so that the status means nothing.
    pub breakdown: Option<String>,
    /// If the command is the built-in FileCheck, and evidence is kept.
    pub check: Option<CheckCall>,
}

impl Executed {
    pub fn new(context: &Context<'_>) -> Self {
        let capture = || Capture::new(context.output_limit);
        Self {
            status: 0,
            stdout: capture(),
            stderr: capture(),
            incident: None,
            breakdown: None,
            check: None,
        }
    }
}

impl Stage<'_> {
    pub fn run(self, context: &Context<'_>) -> Result<Executed, Stop> {
        let mut executed = Executed::new(context);
        let (args, nots) = (&self.plan.args, &self.plan.nots);
        let mut status = match &self.plan.action {
            Action::Program(program) => self.run_process(program, args, context, &mut executed)?,
            Action::Tool(tool, real) => {
                // A test that reads FileCheck's diagnostics expects those of its own FileCheck's version.
                let is_inspected = *tool == Tool::FileCheck
                    && matches!(self.stderr, Sink::File(_))
                    && real.is_some();
                let status = match is_inspected || self.needs_own_process() {
                    true => None,
                    false => self.run_tool(*tool, real.is_some(), context, &mut executed),
                };
                match (status, real) {
                    (Some(status), _) => Ok(status),
                    (None, Some(real)) => self.run_process(real, args, context, &mut executed)?,
                    (None, None) => {
                        let rlit = std::env::current_exe().map_err(own_trouble)?;
                        let start =
                            [text::from_os(&rlit), BUILTIN_FLAG.to_owned(), tool.name().to_owned()];
                        self.run_process(
                            &rlit,
                            &[&start, &args[1..]].concat(),
                            context,
                            &mut executed,
                        )?
                    }
                }
            }
            Action::Answer { status, stdout, stderr } => {
                write_to(&self.stdout, stdout, &mut executed);
                write_to(&self.stderr, stderr, &mut executed);
                Ok(*status)
            }
        };
        for not in nots.iter().rev() {
            let (judged, message) = not.judge(status);
            write_to(&self.stderr, &message, &mut executed);
            status = Ok(judged);
        }
        executed.status = self.plan.negation.apply(status.map_err(Stop::Refused)?);
        Ok(executed)
    }

    pub fn is_short_echo(&self) -> bool {
        // The least that any system's pipe holds.
        const PIPE_SIZE: usize = 4096;
        matches!(self.plan.action, Action::Tool(Tool::Echo, _))
            && self.plan.args.iter().map(|arg| arg.len() + 1).sum::<usize>() < PIPE_SIZE
            && !self.plan.args.iter().any(|arg| arg.starts_with("--"))
    }

    /// Limits, and paths that mean "this process's own", would be rlit's inside rlit.
    fn needs_own_process(&self) -> bool {
        let is_own_path = |arg: &String| {
            ["/dev/std", "/dev/fd/", "/proc/self"].iter().any(|path| arg.contains(path))
                || (os::IS_WINDOWS && arg.contains("/dev/null"))
        };
        self.plan.settings != ProcessSettings::default()
            || self.plan.args.iter().any(is_own_path)
            || !self.folder.is_dir()
    }

    /// None if the tool leaves the call to the real program.
    fn run_tool(
        &self,
        tool: Tool,
        may_decline: bool,
        context: &Context<'_>,
        executed: &mut Executed,
    ) -> Option<i32> {
        let captures = [RefCell::new(&mut executed.stdout), RefCell::new(&mut executed.stderr)];
        let (mut empty, mut file) = (io::empty(), self.stdin.as_ref().map(up_to_present_end));
        let inner: &mut dyn Read = if let Some(file) = &mut file { file } else { &mut empty };
        let mut stdin = Recorder {
            inner,
            copy: (context.keeps_evidence && tool == Tool::FileCheck).then(Vec::new),
        };
        let mut call = Call {
            args: &self.plan.args,
            folder: self.folder,
            environment: &self.plan.environment,
            stdin: &mut stdin,
            stdout: &mut Writer { sink: &self.stdout, captures: &captures },
            stderr: &mut Writer { sink: &self.stderr, captures: &captures },
            cancel: context.tree.cancel_flag(),
            may_decline,
        };
        let trouble = match catch_unwind(AssertUnwindSafe(|| tool.run(&mut call))) {
            Ok(Outcome::Exit(status)) => {
                executed.check =
                    stdin.copy.map(|input| CheckCall::new(&self.plan, self.folder, input, status));
                return Some(status);
            }
            Ok(Outcome::Cancelled) => return Some(os::KILLED),
            Ok(Outcome::Declined) => return None,
            Ok(Outcome::LimitExceeded) => "went over one of its limits",
            Err(_) => "has a bug",
        };
        let name = tool.name();
        executed.breakdown =
            Some(format!("the built-in {name} {trouble}; --external-tools runs the real program"));
        Some(2)
    }

    /// The status, or why the program did not start.
    fn run_process(
        &self,
        program: &Path,
        args: &[String],
        context: &Context<'_>,
        executed: &mut Executed,
    ) -> Result<Result<i32, String>, Stop> {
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
        let stdout = open(&self.stdout)
            .and_then(|file| file.ok_or(io::ErrorKind::NotFound.into()))
            .map_err(own_trouble)?;
        // None if it shares standard output's capture, and so its pipe.
        let stderr = open(&self.stderr).map_err(own_trouble)?;
        let stdin = self
            .stdin
            .as_ref()
            .map_or_else(os::empty_input, File::try_clone)
            .map_err(own_trouble)?;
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
                let ended = context.tree.supervise(child, outputs).map_err(own_trouble)?;
                executed.incident = ended.incident;
                Ok(Ok(ended.status))
            }
            Err(error) if os::is_exhaustion(&error) => Err(own_trouble(error)),
            Err(error) => {
                let culprit =
                    text::from_os(if self.folder.is_dir() { program } else { self.folder });
                let cause = text::errno_message(&error, &culprit);
                Ok(Err(format!(
                    "Could not create process ({}) due to {cause}",
                    text::from_os(program)
                )))
            }
        }
    }
}

/// Running out of descriptors or memory says nothing about the test, so no verdict may come of it.
pub fn own_trouble(error: io::Error) -> Stop {
    Stop::Fault(format!("rlit cannot run the command: {}", text::cause(&error)))
}

fn write_to(sink: &Sink, message: &str, executed: &mut Executed) {
    let captures = [RefCell::new(&mut executed.stdout), RefCell::new(&mut executed.stderr)];
    _ = Writer { sink, captures: &captures }.write_all(&text::encode(message));
}

/// Lets both of a tool's streams write to one capture.
struct Writer<'a, 'b> {
    sink: &'a Sink,
    captures: &'a [RefCell<&'b mut Capture>; 2],
}

impl Write for Writer<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.sink {
            Sink::Stdout => self.captures[0].borrow_mut().write(bytes),
            Sink::Stderr => self.captures[1].borrow_mut().write(bytes),
            Sink::File(file) => { file }.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
