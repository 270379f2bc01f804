//! Explains a failed test: which command is to blame, and in which words its output differs.

mod output;
mod words;

pub use output::{OutputLine, telling_lines};
use results::{CommandResult, InputLine, LineRole, Step, TestCode, TestResult};
pub use words::Marked;

/// Where and why a shell test failed.
pub struct Explanation<'a> {
    pub step: &'a Step,
    /// None if no command of the step failed.
    pub culprit: Option<&'a CommandResult>,
}

/// How a command failed.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// It is under `not` or `!`, and did not fail as they require.
    Negated,
    /// With its negative status.
    Crashed(i32),
    Status(i32),
}

impl Ending {
    pub fn of(failed: &CommandResult) -> Self {
        let is_negated = failed.status_under_not.is_some()
            || matches!(failed.command.split_once(' '), Some(("not" | "!", _)));
        match failed.own_status() {
            status @ ..0 => Self::Crashed(status),
            _ if is_negated => Self::Negated,
            status => Self::Status(status),
        }
    }
}

/// None unless the test is FAIL and rlit's internal shell has recorded its steps.
pub fn explain(result: &TestResult) -> Option<Explanation<'_>> {
    let transcript = result.output.transcript()?;
    if transcript.was_parsed || result.code != TestCode::Fail {
        return None;
    }
    Some(Explanation { step: transcript.steps.last()?, culprit: transcript.culprit() })
}

/// Each line of a failed check with its differences marked. `shown` prepares text for display.
pub fn mark_differences(lines: &[InputLine], shown: fn(&str) -> String) -> Vec<Marked> {
    let mut marked = Vec::new();
    let mut lines = lines.iter().peekable();
    while let Some(InputLine { text, role, .. }) = lines.next() {
        if let Some(actual) =
            lines.next_if(|next| *role == LineRole::Expected && next.role == LineRole::Actual)
        {
            let [before, compared, after] = actual.parts().map(shown);
            let [expected, compared] = Marked::pair(&shown(text), &compared);
            let indent = " ".repeat(before.chars().count());
            marked.extend([expected.between(&indent, ""), compared.between(&before, &after)]);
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
    use results::{Printed, Stream, Transcript};

    use super::*;

    fn command(command: &str, status: i32, is_piped: bool) -> CommandResult {
        CommandResult { command: command.to_owned(), status, is_piped, ..CommandResult::default() }
    }

    fn blame(commands: Vec<CommandResult>) -> (String, Ending, String) {
        let steps = vec![Step { commands, ..Step::default() }];
        let result = TestResult::new(TestCode::Fail, Transcript { steps, ..Transcript::default() });
        let culprit = explain(&result).unwrap().culprit.unwrap();
        (culprit.command.clone(), Ending::of(culprit), culprit.messages())
    }

    #[test]
    fn only_the_last_pipeline_is_blamed() {
        let blamed =
            blame(vec![command("a", 1, false), command("b", 0, false), command("c", -6, true)]);
        assert_eq!(blamed, ("c".to_owned(), Ending::Crashed(-6), String::new()));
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
