//! The shell script that runs the crashed command on a file, and exits 0 if it crashes as before.

use std::path::Path;

use results::crash::{Crash, Frame};
use runner::run::Stopped;
use system::text::{self, shell_word};

use super::input::{Argument, CrashInput};

/// How many frames from the top of the stack have to be the same.
const FRAMES: usize = 3;
/// The script gives the command a temporary folder of its own, and the run's is gone afterwards.
const TEMP_VARIABLES: [&str; 4] = ["TMP", "TMPDIR", "TEMP", "TEMPDIR"];

/// One thing by which the crash is known.
pub(super) struct Sign {
    /// For the user.
    pub description: String,
    /// A command that succeeds if the sign is there.
    test: String,
}

impl Sign {
    /// `status` is the shell's.
    pub fn of_status(status: i32) -> Self {
        Self {
            description: format!("exit status {status}"),
            test: format!("[ $status = {status} ]"),
        }
    }

    /// The message, unless there is none. `file` is the input, which has another name each time.
    pub fn of_message(crash: &Crash<'_>, file: &str) -> Option<Self> {
        // An assertion's place tells it from others with the same text.
        let place = crash.place.split_once(": ").map_or("", |(_program, place)| place);
        let message = format!("{place}{}", crash.message?);
        let parts: Vec<_> = message.split(file).map(without_numbering).collect();
        Some(Self::in_log(message.clone(), &format!("{}[[:space:]]*$", parts.join(".*"))))
    }

    pub fn of_frames(crash: &Crash<'_>) -> Vec<Self> {
        let sign = |frame: &Frame<'_>| {
            let (number, name) = (frame.number, frame.name());
            let pattern = format!("^ *#?{number} (.*[ /(])?{}([ ()]|$)", escaped(name));
            Self::in_log(format!("#{number} {name}"), &pattern)
        };
        crash.frames.iter().take(FRAMES).map(sign).collect()
    }

    fn in_log(description: String, pattern: &str) -> Self {
        let test = format!("LC_ALL=C grep -aqE -e {} \"$scratch/log\"", shell_word(pattern));
        Self { description, test }
    }
}

/// The command as a script runs it.
pub(super) struct Script<'a> {
    pub stopped: &'a Stopped,
    pub input: &'a CrashInput,
    /// The file that it runs on if it is given none, as cvise does.
    pub default_file: &'a str,
}

impl Script<'_> {
    /// Prints the command's messages, and exits with its status.
    pub fn reporting(&self) -> String {
        self.running("", &self.input.arguments) + "cat \"$scratch/log\" >&2\nexit $status\n"
    }

    /// Has a C compiler write the input to `file` with its `#include`s expanded.
    pub fn preprocessing(&self, file: &Path) -> String {
        // clang refuses a second action, and `-verify` would miss its diagnostics.
        let is_action = |flag: &str| {
            ["-S", "-c", "-fsyntax-only", "-analyze"].contains(&flag)
                || ["-emit-", "-ast-", "-verify"].iter().any(|start| flag.starts_with(start))
        };
        let mut arguments = self.input.arguments.clone();
        arguments.retain(|it| !matches!(it, Argument::Text(flag) if is_action(flag)));
        let added = ["-E", "-P", "-o", &text::from_os(file)].map(str::to_owned);
        arguments.extend(added.map(Argument::Text));
        self.running("", &arguments)
    }

    /// A smaller input can send a compiler into a loop, so the command gets only `seconds`.
    pub fn recognising(&self, signs: &[Sign], seconds: u64) -> String {
        let tests: String = signs.iter().map(|sign| format!("{} || exit 1\n", sign.test)).collect();
        self.running(&format!("  ulimit -t {seconds}\n"), &self.input.arguments) + &tests
    }

    fn running(&self, limit: &str, arguments: &[Argument]) -> String {
        let (invocation, input) = (&self.stopped.invocation, self.input);
        let mut words = vec!["exec env -i".to_owned()];
        for (name, value) in &invocation.environment {
            if !TEMP_VARIABLES.contains(&name.as_str()) && !name.starts_with("RLIT_") {
                words.push(shell_word(&format!("{name}={value}")).into_owned());
            }
        }
        words.push(TEMP_VARIABLES.map(|name| format!("{name}=\"$scratch\"")).join(" "));
        let mut command = shell_word(&text::from_os(&self.stopped.program)).into_owned();
        for argument in arguments {
            command += " ";
            command += &match argument {
                Argument::Text(text) => shell_word(text),
                Argument::Input => "\"$file\"".into(),
                Argument::Output => "\"$scratch/output\"".into(),
            };
        }
        // A copy of the file has to find what the file includes from beside it.
        if let Some(folder) = input.file.parent().filter(|_| input.has_includes()) {
            command += &format!(" -I {}", shell_word(&text::from_os(folder)));
        }
        words.push(command);
        format!(
            r#"#!/bin/sh
# Written by rlit --reduce, version 1. Exits 0 if FILE makes the command crash as it did in the test.
# Usage: interesting.sh [FILE]
file=${{1:-{default}}}
case $file in /*) ;; *) file=$PWD/$file ;; esac
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' INT TERM
(
  cd {folder} || exit 1
  ulimit -c 0
{limit}  {command}
) < {stdin} > /dev/null 2> "$scratch/log"
status=$?
"#,
            default = shell_word(self.default_file),
            folder = shell_word(&text::from_os(&invocation.folder)),
            command = words.join(" \\\n    "),
            stdin = if input.is_on_stdin() { "\"$file\"" } else { "/dev/null" },
        )
    }
}

/// A regex for the text, in which addresses and the numbers of values and nodes may be any.
fn without_numbering(text: &str) -> String {
    let mut regex = String::new();
    for part in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let word = part.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        regex += match word {
            _ if word.starts_with("0x") => "0x[0-9a-fA-F]+",
            _ if word.strip_prefix('t').is_some_and(is_number) => "t[0-9]+",
            _ if is_number(word) && regex.ends_with('%') => "[0-9]+",
            _ => word,
        };
        regex += &escaped(&part[word.len()..]);
    }
    regex
}

fn escaped(text: &str) -> String {
    let mut regex = String::new();
    for c in text.chars() {
        regex.extend(r"\.[()*+?{|^$".contains(c).then_some('\\'));
        regex.push(c);
    }
    regex
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_smaller_input_renumbers_is_left_open() {
        assert_eq!(
            without_numbering("t12: i32 = f(%3, 0x7fa0) [7]"),
            r"t[0-9]+: i32 = f\(%[0-9]+, 0x[0-9a-fA-F]+\) \[7]"
        );
    }
}
