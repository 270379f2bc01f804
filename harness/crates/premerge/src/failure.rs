//! What advice and comments need of a failed test. It is worked out as the test is read, so that
//! the whole output need not be kept.

use results::cause::Cause;
use results::formats::{ReportedTest, TestRunner, TestSource, junit};
use results::{Location, Output, TestCode};

use crate::excerpt::Excerpt;
use crate::page::FailedStep;
use crate::reproduce;
use crate::signature::{FailingStep, command_words};
use crate::verdict::{Advice, Verdict};

/// One way in which a test or a build step failed.
#[derive(Debug)]
pub struct Failure {
    /// The heading that it is listed under.
    pub suite: String,
    /// The test's name as LLVM's comments have it.
    pub title: String,
    pub excerpt: Excerpt,
    pub failed_step: Option<FailedStep>,
    /// None if there is nothing to compare, so that the failure is always new.
    pub signature: Option<String>,
    pub cause: Option<Cause>,
    /// A shell command that runs the test again.
    pub reproduce: Option<String>,
    /// The failing check, or else the failing RUN line.
    pub location: Option<Location>,
    /// The words of the failing command that look like files, and the test's own file.
    pub files: Vec<String>,
    /// Of the test's source.
    pub digest: Option<String>,
    pub was_retried: bool,
    pub is_timeout: bool,
    /// It is a build step that runs lit, and so fails whenever a test does.
    pub runs_lit: bool,
    pub advice: Option<Advice>,
}

impl Failure {
    /// Has no advice yet.
    pub fn new(test: &ReportedTest) -> Self {
        let ReportedTest { id, result, source, .. } = test;
        let paths = command_words(test).filter(|word| word.contains(['/', '\\']));
        let files = paths.chain(source.file.as_deref()).map(|file| file.replace('\\', "/"));
        let files: Vec<String> = files.collect();
        Self {
            suite: source.junit_suite.clone().unwrap_or_else(|| junit::suite_name(id)),
            title: junit::full_name(id),
            excerpt: Excerpt::new(result),
            failed_step: FailedStep::of(result),
            signature: FailingStep::of(test).signature(),
            cause: Cause::of(result),
            reproduce: reproduce::command(test, &files),
            location: location(test),
            files,
            digest: source.digest.clone(),
            was_retried: result.attempts > 1,
            is_timeout: result.code == TestCode::Timeout
                || result.output.transcript().is_some_and(|script| script.timeout.is_some()),
            runs_lit: source.runner == TestRunner::Ninja { runs_lit: true },
            advice: None,
        }
    }

    /// Without advice, a failure is the change's.
    pub fn verdict(&self) -> Verdict {
        self.advice.as_ref().map_or(Verdict::New, |advice| advice.verdict)
    }

    pub fn is_new(&self) -> bool {
        self.verdict() == Verdict::New
    }
}

/// From the top of the repository, where the results name that.
fn location(ReportedTest { result, source, .. }: &ReportedTest) -> Option<Location> {
    // A check file that the test wrote is nowhere in the repository.
    let is_temporary = |check: &Location| {
        check.file.rsplit_once("Output").is_some_and(|(_, own)| own.contains(".tmp"))
    };
    let own_file = || {
        let run_line = result.output.failing_step().and_then(|step| step.line);
        Some(Location { file: source.file.clone()?, line: source.line.or(run_line).unwrap_or(1) })
    };
    // One search of a long text is much quicker than one of each line.
    let lacks_errors = matches!(&result.output, Output::Text(text) if !text.contains(": error: "));
    let check = if lacks_errors { None } else { result.output.check_location() };
    let check = check.filter(|check| !is_temporary(check));
    let Location { file, line } = check.or_else(own_file)?;
    Some(Location {
        file: below_top(&file, source).unwrap_or_else(|| file.replace('\\', "/")),
        line,
    })
}

/// The path as git names it, if it is in the repository that the results name.
pub(crate) fn below_top(file: &str, source: &TestSource) -> Option<String> {
    let below = file.strip_prefix(&source.repository).filter(|_| !source.repository.is_empty());
    Some(below?.strip_prefix(['/', '\\'])?.replace('\\', "/"))
}
