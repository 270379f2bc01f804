//! The record of a test's commands, in lit's layout.

use std::fmt::Write;
use std::fs::File;
use std::path::PathBuf;

use suite::script::RunLine;
use suite::shell::Word;
use system::capture::Capture;
use system::os::{self, Incident};
use system::text;

use super::Context;
use super::stage::Executed;

const RULE_WIDTH: usize = 26;
const RESET: &str = "\x1b[0m";

#[derive(Default)]
pub struct Transcript(pub String);

impl Transcript {
    /// `shown` is the line's command with the files that it reads filled in, unless one is missing.
    pub fn run_line(&mut self, line: &RunLine, shown: Option<&str>) {
        _ = match shown {
            _ if line.command.is_empty() => {
                writeln!(self.0, "# {} has no command after substitutions", line.label)
            }
            Some(command) => writeln!(self.0, "# {}\n{command}", line.label),
            None => writeln!(self.0, "# {}", line.label),
        };
    }

    pub fn note(&mut self, kind: &str, message: &str) {
        _ = writeln!(self.0, "# {kind}: {message}");
    }

    pub fn command(
        &mut self,
        words: &[Word],
        executed: &Executed,
        written: &[(String, PathBuf)],
        context: &Context<'_>,
    ) {
        self.0 += "# executed command:";
        let negations = words.iter().take_while(|word| word.text == "!").count();
        self.0 += &" !".repeat(negations);
        for word in &words[negations..] {
            _ = write!(self.0, " {}", text::shell_word(&word.text));
        }
        self.0.push('\n');
        let has_failed = executed.status != 0;
        for (name, path) in written.iter().filter(|(_, path)| has_failed && path.is_file()) {
            let mut contents = Capture::new(context.output_limit);
            if File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut contents)).is_ok()
            {
                self.block(&format!("redirected output from '{name}'"), &contents);
            }
        }
        let has_output = self.block("command stdout", &executed.stdout)
            | self.block("command stderr", &executed.stderr);
        if !has_output && (has_failed || context.has_timeout) {
            self.note("note", "command had no output on stdout or stderr");
        }
        if has_failed {
            let is_exception = os::IS_WINDOWS && !(0..=255).contains(&executed.status);
            let status = if is_exception {
                format!("{:#x}", executed.status)
            } else {
                executed.status.to_string()
            };
            self.note("error", &format!("command failed with exit status: {status}"));
        }
        if context.has_timeout && context.tree.is_cancelled() {
            self.note("error", "command reached timeout: True");
        }
        if let Some(incident) = executed.incident {
            self.incident(incident);
        }
        if let Some(breakdown) = &executed.breakdown {
            self.note("error", breakdown);
        }
    }

    pub fn incident(&mut self, incident: Incident) {
        match incident {
            Incident::ChildHeldOutput => {
                let seconds = os::LEAK_GRACE.as_secs();
                self.note(
                    "warning",
                    &format!(
                        "a child of this command still held its output after {seconds} s, and was ended"
                    ),
                );
            }
            Incident::UsedTerminal => {
                self.note("error", "the command tried to use the terminal, and was ended")
            }
            Incident::StayedStopped => self.note(
                "error",
                "the command was stopped by a signal and not continued, and was ended",
            ),
        }
    }

    /// False if there was nothing but white space to show.
    fn block(&mut self, title: &str, capture: &Capture) -> bool {
        let output = capture.text().replace("\r\n", "\n");
        if text::trim(&output).is_empty() {
            return false;
        }
        _ = writeln!(self.0, "# .---{title:-<RULE_WIDTH$}");
        // A colour must neither spill onto the margin nor be lost at it.
        let mut colour = None;
        for line in output.split_terminator([
            '\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
        ]) {
            self.0.extend([colour.map_or("", |_| RESET), "# | ", colour.unwrap_or(""), line, "\n"]);
            let last_escape = line
                .rfind("\x1b[")
                .and_then(|start| Some(&line[start..=start + line[start..].find('m')?]));
            colour = last_escape
                .map_or(colour, |escape| (escape != RESET && escape != "\x1b[m").then_some(escape));
        }
        let remark = capture.truncation().map_or_else(String::new, |(kept, total)| {
            format!("data was truncated ({kept}/{total}) (change limit with -D output_limit=N)")
        });
        _ = writeln!(self.0, "{}# `---{remark:-<RULE_WIDTH$}", colour.map_or("", |_| RESET));
        true
    }
}
