//! `test_errors FILE COMPILER [ARG...]`: the diagnostics must be those that the file announces.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use system::{paths, text};

use super::annotations::{self, Expected};
use super::compiler::{Compiled, Compiler};
use super::messages::{Level, Message};
use super::source::{Source, invalid, mismatch};
use crate::tools::call::{Call, ToolError};

pub fn run(call: &Call<'_>) -> Result<(), ToolError> {
    let [_, file, program, arguments @ ..] = call.args else {
        return Err(invalid(&call.args[0], "expected FILE COMPILER [ARGUMENT...]"));
    };
    let source = Source::read(call, file)?;
    let expected = annotations::diagnostics(&source)?;
    let compiler = Compiler::new(call, program, arguments)?;
    let Compiled { status, output } = compiler.compile(&source)?;

    let own_path = paths::real(&source.path);
    let (mut by_line, mut elsewhere) = (BTreeMap::<usize, Line<'_>>::new(), String::new());
    for message in output.lines().filter_map(Message::read) {
        match message.place {
            Some((file, line)) if paths::real(&text::join(compiler.folder(), file)) == own_path => {
                by_line.entry(line).or_default().reported.push(message);
            }
            // It only explains another diagnostic, and no annotation could reach it.
            Some(_) if message.level == Level::Because => {}
            Some((file, line)) => _ = writeln!(elsewhere, "{file}:{line}:\n+ {message}"),
            None => _ = writeln!(elsewhere, "In no file:\n+ {message}"),
        }
    }
    for expectation in &expected {
        by_line.entry(expectation.line).or_default().expected.push(expectation);
    }
    let source_lines: Vec<&str> = source.text.lines().collect();
    let mut differences = String::new();
    for (number, line) in by_line {
        let (unmatched, code) =
            (line.unmatched(), source_lines.get(number.wrapping_sub(1)).unwrap_or(&""));
        if !unmatched.is_empty() {
            _ = write!(differences, "{file}:{number}: {}\n{unmatched}", code.trim());
        }
    }
    differences += &elsewhere;

    let expects_error = expected.iter().any(|expectation| expectation.level == Level::Error);
    let fault = match status {
        _ if !differences.is_empty() => {
            format!("Diagnostics differ (- expected only, + reported only):\n{differences}")
        }
        0 if expects_error => "The compiler reported errors, yet exited 0.\n".to_owned(),
        // With -Werror, flang fails for what it still calls a warning.
        1.. if expected.is_empty()
            || !(expects_error || arguments.iter().any(|flag| flag == "-Werror")) =>
        {
            format!("The compiler exited {status} without reporting an error.\n")
        }
        _ => return Ok(()),
    };
    let printed = if output.is_empty() { " nothing.".to_owned() } else { format!(":\n{output}") };
    Err(mismatch(&format!("{fault}\nThe compiler printed{printed}")))
}

#[derive(Default)]
struct Line<'a> {
    expected: Vec<&'a Expected<'a>>,
    reported: Vec<Message<'a>>,
}

impl Line<'_> {
    fn unmatched(mut self) -> String {
        // The longest first: it may be the only one to name a code or a flag.
        self.expected.sort_by_key(|expectation| Reverse(expectation.text.len()));
        let mut unmatched = String::new();
        for Expected { level, text, .. } in self.expected {
            match self
                .reported
                .iter()
                .position(|message| message.level == *level && message.says(text))
            {
                Some(position) => _ = self.reported.remove(position),
                None => _ = writeln!(unmatched, "- {level}: {text}"),
            }
        }
        unmatched.extend(self.reported.iter().map(|message| format!("+ {message}\n")));
        unmatched
    }
}
