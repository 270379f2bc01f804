//! What tells one failure from another: its signature.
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

use self::normalize::normalize;
use self::paths::Folders;
use crate::excerpt::{ends, prefix};

const MAX_COMMAND: usize = 16 << 10;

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
}

/// The words of the RUN line that failed, cut wherever a path can start.
pub fn command_words(test: &ReportedTest) -> impl Iterator<Item = &str> {
    let run_line = test.result.output.failing_step().filter(|step| step.line.is_some());
    let command = run_line.and_then(|step| step.command.as_deref()).unwrap_or_default();
    prefix(command, MAX_COMMAND).split([' ', '\t', '"', '\'', '=', '<', '>', '|', ';'])
}

#[cfg(test)]
mod tests;
