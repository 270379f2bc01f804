//! Explains a failed test: which command is to blame, and in which words its output differs.

mod words;

use results::{
    CommandResult, FailedCheck, InputLine, LineRole, Output, Step, Stream, TestCode, TestResult,
};
pub use words::Marked;

/// Where and why a shell test failed.
pub struct Explanation<'a> {
    pub step: &'a Step,
    /// None if no command of the step failed.
    pub culprit: Option<Culprit<'a>>,
}

/// The command that is to blame for a failure.
pub enum Culprit<'a> {
    Command { command: &'a str, ending: Ending, output: String },
    Check(&'a FailedCheck),
}

/// How a command failed.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// It is under `not` or `!`, and did not fail as they require.
    Negated,
    Signal(i32),
    Status(i32),
}

/// None unless the test is FAIL and rlit's internal shell has recorded its steps.
pub fn explain(result: &TestResult) -> Option<Explanation<'_>> {
    let Output::Transcript(transcript) = &result.output else { return None };
    if transcript.was_parsed || result.code != TestCode::Fail {
        return None;
    }
    let step = transcript.steps.last()?;
    let pipeline = &step.commands[step.last_pipeline_start()..];
    let failed = || pipeline.iter().filter(|command| command.status != 0);
    // What a check makes of the output of a command that has failed is beside the point.
    let blamed = failed().find(|command| command.failed_check.is_none()).or(failed().next());
    Some(Explanation { step, culprit: blamed.map(culprit) })
}

fn culprit(failed: &CommandResult) -> Culprit<'_> {
    if let Some(check) = &failed.failed_check {
        return Culprit::Check(check);
    }
    let ending = match failed.status {
        _ if matches!(failed.command.split_once(' '), Some(("not" | "!", _))) => Ending::Negated,
        status @ -64..0 => Ending::Signal(-status),
        status => Ending::Status(status),
    };
    // With no output of its own, its messages have gone down the pipe or into a file, as with `2>&1`.
    let is_shown = |stream: &Stream| matches!(stream, Stream::File(_)) != failed.has_output();
    let mut output = failed.piped_output.clone();
    let printed = failed.printed.iter().filter(|printed| is_shown(&printed.stream));
    output.extend(printed.map(|printed| printed.text.as_str()));
    Culprit::Command { command: &failed.command, ending, output }
}

/// Each line of a failed check with its differences marked. `shown` prepares text for display.
pub fn mark_differences(lines: &[InputLine], shown: fn(&str) -> String) -> Vec<Marked> {
    let mut marked = Vec::new();
    let mut lines = lines.iter().peekable();
    while let Some(InputLine { text, role, .. }) = lines.next() {
        if let Some(actual) =
            lines.next_if(|next| *role == LineRole::Expected && next.role == LineRole::Actual)
        {
            marked.extend(Marked::pair(&shown(text), &shown(&actual.text)));
        } else if let LineRole::Unwanted(blamed) = role {
            let parts =
                [&text[..blamed.start], &text[blamed.clone()], &text[blamed.end..]].map(shown);
            marked.push(Marked::of(parts.iter().map(String::as_str).zip([false, true, false])));
        } else {
            marked.push(Marked::plain(&shown(text)));
        }
    }
    marked
}

#[cfg(test)]
mod tests {
    use results::{Printed, Transcript};

    use super::*;

    fn command(command: &str, status: i32, is_piped: bool) -> CommandResult {
        CommandResult { command: command.to_owned(), status, is_piped, ..CommandResult::default() }
    }

    fn blame(commands: Vec<CommandResult>) -> (String, Ending, String) {
        let steps = vec![Step { commands, ..Step::default() }];
        let result = TestResult::new(TestCode::Fail, Transcript { steps, ..Transcript::default() });
        match explain(&result).unwrap().culprit.unwrap() {
            Culprit::Command { command, ending, output } => (command.to_owned(), ending, output),
            Culprit::Check(_) => panic!("no check has failed"),
        }
    }

    #[test]
    fn only_the_last_pipeline_is_blamed() {
        let blamed =
            blame(vec![command("a", 1, false), command("b", 0, false), command("c", -6, true)]);
        assert_eq!(blamed, ("c".to_owned(), Ending::Signal(6), String::new()));
    }

    #[test]
    fn a_redirected_file_is_shown_only_for_want_of_other_output() {
        let printed =
            |stream, text: &str| Printed { stream, text: text.to_owned(), truncation: None };
        let mut failed = command("! a", 1, false);
        failed.printed.push(printed(Stream::File("f".to_owned()), "in f"));
        assert_eq!(
            blame(vec![failed.clone()]),
            ("! a".to_owned(), Ending::Negated, "in f".to_owned())
        );
        failed.printed.push(printed(Stream::Stderr, "said"));
        assert_eq!(blame(vec![failed]).2, "said");
    }
}
