//! Boils the evidence of a failure down to what a reader needs, so that a result need not keep a tool's output.

use std::sync::atomic::AtomicBool;

use suite::script::Directives;

use crate::events::{Cause, Culprit};
use crate::shell::{FailedCommand, FailedLine};

pub fn find(failed: &FailedLine, directives: &Directives, cancel: &AtomicBool) -> Cause {
    let run_line = failed.line.and_then(|line| Some((line, directives.run_text(line)?.to_owned())));
    Cause {
        run_line,
        culprits: failed.commands.iter().map(|command| culprit(command, cancel)).collect(),
    }
}

fn culprit(command: &FailedCommand, cancel: &AtomicBool) -> Culprit {
    let explained = command.mismatch.as_ref().and_then(|call| {
        let case = call.case(cancel);
        let file = Some(case.check_file()).filter(|file| file.is_file())?;
        let mismatch = filecheck::internals::explain(&case, &std::fs::read(&file).ok()?)?;
        Some(Culprit::Check { file, mismatch })
    });
    explained.unwrap_or_else(|| Culprit::Command {
        words: command.words.clone(),
        status: command.status,
        output: command.output.clone(),
    })
}
