//! Steps as text, in the layout of lit's transcript. `parse` is the inverse.

use std::fmt::{self, Display, Formatter, Write};

use crate::steps::{CommandResult, Printed, Remark, Shell, Step, Stream, TimeLimit, Transcript};

pub(crate) const STDOUT: &str = "Command Output (stdout):\n--\n";
pub(crate) const STDERR: &str = "Command Output (stderr):\n--\n";
pub(crate) const CLOSING: &str = "\n--\n";
pub(crate) const NO_COMMAND: &str = " has no command after substitutions";
pub(crate) const EXECUTED: &str = "# executed command:";
pub(crate) const MARGIN: &str = "# | ";
pub(crate) const NO_OUTPUT: &str = "# note: command had no output on stdout or stderr\n";
pub(crate) const FAILED: &str = "# error: command failed with exit status: ";
pub(crate) const TIMED_OUT: &str = "# error: command reached timeout: True\n";

const RULE_WIDTH: usize = 26;
const RESET: &str = "\x1b[0m";
/// Where Python's `splitlines` splits.
const LINE_ENDS: [char; 10] =
    ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];

impl Display for Transcript {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.heading())?;
        if self.preface.is_empty() && self.steps.is_empty() {
            return Ok(());
        }
        out.write_str(if self.shell == Shell::Internal { STDOUT } else { STDERR })?;
        out.write_str(&self.preface)?;
        out.write_str(&self.text_from(0))
    }
}

impl Transcript {
    /// All that comes before the section that holds the steps.
    pub(crate) fn heading(&self) -> String {
        let mut heading = format!("Exit Code: {}\n", self.status);
        if let Some(seconds) = self.timeout {
            _ = writeln!(heading, "Timeout: Reached timeout of {seconds} seconds");
        }
        heading.push('\n');
        if let Shell::External { stdout } = &self.shell
            && !stdout.is_empty()
        {
            heading.extend([STDOUT, stdout, CLOSING]);
        }
        heading
    }

    /// The text of its standard output's section, and of its standard error's.
    pub fn sections(&self) -> (String, String) {
        let steps = self.preface.clone() + &self.text_from(0);
        let steps = steps.strip_suffix(CLOSING).unwrap_or(&steps).to_owned();
        match &self.shell {
            Shell::Internal => (steps, String::new()),
            Shell::External { stdout } => (stdout.clone(), steps),
        }
    }

    /// The steps from the one at `first` on, and the end of their section.
    pub(crate) fn text_from(&self, first: usize) -> String {
        let mut text = String::new();
        for Step { label, command, commands, output, .. } in &self.steps[first..] {
            _ = match (&self.shell, command.as_deref()) {
                (Shell::External { .. }, command) => {
                    writeln!(text, "{} # {label}", command.unwrap_or_default())
                }
                (Shell::Internal, None) => writeln!(text, "# {label}"),
                (Shell::Internal, Some("")) => writeln!(text, "# {label}{NO_COMMAND}"),
                (Shell::Internal, Some(command)) => writeln!(text, "# {label}\n{command}"),
            };
            for command in commands {
                _ = write!(text, "{command}");
            }
            text += output;
        }
        text + if self.is_unclosed { "" } else { CLOSING }
    }
}

impl Display for CommandResult {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let space = if self.command.is_empty() { "" } else { " " };
        writeln!(out, "{EXECUTED}{space}{}", self.command)?;
        self.printed.iter().try_for_each(|printed| printed.fmt(out))?;
        if !self.has_output() && (self.status != 0 || self.time_limit != TimeLimit::None) {
            out.write_str(NO_OUTPUT)?;
        }
        if self.is_exception {
            writeln!(out, "{FAILED}{:#x}", self.status)?;
        } else if self.status != 0 {
            writeln!(out, "{FAILED}{}", self.status)?;
        }
        if self.time_limit == TimeLimit::Reached {
            out.write_str(TIMED_OUT)?;
        }
        self.remarks.iter().try_for_each(|remark| remark.fmt(out))
    }
}

impl Display for Printed {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let title = match &self.stream {
            Stream::File(name) => &format!("redirected output from '{name}'"),
            Stream::Stdout => "command stdout",
            Stream::Stderr => "command stderr",
        };
        writeln!(out, "# .---{title:-<RULE_WIDTH$}")?;
        // A colour must neither spill onto the margin nor be lost at it.
        let mut colour = "";
        let reset = |colour: &str| if colour.is_empty() { "" } else { RESET };
        let text = self.text.replace("\r\n", "\n");
        for line in text.split_terminator(LINE_ENDS) {
            writeln!(out, "{}{MARGIN}{colour}{line}", reset(colour))?;
            if let Some(start) = line.rfind("\x1b[")
                && let Some(length) = line[start..].find('m')
            {
                let escape = &line[start..=start + length];
                colour = if escape == RESET || escape == "\x1b[m" { "" } else { escape };
            }
        }
        let remark = self.truncation.map_or_else(String::new, |(kept, total)| {
            format!("data was truncated ({kept}/{total}) (change limit with -D output_limit=N)")
        });
        writeln!(out, "{}# `---{remark:-<RULE_WIDTH$}", reset(colour))
    }
}

impl Display for Remark {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Note(text) => writeln!(out, "# note: {text}"),
            Self::Warning(text) => writeln!(out, "# warning: {text}"),
            Self::Error(text) => writeln!(out, "# error: {text}"),
        }
    }
}
