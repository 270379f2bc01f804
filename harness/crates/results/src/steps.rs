//! What a shell test did: its RUN lines, their commands, and what those printed.

use serde::{Deserialize, Serialize};
use system::capture::Capture;
use system::text;

use crate::check::FailedCheck;

/// One run of a test's script. It displays as lit's transcript.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    /// The script's exit code.
    pub status: i64,
    /// The limit in seconds, if the script reached it.
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub shell: Shell,
    /// What the shell said before the first step, such as a syntax error.
    #[serde(skip_serializing_if = "is_default")]
    pub preface: String,
    /// The RUN lines that started.
    pub steps: Vec<Step>,
    /// It was read from text, which tells neither pipelines nor failed checks.
    #[serde(skip_serializing_if = "is_default")]
    pub was_parsed: bool,
    /// That text did not end with lit's closing line.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unclosed: bool,
}

/// The shell that ran a script.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shell {
    #[default]
    Internal,
    /// Its steps come from its standard error. Nothing tells which step printed what on `stdout`.
    External { stdout: String },
}

/// One RUN line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// Such as "RUN: at line 3".
    pub label: String,
    /// In the test's file. None for a command that the format adds.
    pub line: Option<usize>,
    /// The line as it is written. Only a failing step that is to be explained has it.
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<String>,
    /// After substitutions. None if a `%{readfile:...}` in it names no file.
    pub command: Option<String>,
    /// The commands that the internal shell ran, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub commands: Vec<CommandResult>,
    /// Text that belongs to no one command, such as all that an external shell prints.
    #[serde(skip_serializing_if = "is_default")]
    pub output: String,
}

/// What one command of a pipeline did.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandResult {
    /// Its words, quoted for a shell, without redirects.
    pub command: String,
    /// Negative for a signal.
    pub status: i32,
    /// The status is the code of a Windows exception, and is shown in hex.
    #[serde(skip_serializing_if = "is_default")]
    pub is_exception: bool,
    /// It is in one pipeline with the command before it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_piped: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub time_limit: TimeLimit,
    #[serde(skip_serializing_if = "is_default")]
    pub printed: Vec<Printed>,
    #[serde(skip_serializing_if = "is_default")]
    pub remarks: Vec<Remark>,
    /// Only a failing step that is to be explained has it.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_check: Option<Box<FailedCheck>>,
    /// Likewise: what a failed command with no other output sent to the built-in FileCheck.
    #[serde(skip_serializing_if = "is_default")]
    pub piped_output: String,
    /// Likewise: a line for a POSIX shell that runs a failed command again, with its input.
    #[serde(skip_serializing_if = "is_default")]
    pub rerun: Option<Box<RerunLine>>,
    /// Likewise: the program's own status, if `not` or `!` has turned it into another.
    #[serde(skip_serializing_if = "is_default")]
    pub status_under_not: Option<i32>,
}

/// A command that a user can paste.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RerunLine {
    /// Where it has to run.
    pub folder: String,
    pub command: String,
}

/// How a command stood to its test's time limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeLimit {
    #[default]
    None,
    Kept,
    Reached,
}

/// What a command wrote to one place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Printed {
    pub stream: Stream,
    pub text: String,
    /// How many bytes were kept of how many, if some were not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncation: Option<(usize, u64)>,
}

/// Where a command's output went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    /// A file, as its redirect names it.
    File(String),
    Stdout,
    Stderr,
}

/// What the shell has to say about a command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    Note(String),
    Warning(String),
    Error(String),
}

impl Transcript {
    /// The step that ended the script.
    pub fn failing_step(&self) -> Option<&Step> {
        self.last_run_line().map(|index| &self.steps[index]).or(self.steps.last())
    }

    /// The command that is to blame for the script's end: the first that failed in its last pipeline.
    pub fn culprit(&self) -> Option<&CommandResult> {
        let step = self.failing_step()?;
        // Text does not tell where a pipeline starts.
        let start = if self.was_parsed { 0 } else { step.last_pipeline_start() };
        let failed = step.commands[start..].iter().filter(|command| command.status != 0);
        // What a check makes of the output of a command that has failed is beside the point.
        failed.min_by_key(|command| command.failed_check.is_some())
    }

    /// The index of the last step that comes from a RUN line.
    pub(crate) fn last_run_line(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| step.line.is_some())
    }
}

impl Step {
    /// The index in `commands` at which the last pipeline starts.
    pub fn last_pipeline_start(&self) -> usize {
        self.commands.iter().rposition(|command| !command.is_piped).unwrap_or(0)
    }
}

impl CommandResult {
    /// Whether it printed anything on standard output or standard error.
    pub fn has_output(&self) -> bool {
        self.printed.iter().any(|printed| !matches!(printed.stream, Stream::File(_)))
    }

    /// What it printed. With no output of its own, its messages have gone down the pipe or into a
    /// file, as with `2>&1`.
    pub fn messages(&self) -> String {
        let is_shown = |stream: &Stream| matches!(stream, Stream::File(_)) != self.has_output();
        let mut messages = self.piped_output.clone();
        for printed in self.printed.iter().filter(|printed| is_shown(&printed.stream)) {
            messages.extend((!messages.is_empty() && !messages.ends_with('\n')).then_some('\n'));
            messages += &printed.text;
        }
        messages
    }

    /// The status of the program itself, as far as that is known.
    pub fn own_status(&self) -> i32 {
        self.status_under_not.unwrap_or(self.status)
    }

    /// `FileCheck`, `FileCheck-22`, or a port such as `filecheck`.
    pub fn is_filecheck(&self) -> bool {
        self.program().to_ascii_lowercase().starts_with("filecheck")
    }

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        let is_prefix = |word: &&str| {
            ["not", "!", "env", "--crash"].contains(word)
                || word.contains('=')
                || word.ends_with("/not")
        };
        let path = self.command.split(' ').find(|word| !is_prefix(word)).unwrap_or_default();
        path.trim_matches('\'').rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl Printed {
    /// None if nothing but white space was captured.
    pub fn new(stream: Stream, capture: &Capture) -> Option<Self> {
        let text = capture.text();
        let is_blank = text::trim(&text).is_empty();
        (!is_blank).then(|| Self { stream, text, truncation: capture.truncation() })
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
