//! What the outcome of `--gpu-check` does to a test's result.

use cuda::check::TestReport;
use results::{
    CommandResult, GpuCheck, Note, Output, Printed, Shell, Stream, TestCode, TestResult,
};

/// How the check appears among a step's commands.
const COMMAND: &str = "rlit --gpu-check";

pub fn apply(
    TestReport { outcome, text }: TestReport,
    result: &mut TestResult,
    awaits_xfail: bool,
) {
    if matches!(result.code, TestCode::Unsupported | TestCode::Excluded | TestCode::Skipped) {
        return;
    }
    result.gpu_check = Some(outcome);
    let would_pass = !result.code.is_failure() || (awaits_xfail && result.code == TestCode::Fail);
    let has_passed = !result.code.is_failure() && result.code != TestCode::Xfail;
    match outcome {
        // A finding must not be the failure that XFAIL wants: without the check, that is an XPASS.
        GpuCheck::Failed if has_passed && !awaits_xfail => {
            result.code = TestCode::Fail;
            return add_as_failed_command(&mut result.output, text);
        }
        GpuCheck::NotChecked if would_pass => result.code = TestCode::Unresolved,
        // The test's own failure stays the one that is shown first.
        GpuCheck::Failed | GpuCheck::NotChecked => {}
        GpuCheck::Clean | GpuCheck::NoCuda | GpuCheck::OtherChecker | GpuCheck::ListedUnchecked => {
            return;
        }
    }
    result.notes.push(Note::Text(format!("{COMMAND}:\n{}", text.trim_end())));
}

/// Reports find a failure's cause and its place in the last step.
fn add_as_failed_command(output: &mut Output, text: String) {
    let Output::Transcript(transcript) = output else {
        return *output = format!("{output}\n{COMMAND}:\n{text}").trim_start().into();
    };
    transcript.status = 1;
    match (transcript.steps.last_mut(), &transcript.shell) {
        (Some(step), Shell::Internal) => step.commands.push(CommandResult {
            command: COMMAND.to_owned(),
            status: 1,
            printed: vec![Printed { stream: Stream::Stderr, text, truncation: None }],
            ..CommandResult::default()
        }),
        (Some(step), Shell::External { .. }) => step.output += &format!("{COMMAND}:\n{text}"),
        (None, _) => transcript.preface += &format!("{COMMAND}:\n{text}"),
    }
}
