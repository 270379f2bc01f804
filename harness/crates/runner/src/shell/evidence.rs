//! What a script leaves: its transcript, and enough of a failure that it can be explained and repaired.

use results::{CommandResult, Transcript};
use system::capture::Capture;

use super::check_call::CheckCall;
use super::invocation::Invocation;
use super::stage::Executed;

/// FileCheck's exit code.
const MISMATCH: i32 = 1;

/// A script that has run.
#[derive(Debug, Default)]
pub struct Finished {
    pub transcript: Transcript,
    /// The script could not be judged; the transcript says why.
    pub is_unresolved: bool,
    /// Only the internal shell has it, and only if it keeps evidence.
    pub failed_line: Option<FailedLine>,
}

/// The pipeline that ended a script.
#[derive(Debug, Default)]
pub struct FailedLine {
    pub line: Option<usize>,
    /// How many ran, this one included.
    pub pipelines: usize,
    /// Those that failed.
    pub commands: Vec<FailedCommand>,
    /// Each program and tool that the script ran, from its first line on.
    pub invocations: Vec<Invocation>,
}

/// A command of that pipeline.
#[derive(Debug)]
pub struct FailedCommand {
    /// Among the commands of its step.
    pub index: usize,
    /// If it is the built-in FileCheck, and its checks did not match.
    pub mismatch: Option<CheckCall>,
    /// Among the script's `invocations`. None for a part of the shell, and for what did not start.
    pub invocation: Option<usize>,
}

impl FailedCommand {
    /// Those of a pipeline's commands that failed. They are the last of their step's `recorded`
    /// commands, and one that printed nothing gains what it sent to FileCheck. `invocations` has
    /// an entry for each of `ran`.
    pub(super) fn all_of(
        ran: Vec<Executed>,
        recorded: &mut [CommandResult],
        invocations: &[Option<usize>],
        limit: usize,
    ) -> Vec<Self> {
        let first = recorded.len() - ran.len();
        let (mut failed, mut ran) = (Vec::new(), (first..).zip(ran).peekable());
        while let Some((index, executed)) = ran.next() {
            if executed.status == 0 {
                continue;
            }
            let reader = ran.peek().and_then(|(_, next)| next.check.as_ref());
            if let Some(check) = reader.filter(|_| !recorded[index].has_output()) {
                let mut piped = Capture::new(limit);
                piped.push(&check.input);
                recorded[index].piped_output = piped.text();
            }
            let mismatch = executed.check.filter(|check| check.status == MISMATCH);
            failed.push(Self { index, mismatch, invocation: invocations[index - first] });
        }
        failed
    }
}
