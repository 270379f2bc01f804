//! Adds to a failing step what a reader needs, so that a result need not keep FileCheck's input.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use filecheck::internals::{self, Role};
use results::{FailedCheck, InputLine, LineRole, Output};
use suite::script::Directives;
use system::os::Environment;
use system::text;

use crate::shell::{CheckCall, FailedLine, rerun_line};

/// Gives the last step of `output` its source and its failed checks. `failed` is of the same run,
/// which started with `environment`.
pub fn attach(
    output: &mut Output,
    failed: &FailedLine,
    directives: &Directives,
    environment: &Environment,
    cancel: &AtomicBool,
) {
    let Output::Transcript(transcript) = output else { return };
    let Some(step) = transcript.steps.last_mut() else { return };
    step.source = step.line.and_then(|line| directives.run_text(line)).map(str::to_owned);
    for command in &failed.commands {
        let Some(recorded) = step.commands.get_mut(command.index) else { continue };
        if let Some(call) = &command.mismatch {
            recorded.failed_check = failed_check(call, cancel).map(Box::new);
        }
        if let Some(at) = command.invocation.filter(|_| recorded.failed_check.is_none()) {
            let own_status = failed.invocations[at].status;
            recorded.status_under_not = Some(own_status).filter(|&own| own != recorded.status);
            recorded.rerun = Some(Box::new(rerun_line(&failed.invocations[..=at], environment)));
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
        later_failures: mismatch.later_failures,
    })
}

fn input_line(line: &internals::InputLine) -> InputLine {
    let mut text = shown(&line.text);
    // Decoding can change the length of each part.
    let mut decoded = |part: &Range<usize>| {
        let [before, inside, after] = [0..part.start, part.clone(), part.end..line.text.len()]
            .map(|part| shown(&line.text[part]));
        let part = before.len()..before.len() + inside.len();
        text = [before, inside, after].concat();
        part
    };
    let role = match &line.role {
        Role::Context => LineRole::Context,
        Role::Expected => LineRole::Expected,
        Role::Actual => LineRole::Actual,
        Role::Unwanted(blamed) => LineRole::Unwanted(decoded(blamed)),
    };
    let compared = line.compared.as_ref().map(decoded);
    InputLine { number: line.number, text, role, compared }
}

fn shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
