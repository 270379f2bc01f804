//! What tells one failure from another: its signature, and the line that gives its cause.
//!
//! Signatures are stored in users' histories. A change to any rule here makes the failures that
//! it touches new, once.

mod normalize;
mod numbers;
mod paths;
mod patterns;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use results::formats::native::digest;
use results::formats::{ReportedTest, TestRunner};
use results::{Note, Output};

use self::normalize::{normalize, normalize_line};
use self::paths::Folders;
use crate::excerpt::{ends, prefix};

const MAX_COMMAND: usize = 16 << 10;
/// How much of a step's output is searched for the cause.
const MAX_SEARCHED: usize = 64 << 10;
const MAX_CAUSE: usize = 200;
/// The first line with a crash's mark is the cause, or else the first with an error's.
const CRASH_MARKS: [&str; 5] =
    ["Assertion `", "Assertion failed", "UNREACHABLE executed", "LLVM ERROR: ", "SUMMARY: "];
const ERROR_MARKS: [&str; 4] = ["error: ", "Error: ", "command not found", "panicked at "];

/// How much of an output makes its signature, if that is compared with no history.
const MAX_UNCOMPARED: usize = 8 << 10;

static IS_COMPARED: AtomicBool = AtomicBool::new(true);

/// For a process that uses no history, where a signature only tells whether two runs of a test are
/// listed apart. A long output's is then made from its ends, since all of it would cost ten times
/// as much as the rest of a comment. Such a signature matches no stored one.
pub fn abridge_signatures() {
    IS_COMPARED.store(false, Ordering::Relaxed);
}

/// A failed test, with the folders that are no part of how it failed.
pub struct FailingStep<'a> {
    test: &'a ReportedTest,
    folders: Folders,
}

impl<'a> FailingStep<'a> {
    pub fn of(test: &'a ReportedTest) -> Self {
        Self { test, folders: Folders::new(&test.source, command_words(test)) }
    }

    /// None if the step printed nothing, or if rlit itself was at fault.
    pub fn signature(&self) -> Option<String> {
        let ReportedTest { result, source, .. } = self.test;
        let whole = match &result.output {
            Output::Text(text) => Cow::Borrowed(text.as_str()),
            other => Cow::Owned(other.failure_text()),
        };
        let mut text = if whole.len() > MAX_UNCOMPARED && !IS_COMPARED.load(Ordering::Relaxed) {
            ends(&whole, MAX_UNCOMPARED / 2).join("\n[abridged]\n")
        } else {
            whole.into_owned()
        };
        for note in &result.notes {
            match note {
                Note::Trouble(_) => return None,
                Note::RerunPassed => {}
                _ => text += &format!("\n{note}\n"),
            }
        }
        let code = match source.runner {
            TestRunner::Ninja { .. } => "FAILED",
            _ => result.code.name(),
        };
        let text = normalize(&text, &self.folders);
        (!text.trim().is_empty()).then(|| digest(format!("{code}\n{text}")))
    }

    /// The printed line that best says what went wrong, normalized as for the signature.
    pub fn cause(&self) -> Option<String> {
        let (mut lines, mut room) = (Vec::new(), MAX_SEARCHED);
        for line in self.test.result.output.printed_lines() {
            lines.push(prefix(line, room));
            let Some(rest) = room.checked_sub(line.len() + 1) else { break };
            room = rest;
        }
        let searched = lines.join("\n");
        let find = |marks: &[&'static str]| {
            // One search of all lines is much quicker than one of each.
            let marks =
                Vec::from_iter(marks.iter().copied().filter(|mark| searched.contains(mark)));
            marks.first()?;
            let mark_in = |line: &str| marks.iter().copied().find(|mark| line.contains(mark));
            lines.iter().enumerate().find_map(|(at, line)| Some((at, mark_in(line)?)))
        };
        let (at, mark) = find(&CRASH_MARKS).or_else(|| find(&ERROR_MARKS))?;
        let normal = |line: &&str| normalize_line(line, &self.folders).trim().to_owned();
        let mut cause = normal(&lines[at]);
        // What comes before these marks is a place, which differs from test to test.
        if mark == "error: " || CRASH_MARKS.contains(&mark) {
            cause.drain(..cause.find(mark).unwrap_or(0));
        }
        // These say what kind of failure it is, and leave the particulars to the next line.
        if [":", " in input", " previous match"].iter().any(|end| cause.ends_with(end)) {
            cause.extend(lines.get(at + 1).map(|next| format!(" {}", normal(next))));
        }
        Some(if cause.len() > MAX_CAUSE {
            format!("{}…", prefix(&cause, MAX_CAUSE))
        } else {
            cause
        })
    }
}

/// The words of the RUN line that failed, cut wherever a path can start.
pub fn command_words(test: &ReportedTest) -> impl Iterator<Item = &str> {
    let run_line = test.result.output.failing_step().filter(|step| step.line.is_some());
    let command = run_line.and_then(|step| step.command.as_deref()).unwrap_or_default();
    prefix(command, MAX_COMMAND).split([' ', '\t', '"', '\'', '=', '<', '>', '|', ';'])
}

#[cfg(test)]
mod tests;
