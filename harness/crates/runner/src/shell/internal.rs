//! lit's internal shell: RUN lines in order, until one fails.

use std::ops::ControlFlow;

use results::{Remark, Step, Transcript};
use suite::script::RunLine;
use suite::shell::{Connector, Pipeline, ShellCommand, Word};
use system::os::{self, Incident, ProcessSettings};
use system::text;

use super::context::{Context, State};
use super::device_use::DeviceUse;
use super::error::{Fault, Stop};
use super::evidence::{FailedCommand, FailedLine, Finished};
use super::invocation::{Invocation, Position};
use super::own_programs::OwnPrograms;
use super::stage::Executed;
use super::{hints, pipeline, plan, transcript};

use crate::gpu::GpuAttempt;
use crate::tools::BUILTIN_FLAG;

const REFUSED: i32 = 127;

/// Runs a test's script once.
pub fn run_internal(lines: &[RunLine], context: &Context<'_>) -> Result<Finished, Fault> {
    // Nothing runs unless every line can be read.
    let mut parsed = Vec::new();
    for line in lines {
        match &line.syntax {
            Ok(pipelines) => parsed.push(pipelines),
            Err(cause) => return Ok(unreadable(line, &cause.to_string(), context)),
        }
    }
    let own_words = [BUILTIN_FLAG, " gpu run ", " gpu judge "];
    let names_rlit = lines.iter().any(|line| own_words.iter().any(|it| line.command.contains(it)));
    let (own_programs, environment) =
        OwnPrograms::prepare(context, names_rlit || context.uses_cuda)?;
    let state = State {
        folder: context.paths.folder.clone(),
        saved_folders: Vec::new(),
        environment,
        settings: ProcessSettings::default(),
    };
    let mut shell = Shell {
        context,
        state,
        step: Step::default(),
        status: 0,
        is_unresolved: false,
        failed: FailedLine::default(),
        position: Position::default(),
    };
    let mut steps = Vec::with_capacity(lines.len());
    for (index, (line, pipelines)) in lines.iter().zip(&parsed).enumerate() {
        shell.position.line = index;
        shell.failed.line = line.line;
        let is_over =
            shell.announce(line)?.is_break() || shell.run_line(line, pipelines)?.is_break();
        if let Some(remark) = own_programs.trouble().filter(|_| !shell.is_unresolved) {
            shell.is_unresolved = true;
            shell.remark(remark);
        }
        steps.push(std::mem::take(&mut shell.step));
        let has_failed = shell.is_unresolved || shell.status != 0;
        if is_over || has_failed || context.gpu.is_some_and(GpuAttempt::has_fault) {
            break;
        }
    }
    let Shell { status, is_unresolved, failed, .. } = shell;
    Ok(Finished {
        transcript: Transcript { status: status.into(), steps, ..Transcript::default() },
        is_unresolved,
        failed_line: (status != 0 && context.keeps_evidence).then_some(failed),
    })
}

fn unreadable(line: &RunLine, cause: &str, context: &Context<'_>) -> Finished {
    let (file, number) = (context.paths.source.display(), line.line.unwrap_or(1));
    let preface = format!(
        "# shell parser error on {}: {}\n# {file}:{number}: error: {cause}\n",
        line.label, line.command
    );
    let transcript = Transcript { status: 1, preface, ..Transcript::default() };
    Finished { transcript, is_unresolved: true, failed_line: None }
}

struct Shell<'a> {
    context: &'a Context<'a>,
    state: State,
    /// The RUN line that is running.
    step: Step,
    status: i32,
    is_unresolved: bool,
    /// The latest pipeline, in case it turns out to be the last.
    failed: FailedLine,
    /// Of the pipeline that is running.
    position: Position,
}

impl Shell<'_> {
    /// lit prints a line with a command of its own, so a `%{readfile:...}` must exist before the line starts.
    fn announce(&mut self, line: &RunLine) -> Result<ControlFlow<()>, Fault> {
        let echo = ["@echo", &line.command].map(Word::plain);
        let shown = plan::with_file_contents(&echo[1], &self.state.folder);
        self.step = Step { label: line.label.clone(), line: line.line, ..Step::default() };
        match shown {
            Ok(shown) => {
                self.step.command = Some(shown.text);
                Ok(ControlFlow::Continue(()))
            }
            Err(Stop::Fault(cause)) => Err(Fault::in_line(line, &cause)),
            Err(Stop::Refused(cause)) => {
                self.refuse(&echo, &cause);
                Ok(ControlFlow::Break(()))
            }
        }
    }

    fn refuse(&mut self, words: &[Word], cause: &str) {
        let mut executed = Executed { status: REFUSED, ..Executed::new(self.context) };
        executed.stderr.push(&text::encode(cause));
        self.step.commands.push(transcript::record(words, &executed, &[], self.context));
        self.status = REFUSED;
        self.failed.commands = vec![FailedCommand {
            index: self.step.commands.len() - 1,
            mismatch: None,
            invocation: None,
        }];
    }

    /// Breaks if the script is over, whatever operators follow.
    fn run_line(
        &mut self,
        line: &RunLine,
        pipelines: &[Pipeline],
    ) -> Result<ControlFlow<()>, Fault> {
        if pipelines.iter().any(|pipeline| pipeline.after == Connector::Background) {
            let cause =
                "the internal shell has no '&'; write sh -c '... &' to start a background job";
            return Err(Fault::in_line(line, cause));
        }
        for (index, Pipeline { after, commands }) in pipelines.iter().enumerate() {
            self.position.pipeline = index;
            if self.context.tree.is_cancelled() {
                self.status = os::KILLED;
                return Ok(ControlFlow::Break(()));
            }
            let is_skipped = (*after == Connector::And && self.status != 0)
                || (*after == Connector::Or && self.status == 0);
            if !is_skipped && self.run_pipeline(line, commands)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn run_pipeline(
        &mut self,
        line: &RunLine,
        commands: &[ShellCommand],
    ) -> Result<ControlFlow<()>, Fault> {
        if self.adjust_slots(commands)?.is_break() {
            self.status = os::KILLED;
            return Ok(ControlFlow::Break(()));
        }
        let mut ran = match pipeline::run(commands, &mut self.state, self.context) {
            Ok(ran) => ran,
            Err((_, Stop::Fault(cause))) => return Err(Fault::in_line(line, &cause)),
            Err((words, Stop::Refused(cause))) => {
                self.refuse(&words, &cause);
                self.hint(&words, true);
                return Ok(ControlFlow::Break(()));
            }
        };
        ran.written.sort();
        self.status = 0;
        self.failed.pipelines += 1;
        for (position, (command, executed)) in commands.iter().zip(&ran.commands).enumerate() {
            let mut recorded =
                transcript::record(&command.words, executed, &ran.written, self.context);
            recorded.is_piped = position > 0;
            self.step.commands.push(recorded);
            if executed.status != 0 {
                self.hint(&command.words, false);
            }
            if executed.status != 0 || !self.context.pipefail {
                self.status = executed.status;
            }
            let was_ended = executed.incident.is_some_and(Incident::voids_verdict);
            self.is_unresolved |= was_ended || executed.breakdown.is_some();
        }
        if self.context.keeps_evidence {
            let invocations = self.keep_invocations(commands, &mut ran.commands);
            self.failed.commands = FailedCommand::all_of(
                ran.commands,
                &mut self.step.commands,
                &invocations,
                self.context.output_limit,
            );
        }
        Ok(if self.is_unresolved { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Gives the place of each command among the script's invocations.
    fn keep_invocations(
        &mut self,
        commands: &[ShellCommand],
        ran: &mut [Executed],
    ) -> Vec<Option<usize>> {
        let keep = |(command, (written, executed)): (usize, (&ShellCommand, &mut Executed))| {
            let position = Position { command, ..self.position };
            let redirects = written.redirects.clone();
            let all = &mut self.failed.invocations;
            all.push(Invocation { position, redirects, ..*executed.invocation.take()? });
            Some(all.len() - 1)
        };
        commands.iter().zip(ran).enumerate().map(keep).collect()
    }

    /// Takes the test's GPU slots or gives them up. Breaks if the test is ended while it waits.
    fn adjust_slots(&mut self, pipeline: &[ShellCommand]) -> Result<ControlFlow<()>, Fault> {
        if let Some(gpu) = self.context.gpu {
            match DeviceUse::of(pipeline) {
                DeviceUse::Brief => {}
                DeviceUse::Compiles => gpu.release(),
                DeviceUse::Possible => {
                    return gpu.hold(&mut self.state.environment).map_err(Fault::no_slot);
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn hint(&mut self, words: &[Word], was_refused: bool) {
        if let Some(hint) = hints::for_failed(words, was_refused) {
            self.remark(Remark::Note(hint.to_owned()));
        }
    }

    fn remark(&mut self, remark: Remark) {
        if let Some(command) = self.step.commands.last_mut() {
            command.remarks.push(remark);
        }
    }
}
