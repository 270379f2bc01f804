//! The RUN line that failed, cut down to what the page shows first.

use results::{CommandResult, FailedCheck, InputLine, LineRole, TestResult, TimeLimit};
use serde_json::{Value, json};

use crate::excerpt::prefix;

/// The most that is kept of one command line, and of what one command printed.
const MAX_TEXT: usize = 4 << 10;
/// Comparing two lines takes quadratic time.
const MAX_LINE: usize = 1 << 10;
/// Of a failed check's lines, and of its variables.
const MAX_LINES: usize = 32;

/// Cuts each line of a failed check into runs of text, and says of each whether it is to blame.
/// The caller has it from the failure view, whose crate would bring the runner into this one.
pub type MarkDifferences = fn(&[InputLine]) -> Vec<Vec<(String, bool)>>;

/// The step that ended a shell test. Its size does not grow with the test's output.
#[derive(Debug)]
pub struct FailedStep {
    /// Such as "RUN: at line 3".
    label: String,
    /// After substitutions.
    command: String,
    /// The command of its last pipeline that is to blame.
    culprit: Option<FailedCommand>,
    /// The start of the text that belongs to no one command.
    output: String,
}

/// A command with a status other than 0.
#[derive(Debug)]
struct FailedCommand {
    command: String,
    status: i32,
    timed_out: bool,
    /// The start of what it printed.
    output: String,
    check: Option<FailedCheck>,
}

impl FailedStep {
    /// None unless the result is of a script that ended early or with an error.
    pub fn of(result: &TestResult) -> Option<Self> {
        let transcript = result.output.transcript()?;
        let has_failed = transcript.status != 0 || transcript.timeout.is_some();
        let step = transcript.failing_step().filter(|_| has_failed)?;
        Some(Self {
            label: start_of(&step.label, MAX_LINE),
            command: start_of(step.command.as_deref().unwrap_or_default(), MAX_TEXT),
            culprit: transcript.culprit().map(FailedCommand::new),
            output: start_of(&step.output, MAX_TEXT),
        })
    }

    /// For the page, with at most `limit` bytes of each command and each output.
    pub(super) fn json(&self, limit: usize, mark_differences: MarkDifferences) -> Value {
        let describe = |failed: &FailedCommand| match &failed.check {
            Some(check) => json!({ "check": check_json(check, mark_differences) }),
            None => json!({
                "command": start_of(&failed.command, limit),
                "status": failed.status,
                "timed_out": failed.timed_out,
                "output": start_of(&failed.output, limit),
            }),
        };
        json!({
            "label": self.label,
            "command": start_of(&self.command, limit),
            "culprit": self.culprit.as_ref().map(describe),
            "output": start_of(&self.output, limit),
        })
    }
}

impl FailedCommand {
    fn new(command: &CommandResult) -> Self {
        // Standard error comes last, and a redirected file first.
        let printed = command.printed.last().filter(|_| command.piped_output.is_empty());
        let output = printed.map_or(&command.piped_output, |printed| &printed.text);
        Self {
            command: start_of(&command.command, MAX_TEXT),
            status: command.status,
            timed_out: command.time_limit == TimeLimit::Reached,
            output: start_of(output, MAX_TEXT),
            check: command.failed_check.as_deref().map(shortened_check),
        }
    }
}

fn shortened_check(check: &FailedCheck) -> FailedCheck {
    let short = |text: &str| start_of(text, MAX_LINE);
    let values = check.values.iter().take(MAX_LINES);
    FailedCheck {
        file: short(&check.file),
        line: check.line,
        directive: short(&check.directive),
        problem: short(&check.problem),
        values: values.map(|(name, value)| (short(name), short(value))).collect(),
        lines: check.lines.iter().take(MAX_LINES).map(shortened_line).collect(),
        later_failures: check.later_failures.iter().take(MAX_LINES).copied().collect(),
    }
}

fn shortened_line(line: &InputLine) -> InputLine {
    let text = start_of(&line.text, MAX_LINE);
    let role = match &line.role {
        // The range comes from a file, and may not even fit the whole line.
        LineRole::Unwanted(blamed) => {
            let end = text.floor_char_boundary(blamed.end);
            LineRole::Unwanted(text.floor_char_boundary(blamed.start).min(end)..end)
        }
        other => other.clone(),
    };
    let compared = line
        .compared
        .as_ref()
        .map(|part| text.floor_char_boundary(part.start)..text.floor_char_boundary(part.end));
    InputLine { number: line.number, text, role, compared }
}

fn check_json(check: &FailedCheck, mark_differences: MarkDifferences) -> Value {
    let describe = |(line, runs): (&InputLine, _)| {
        let role = match line.role {
            LineRole::Context => "context",
            LineRole::Expected => "expected",
            LineRole::Actual => "actual",
            LineRole::Unwanted(_) => "unwanted",
        };
        json!([role, line.number, runs])
    };
    let lines = check.lines.iter().zip(mark_differences(&check.lines));
    json!({
        "line": check.line,
        "directive": check.directive,
        "problem": check.problem,
        "values": check.values,
        "later": check.later_failures,
        "lines": Vec::from_iter(lines.map(describe)),
    })
}

fn start_of(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{}…", prefix(text, limit)) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use results::{Output, Step, TestCode, Transcript};

    use super::*;

    fn command(command: &str, status: i32, is_piped: bool) -> CommandResult {
        CommandResult { command: command.to_owned(), status, is_piped, ..CommandResult::default() }
    }

    fn transcript(status: i64, commands: Vec<CommandResult>) -> Transcript {
        let (label, command) = ("RUN: at line 1".to_owned(), Some("line".to_owned()));
        let step = Step { label, line: Some(1), command, commands, ..Step::default() };
        Transcript { status, steps: vec![step], ..Transcript::default() }
    }

    fn culprit(output: impl Into<Output>) -> String {
        FailedStep::of(&TestResult::new(TestCode::Fail, output)).unwrap().culprit.unwrap().command
    }

    #[test]
    fn the_first_failure_of_the_last_pipeline_is_to_blame() {
        let commands = [("a", 1, false), ("b", -6, false), ("c", 0, true), ("d", 2, true)];
        let commands = commands.map(|(name, status, is_piped)| command(name, status, is_piped));
        assert_eq!(culprit(transcript(2, commands.to_vec())), "b");
    }

    #[test]
    fn in_lits_text_a_command_before_one_that_passed_is_found() {
        let text = transcript(1, vec![command("a", 1, false), command("b", 0, true)]).to_string();
        assert_eq!(culprit(Output::parse(&text)), "a");
    }

    #[test]
    fn a_script_that_passed_has_no_failed_step() {
        let passed = transcript(0, vec![command("a", 0, false)]);
        assert!(FailedStep::of(&TestResult::new(TestCode::Xpass, passed)).is_none());
    }

    proptest! {
        #[test]
        fn the_blamed_part_is_always_in_its_line(
            length in 0..600_usize,
            start in 0..1300_usize,
            end in 0..1300_usize,
        ) {
            let role = LineRole::Unwanted(start..end);
            let line = shortened_line(&InputLine { number: None, text: "é".repeat(length), role, compared: None });
            let LineRole::Unwanted(blamed) = line.role else { unreachable!() };
            prop_assert!(line.text.get(blamed).is_some());
        }
    }
}
