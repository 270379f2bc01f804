//! Connects the commands of a pipeline and runs them side by side.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use suite::shell::{ShellCommand, Word};
use system::capture::Capture;
use system::descriptors::Reservation;
use system::os;

use super::builtins;
use super::context::{Context, State};
use super::error::Stop;
use super::plan::{self, BareCommand};
use super::redirect::{self, ErrorStream, Sink};
use super::stage::{Executed, Stage};

#[derive(Default)]
pub struct Ran {
    pub commands: Vec<Executed>,
    /// The files that redirects wrote, as named and as paths.
    pub written: Vec<(String, PathBuf)>,
}

/// An error comes with the words to show for its command.
pub fn run(
    commands: &[ShellCommand],
    state: &mut State,
    context: &Context<'_>,
) -> Result<Ran, (Vec<Word>, Stop)> {
    let at = |position: usize| move |stop| (commands[position].words.clone(), stop);
    let mut bare_commands = Vec::new();
    for (position, command) in commands.iter().enumerate() {
        let bare = plan::apply_prefixes(&command.words, commands.len() > 1, state)
            .map_err(at(position))?;
        if bare.is_builtin {
            // lit shows a built-in that refuses its arguments without the `not` before it.
            let executed = run_builtin(&bare, command, state, context)
                .map_err(|stop| (bare.words.clone(), stop))?;
            return Ok(Ran { commands: vec![executed], ..Ran::default() });
        }
        bare_commands.push(bare);
    }
    let _room = Reservation::wait_for(commands.len(), context.tree.cancel_flag());
    let mut ran = Ran::default();
    let mut stages = Vec::new();
    // rlit keeps each pipe's reading end, so that no writer gets SIGPIPE.
    let mut pipes: Vec<File> = Vec::new();
    for (position, (bare, command)) in bare_commands.into_iter().zip(commands).enumerate() {
        let is_last = position + 1 == commands.len();
        let connected = connect(bare, command, is_last, &mut pipes, &mut ran, state, context);
        stages.push(connected.map_err(at(position))?);
    }
    let results = run_stages(stages, &pipes, context).map_err(|error| at(0)(error.into()))?;
    for (position, (result, unread)) in results.into_iter().enumerate() {
        // As in lit, what a command leaves unread is shown as the output of the one before it.
        if let Some(writer) = ran.commands.last_mut() {
            writer.stdout = unread;
        }
        ran.commands.push(result.map_err(at(position))?);
    }
    Ok(ran)
}

fn run_builtin(
    bare: &BareCommand,
    command: &ShellCommand,
    state: &mut State,
    context: &Context<'_>,
) -> Result<Executed, Stop> {
    let printed = builtins::run(bare.name(), &bare.words[1..], &command.redirects, state)?;
    let mut executed = Executed::new(context);
    executed.status = bare.negation.apply((!printed.stderr.is_empty()).into());
    executed.stdout.push(&printed.stdout);
    executed.stderr.push(&system::text::encode(&printed.stderr));
    Ok(executed)
}

fn connect<'a>(
    bare: BareCommand,
    command: &ShellCommand,
    is_last: bool,
    pipes: &mut Vec<File>,
    ran: &mut Ran,
    state: &'a State,
    context: &Context<'_>,
) -> Result<Stage<'a>, Stop> {
    let streams = redirect::open(&command.redirects, &state.folder)?;
    ran.written.extend(streams.written);
    let plan = plan::plan(bare, state, context)?;
    let stdin = match streams.stdin {
        None => pipes.last().map(File::try_clone).transpose()?,
        redirected => redirected,
    };
    let (reader, writer) = (!is_last).then(os::pipe).transpose()?.unzip();
    pipes.extend(reader);
    let stderr = match (streams.stderr, &writer) {
        (ErrorStream::File(file), _) => Sink::File(file),
        (ErrorStream::Output, Some(writer)) => Sink::File(writer.try_clone()?),
        (ErrorStream::Output, None) if streams.stdout.is_none() => Sink::Stdout,
        _ => Sink::Stderr,
    };
    let stdout = streams.stdout.or(writer).map_or(Sink::Stdout, Sink::File);
    Ok(Stage { plan, folder: &state.folder, stdin, stdout, stderr })
}

/// Each stage's result, and what it left unread of the pipe before it.
fn run_stages(
    mut stages: Vec<Stage<'_>>,
    pipes: &[File],
    context: &Context<'_>,
) -> io::Result<Vec<(Result<Executed, Stop>, Capture)>> {
    let is_read_to_end: Vec<AtomicBool> = pipes.iter().map(|_| AtomicBool::new(false)).collect();
    let run_one = |position: usize, stage: Stage<'_>| {
        // Even after a panic the pipe must be drained, or its writer would wait for ever.
        let result = catch_unwind(AssertUnwindSafe(|| stage.run(context))).unwrap_or_else(|_| {
            Err(Stop::Fault("rlit has a bug that this command met".to_owned()))
        });
        let result = result.and_then(|mut executed| {
            let held = pipes
                .get(position)
                .map(|pipe| context.tree.release(pipe, &is_read_to_end[position]))
                .transpose()?;
            executed.incident = executed.incident.or(held.flatten());
            Ok(executed)
        });
        if result.is_err() {
            context.tree.end_running();
        }
        let mut unread = Capture::new(context.output_limit);
        if let Some(before) = position.checked_sub(1) {
            _ = io::copy(&mut &pipes[before], &mut unread);
            is_read_to_end[before].store(true, SeqCst);
        }
        (result, unread)
    };
    let mut results = Vec::new();
    // A short `echo` fits in its pipe, and so needs no thread.
    if stages.len() > 1 && stages[0].is_short_echo() {
        results.push(run_one(0, stages.remove(0)));
    }
    let (first, last) = (results.len(), stages.pop());
    std::thread::scope(|scope| {
        let run_one = &run_one;
        // From the last to the first, so that no command runs unless its pipe has a reader.
        let mut threads = Vec::new();
        let mut failure = None;
        let position_of_last = first + stages.len();
        for (position, stage) in (first..position_of_last).zip(stages).rev() {
            let run = move || run_one(position, stage);
            match std::thread::Builder::new().spawn_scoped(scope, run) {
                Ok(thread) => threads.push(thread),
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }
        let last = last.map(|stage| run_one(position_of_last, stage));
        for thread in threads.into_iter().rev() {
            results.push(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results.extend(last);
        failure.map_or(Ok(results), Err)
    })
}
