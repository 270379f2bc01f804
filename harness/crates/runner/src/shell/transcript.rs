//! Turns what a command did into its part of the test's transcript.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use results::{CommandResult, Printed, Remark, Stream, TimeLimit};
use suite::shell::Word;
use system::capture::Capture;
use system::os::{self, Incident};
use system::{host, text};

use super::context::Context;
use super::stage::Executed;

/// `written` are the files that the command's pipeline redirects to, as named and as paths.
pub fn record(
    words: &[Word],
    executed: &Executed,
    written: &[(String, PathBuf)],
    context: &Context<'_>,
) -> CommandResult {
    let mut printed = Vec::new();
    for (name, path) in written.iter().filter(|(_, path)| executed.status != 0 && path.is_file()) {
        let mut contents = Capture::new(context.output_limit);
        if File::open(path).and_then(|mut file| io::copy(&mut file, &mut contents)).is_ok() {
            printed.extend(Printed::new(Stream::File(name.clone()), &contents));
        }
    }
    printed.extend(Printed::new(Stream::Stdout, &executed.stdout));
    printed.extend(Printed::new(Stream::Stderr, &executed.stderr));
    let mut remarks = Vec::from_iter(executed.incident.map(remark_on));
    remarks.extend(executed.breakdown.clone().map(Remark::Error));
    let time_limit = if !context.has_timeout {
        TimeLimit::None
    } else if context.tree.is_cancelled() {
        TimeLimit::Reached
    } else {
        TimeLimit::Kept
    };
    CommandResult {
        command: quoted(words),
        status: executed.status,
        is_exception: host::is_exception(executed.status),
        time_limit,
        printed,
        remarks,
        ..CommandResult::default()
    }
}

/// As lit shows a command: every word is quoted, but for the `!` before it.
fn quoted(words: &[Word]) -> String {
    let negations = words.iter().take_while(|word| word.text == "!").count();
    let mut command = "! ".repeat(negations);
    for word in &words[negations..] {
        command.extend([&*text::shell_word(&word.text), " "]);
    }
    command.pop();
    command
}

/// What the transcript says of an incident.
pub fn remark_on(incident: Incident) -> Remark {
    match incident {
        Incident::ChildHeldOutput => Remark::Warning(format!(
            "a child of this command still held its output after {} s, and was ended",
            os::LEAK_GRACE.as_secs()
        )),
        Incident::UsedTerminal => {
            Remark::Error("the command tried to use the terminal, and was ended".to_owned())
        }
        Incident::StayedStopped => Remark::Error(
            "the command was stopped by a signal and not continued, and was ended".to_owned(),
        ),
    }
}
