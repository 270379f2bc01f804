//! Adds to a failing step what a reader needs, so that a result need not keep FileCheck's input.

use std::sync::atomic::AtomicBool;

use filecheck::internals::{self, Role};
use results::{FailedCheck, InputLine, LineRole, Output};
use suite::script::Directives;
use system::text;

use crate::shell::{CheckCall, FailedLine};

/// Gives the last step of `output` its source and its failed checks. `failed` is of the same run.
pub fn attach(
    output: &mut Output,
    failed: &FailedLine,
    directives: &Directives,
    cancel: &AtomicBool,
) {
    let Output::Transcript(transcript) = output else { return };
    let Some(step) = transcript.steps.last_mut() else { return };
    step.source = step.line.and_then(|line| directives.run_text(line)).map(str::to_owned);
    for command in &failed.commands {
        if let Some((call, recorded)) =
            command.mismatch.as_ref().zip(step.commands.get_mut(command.index))
        {
            recorded.failed_check = failed_check(call, cancel).map(Box::new);
        }
    }
}

fn failed_check(call: &CheckCall, cancel: &AtomicBool) -> Option<FailedCheck> {
    let case = call.case(cancel);
    let file = Some(case.check_file()).filter(|file| file.is_file())?;
    let mismatch = internals::explain(&case, &std::fs::read(&file).ok()?)?;
    Some(FailedCheck {
        file: text::from_os(file),
        line: mismatch.line,
        directive: shown(&mismatch.directive),
        problem: mismatch.problem.to_string(),
        values: mismatch.values.iter().map(|(name, value)| (shown(name), shown(value))).collect(),
        lines: mismatch.lines.iter().map(input_line).collect(),
    })
}

fn input_line(line: &internals::InputLine) -> InputLine {
    let mut text = shown(&line.text);
    let role = match &line.role {
        Role::Context => LineRole::Context,
        Role::Expected => LineRole::Expected,
        Role::Actual => LineRole::Actual,
        // Decoding can change the length of each part.
        Role::Unwanted(blamed) => {
            let [before, inside, after] =
                [0..blamed.start, blamed.clone(), blamed.end..line.text.len()]
                    .map(|part| shown(&line.text[part]));
            let blamed = before.len()..before.len() + inside.len();
            text = [before, inside, after].concat();
            LineRole::Unwanted(blamed)
        }
    };
    InputLine { number: line.number, text, role }
}

fn shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
