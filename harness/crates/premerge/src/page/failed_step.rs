//! The RUN line that failed, cut down to what the page shows first.

use results::{CommandResult, FailedCheck, TestResult};

use crate::excerpt::prefix;

/// The most that is kept of one command line, and of what one command printed.
const MAX_TEXT: usize = 4 << 10;

/// The step that ended a shell test. Its size does not grow with the test's output.
#[derive(Debug)]
pub struct FailedStep {
    /// Such as "RUN: at line 3".
    pub label: String,
    /// After substitutions.
    pub command: String,
    /// The first and the last command of its last pipeline that failed.
    pub failed: Vec<FailedCommand>,
}

/// A command with a status other than 0.
#[derive(Debug)]
pub struct FailedCommand {
    pub command: String,
    pub status: i32,
    /// The start of what it printed.
    pub output: String,
    pub check: Option<Box<FailedCheck>>,
}

impl FailedStep {
    /// None unless the result has steps, and a command of the last one failed.
    pub fn of(result: &TestResult) -> Option<Self> {
        let step = result.output.failing_step()?;
        let pipeline = &step.commands[step.last_pipeline_start()..];
        let mut failed = pipeline.iter().filter(|command| command.status != 0);
        let failed = [Some(failed.next()?), failed.next_back()];
        Some(Self {
            label: start_of(&step.label),
            command: start_of(step.command.as_deref().unwrap_or_default()),
            failed: failed.into_iter().flatten().map(FailedCommand::new).collect(),
        })
    }
}

impl FailedCommand {
    fn new(command: &CommandResult) -> Self {
        let output = command.printed.last().map_or(&command.piped_output, |printed| &printed.text);
        Self {
            command: start_of(&command.command),
            status: command.status,
            output: start_of(output),
            check: command.failed_check.clone(),
        }
    }
}

fn start_of(text: &str) -> String {
    if text.len() <= MAX_TEXT { text.to_owned() } else { format!("{}…", prefix(text, MAX_TEXT)) }
}
