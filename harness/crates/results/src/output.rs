//! A test's output in each of its forms, and the part of it that is about the failure.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::Location;
use crate::render::{MARGIN, STDOUT};
use crate::steps::{Shell, Step, Transcript};

/// How much of a RUN line is searched for the programs that bash traces.
const MAX_COMMAND: usize = 16 << 10;

/// What a test printed. It displays as lit shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    /// A message, or text in no known layout.
    Text(String),
    Transcript(Box<Transcript>),
    Program(Box<ProgramRun>),
}

/// A run of a GoogleTest program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProgramRun {
    /// It runs a whole shard, rather than one test.
    pub is_shard: bool,
    /// With the variables that it was given.
    pub command: String,
    pub text: String,
}

impl Output {
    /// Reads text that another program wrote. The result displays as `text`, whatever that is.
    pub fn parse(text: &str) -> Self {
        if let Some(transcript) = Transcript::parse(text) {
            transcript.into()
        } else if let Some(run) = ProgramRun::parse(text) {
            run.into()
        } else {
            text.into()
        }
    }

    /// The steps, if this is a shell test's output.
    pub fn transcript(&self) -> Option<&Transcript> {
        match self {
            Self::Transcript(transcript) => Some(transcript),
            _ => None,
        }
    }

    /// The step that ended the script.
    pub fn failing_step(&self) -> Option<&Step> {
        self.transcript()?.failing_step()
    }

    /// The heading and the failing RUN line of a transcript; all of any other output. Stored
    /// signatures are made from this text, so it must not change.
    pub fn failure_text(&self) -> String {
        let Some((transcript, last)) = self.transcript().and_then(with_last_run_line) else {
            return self.to_string();
        };
        let (mut text, step) = (transcript.heading(), transcript.text_from(last));
        if transcript.shell == Shell::Internal {
            return text + STDOUT + &step;
        }
        // The commands of a pipeline trace themselves in any order, so their traces are left out.
        let command = transcript.steps[last].command.as_deref().unwrap_or_default();
        let command = &command[..command.floor_char_boundary(MAX_COMMAND)];
        let is_trace = |line: &str| {
            let program = line.strip_prefix("+ ").and_then(|rest| rest.split_whitespace().next());
            program.is_some_and(|program| command.contains(program.trim_matches('\'')))
        };
        text.pop();
        text.extend(step.split_inclusive('\n').filter(|line| !is_trace(line)));
        text
    }

    /// The internal shell's transcript with `gap` in place of the RUN lines that passed. None if
    /// there are none.
    pub fn without_passed_steps(&self, gap: &str) -> Option<String> {
        let (transcript, last) = with_last_run_line(self.transcript()?)?;
        let has_passed_steps = last > 0 || !transcript.preface.is_empty();
        (transcript.shell == Shell::Internal && has_passed_steps)
            .then(|| transcript.heading() + STDOUT + gap + &transcript.text_from(last))
    }

    /// What the commands of the failing step printed; every line of any other output.
    pub fn printed_lines(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        let transcript = match self {
            Self::Text(text) => return Box::new(text.lines()),
            Self::Program(run) => return Box::new(run.text.lines()),
            Self::Transcript(transcript) => transcript,
        };
        let step = transcript.failing_step();
        let commands = step.into_iter().flat_map(|step| &step.commands);
        let printed = commands.flat_map(|command| &command.printed).map(|printed| &printed.text);
        let stdout = match &transcript.shell {
            Shell::Internal => "",
            Shell::External { stdout } => stdout,
        };
        let unparsed = step.map_or(&transcript.preface, |step| &step.output).lines();
        let unparsed = unparsed.map(|line| line.strip_prefix(MARGIN).unwrap_or(line));
        Box::new(stdout.lines().chain(printed.flat_map(|text| text.lines())).chain(unparsed))
    }

    /// Where FileCheck, built in or not, says that a directive failed, if that is in a file.
    pub fn check_location(&self) -> Option<Location> {
        self.printed_lines().find_map(filecheck_error_location)
    }

    /// The command that runs a failed GoogleTest test or shard again.
    pub fn reproduce_command(&self) -> Option<String> {
        let Self::Program(run) = self else { return None };
        let words = run.command.split(' ').filter(|word| !word.starts_with("GTEST_OUTPUT="));
        Some(words.collect::<Vec<_>>().join(" "))
    }
}

fn with_last_run_line(transcript: &Transcript) -> Option<(&Transcript, usize)> {
    Some((transcript, transcript.last_run_line()?))
}

/// Of a line such as `a.ll:3:10: error: CHECK-NEXT: ...`.
pub(crate) fn filecheck_error_location(line: &str) -> Option<Location> {
    let (place, message) = line.strip_prefix(MARGIN).unwrap_or(line).split_once(": error: ")?;
    let is_directive = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let is_filechecks = message.starts_with("undefined variable")
        || message.split_once(": ").is_some_and(|(word, _)| is_directive(word));
    let (place, column) = place.rsplit_once(':')?;
    let (file, line) = place.rsplit_once(':')?;
    let is_file = !file.is_empty() && !file.starts_with('<') && file != "command line";
    let line = line.parse().ok()?;
    (is_filechecks && is_file && column.parse::<usize>().is_ok())
        .then(|| Location { file: file.to_owned(), line })
}

impl ProgramRun {
    fn parse(text: &str) -> Option<Self> {
        let shard = text.strip_prefix("Script(shard):\n--\n");
        let (command, rest) = shard.or(text.strip_prefix("Script:\n--\n"))?.split_once('\n')?;
        let text = rest.strip_prefix("--\n")?.to_owned();
        Some(Self { is_shard: shard.is_some(), command: command.to_owned(), text })
    }
}

impl fmt::Display for ProgramRun {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = if self.is_shard { "Script(shard)" } else { "Script" };
        write!(out, "{title}:\n--\n{}\n--\n{}", self.command, self.text)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Transcript(transcript) => transcript.fmt(out),
            Self::Program(run) => run.fmt(out),
        }
    }
}

impl Default for Output {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Transcript> for Output {
    fn from(transcript: Transcript) -> Self {
        Self::Transcript(Box::new(transcript))
    }
}

impl From<ProgramRun> for Output {
    fn from(run: ProgramRun) -> Self {
        Self::Program(Box::new(run))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADING: &str = "Exit Code: 1\n\nCommand Output (stdout):\n--\n";
    const PASSED: &str = "# RUN: at line 1\ntrue\n# executed command: true\n";
    const FAILED: &str = "# RUN: at line 2\nFileCheck a.ll\n# executed command: FileCheck a.ll\n\
        # .---command stderr------------\n# | <stdin>:1:1: error: CHECK: no\n\
        # | a.ll:7:10: error: CHECK-NEXT: expected\n# `-----------------------------\n\
        # error: command failed with exit status: 1\n\n--\n";

    #[test]
    fn the_failing_step_of_the_internal_shell_is_found() {
        let output = Output::parse(&[HEADING, PASSED, FAILED].concat());
        let step = output.failing_step().unwrap();
        assert_eq!((step.line, step.command.as_deref()), (Some(2), Some("FileCheck a.ll")));
        assert_eq!(step.commands[0].status, 1);
        assert_eq!(output.failure_text(), [HEADING, FAILED].concat());
        assert_eq!(output.without_passed_steps("…\n"), Some([HEADING, "…\n", FAILED].concat()));
        assert_eq!(output.check_location(), Some(Location { file: "a.ll".to_owned(), line: 7 }));
        let json = serde_json::to_string(&output).unwrap();
        assert_eq!(serde_json::from_str::<Output>(&json).unwrap(), output);
    }

    #[test]
    fn the_failing_step_of_bash_has_all_of_stdout_and_no_traces() {
        let stderr =
            "true # RUN: at line 1\n+ true\na | b # RUN: at line 2\n+ b\n+ a\n+ 1 is odd\n";
        let text = format!("{HEADING}out\n\n--\nCommand Output (stderr):\n--\n{stderr}\n--\n");
        let expected = format!("{HEADING}out\n\n--a | b # RUN: at line 2\n+ 1 is odd\n\n--\n");
        assert_eq!(Output::parse(&text).failure_text(), expected);
    }

    #[test]
    fn a_googletest_command_does_not_write_the_old_report() {
        let text = "Script(shard):\n--\nGTEST_OUTPUT=json:/tmp/a GTEST_SHUFFLE=0 ./t\n--\nlost";
        let output = Output::parse(text);
        assert_eq!(output.reproduce_command().as_deref(), Some("GTEST_SHUFFLE=0 ./t"));
        assert_eq!(output.failure_text(), text);
    }
}
