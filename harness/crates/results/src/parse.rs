//! Reads the steps out of text that another program wrote: lit, a released rlit, or bash.
//!
//! Nothing is lost. What is not in lit's layout stays as text in its step, so the result renders
//! as the very text that was read, and a failure's signature does not depend on this parser.

use crate::render::{
    CLOSING, EXECUTED, FAILED, MARGIN, NO_COMMAND, NO_OUTPUT, STDERR, STDOUT, TIMED_OUT,
};
use crate::steps::{CommandResult, Printed, Remark, Shell, Step, Stream, TimeLimit, Transcript};

const RUN_LABEL: &str = "RUN: at line ";

impl Transcript {
    /// None if `text` is not a transcript.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut rest = text;
        let status = take_line(&mut rest, "Exit Code: ")?.parse().ok()?;
        let timeout = take_line(&mut rest, "Timeout: Reached timeout of ")
            .and_then(|limit| limit.strip_suffix(" seconds")?.parse().ok());
        let sections = rest.strip_prefix('\n')?;
        let closed = sections.strip_suffix(CLOSING);
        let sections = closed.unwrap_or(sections);
        let mut transcript = if let Some(stderr) = sections.strip_prefix(STDERR) {
            Self::of_external_shell(String::new(), stderr)
        } else {
            let stdout = sections.strip_prefix(STDOUT)?;
            match stdout.split_once(&[CLOSING, STDERR].concat()) {
                Some((stdout, stderr)) => Self::of_external_shell(stdout.to_owned(), stderr),
                None => of_internal_shell(stdout),
            }
        };
        (transcript.status, transcript.timeout) = (status, timeout);
        transcript.is_unclosed = closed.is_none();
        (transcript.to_string() == text).then_some(transcript)
    }

    /// Splits an external shell's standard error at the lines that announce its RUN lines. The
    /// caller fills in the status.
    pub fn of_external_shell(stdout: String, stderr: &str) -> Self {
        let shell = Shell::External { stdout };
        let mut transcript = Self { shell, was_parsed: true, ..Self::default() };
        for line in stderr.split_inclusive('\n') {
            match line.rfind(" # RUN: at line ").zip(line.strip_suffix('\n')) {
                Some((at, line)) => {
                    transcript.steps.push(step(&line[at + " # ".len()..], Some(&line[..at])));
                }
                None => keep_as_text(&mut transcript, line),
            }
        }
        transcript
    }
}

fn of_internal_shell(mut rest: &str) -> Transcript {
    let mut transcript = Transcript { was_parsed: true, ..Transcript::default() };
    while let Some(line) = rest.split_inclusive('\n').next() {
        if let Some(step) = attempt(&mut rest, take_step) {
            transcript.steps.push(step);
        } else if let Some(step) = transcript.steps.last_mut().filter(|step| step.output.is_empty())
            && let Some(command) = attempt(&mut rest, take_command)
        {
            step.commands.push(command);
        } else {
            keep_as_text(&mut transcript, line);
            rest = &rest[line.len()..];
        }
    }
    transcript
}

fn keep_as_text(transcript: &mut Transcript, line: &str) {
    match transcript.steps.last_mut() {
        Some(step) => step.output += line,
        None => transcript.preface += line,
    }
}

fn step(label: &str, command: Option<&str>) -> Step {
    let digits = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    Step {
        label: label.to_owned(),
        line: label.strip_prefix(RUN_LABEL).and_then(digits),
        command: command.map(str::to_owned),
        ..Step::default()
    }
}

/// A label, and the command below it.
fn take_step(rest: &mut &str) -> Option<Step> {
    const NOT_LABELS: [&str; 8] = [
        "executed command:",
        "|",
        ".---",
        "`---",
        "note: ",
        "warning: ",
        "error: ",
        "shell parser",
    ];
    let label = take_line(rest, "# ")?;
    if NOT_LABELS.iter().any(|start| label.starts_with(start)) {
        return None;
    } else if let Some(label) = label.strip_suffix(NO_COMMAND) {
        return Some(step(label, Some("")));
    }
    let lacks_command = [EXECUTED, "# RUN: at line ", "\n"].iter().any(|s| rest.starts_with(s));
    Some(step(label, if lacks_command { None } else { take_line(rest, "") }))
}

/// None unless the command renders as the text that it was read from.
fn take_command(rest: &mut &str) -> Option<CommandResult> {
    let start = *rest;
    let words = take_line(rest, EXECUTED)?.trim_start();
    let mut command = CommandResult { command: words.to_owned(), ..CommandResult::default() };
    while let Some(printed) = attempt(rest, take_printed) {
        command.printed.push(printed);
    }
    let is_silent = take_line(rest, NO_OUTPUT.trim_end()).is_some();
    if let Some(status) = take_line(rest, FAILED) {
        command.is_exception = status.starts_with("0x");
        command.status = match status.strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?.cast_signed(),
            None => status.parse().ok()?,
        };
    }
    if take_line(rest, TIMED_OUT.trim_end()).is_some() {
        command.time_limit = TimeLimit::Reached;
    } else if is_silent && command.status == 0 {
        command.time_limit = TimeLimit::Kept;
    }
    while let Some(remark) = take_remark(rest) {
        command.remarks.push(remark);
    }
    (command.to_string() == start[..start.len() - rest.len()]).then_some(command)
}

fn take_printed(rest: &mut &str) -> Option<Printed> {
    let stream = match take_line(rest, "# .---")?.trim_end_matches('-') {
        "command stdout" => Stream::Stdout,
        "command stderr" => Stream::Stderr,
        title => {
            let name = title.strip_prefix("redirected output from '")?.strip_suffix('\'')?;
            Stream::File(name.to_owned())
        }
    };
    let mut text = String::new();
    while let Some(line) = take_line(rest, MARGIN) {
        text.extend([line, "\n"]);
    }
    let sizes = take_line(rest, "# `---")?.strip_prefix("data was truncated (");
    let truncation = sizes.and_then(|sizes| {
        let (kept, total) = sizes.split_once(')')?.0.split_once('/')?;
        kept.parse().ok().zip(total.parse().ok())
    });
    Some(Printed { stream, text, truncation })
}

fn take_remark(rest: &mut &str) -> Option<Remark> {
    let mut take = |start| take_line(rest, start).map(str::to_owned);
    (take("# note: ").map(Remark::Note))
        .or_else(|| take("# warning: ").map(Remark::Warning))
        .or_else(|| take("# error: ").map(Remark::Error))
}

/// Takes the next line if it begins with `start`, and gives the rest of that line.
fn take_line<'a>(rest: &mut &'a str, start: &str) -> Option<&'a str> {
    let (line, after) = rest.strip_prefix(start)?.split_once('\n')?;
    *rest = after;
    Some(line)
}

/// Leaves `rest` as it was if `take` fails.
fn attempt<T>(rest: &mut &str, take: fn(&mut &str) -> Option<T>) -> Option<T> {
    let mut after = *rest;
    let taken = take(&mut after)?;
    *rest = after;
    Some(taken)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::{collection, option, sample};

    use super::*;

    fn commands() -> impl Strategy<Value = CommandResult> {
        let streams = vec![Stream::File("a-b".to_owned()), Stream::Stdout, Stream::Stderr];
        let text = "((# RUN: at line 1|# \\| |--|[a-z é]{0,5})\n){1,3}";
        let printed = (sample::select(streams), text, option::of((0..9_usize, 9..99_u64)))
            .prop_map(|(stream, text, truncation)| Printed { stream, text, truncation });
        let remark = prop_oneof!["[a-z]+".prop_map(Remark::Note), "[a-z]+".prop_map(Remark::Error)];
        let time_limit = sample::select(vec![TimeLimit::None, TimeLimit::Reached]);
        ("[a-z]{1,4}", -2..3, time_limit, collection::vec(printed, 0..3), option::of(remark))
            .prop_map(|(command, status, time_limit, printed, remark)| CommandResult {
                command,
                status,
                is_exception: status == -2,
                time_limit,
                printed,
                remarks: Vec::from_iter(remark),
                ..CommandResult::default()
            })
    }

    fn steps() -> impl Strategy<Value = Step> {
        (1..99, option::of("[a-z|]{0,4}"), collection::vec(commands(), 0..3)).prop_map(
            |(line, command, commands)| Step {
                commands,
                ..step(&format!("{RUN_LABEL}{line}"), command.as_deref())
            },
        )
    }

    proptest! {
        #[test]
        fn rendered_steps_are_read_back(
            steps in collection::vec(steps(), 1..4),
            status in -9..300_i64,
            timeout in option::of(1..9_u64),
        ) {
            let transcript = Transcript { status, timeout, steps, was_parsed: true, ..Transcript::default() };
            prop_assert_eq!(Transcript::parse(&transcript.to_string()), Some(transcript));
        }

        #[test]
        fn a_damaged_transcript_is_still_read_and_loses_nothing(
            pieces in collection::vec(sample::select(vec![
                "# RUN: at line 3", " # RUN: at line 4", "\n", "\n", "\r", "é", "# ", "\x1b[1m",
                "# .---command stdout------------\n", "# `-----------------------------\n",
                EXECUTED, MARGIN, NO_OUTPUT, NO_COMMAND, FAILED, "1", TIMED_OUT, CLOSING,
            ]), 0..16),
            section in sample::select(vec![STDOUT, STDERR]),
        ) {
            let text = format!("Exit Code: 1\n\n{section}x\n{}", pieces.concat());
            prop_assert_eq!(Transcript::parse(&text).map(|read| read.to_string()), Some(text));
        }
    }
}
