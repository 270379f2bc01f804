//! Replays a FileCheck call in silence, to see where each directive matched and which one failed first.

use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use super::pieces;
use crate::execute::{Overrides, execute};
use crate::files;
use crate::invocation::Invocation;
use crate::limits::Cancel;
use crate::matching::{Finding, ParsedChecks, Verdict};
use crate::options::{self, Options};
use crate::regex::Scratch;
use crate::resume::Resume;
use crate::source::Source;
use crate::syntax::{Directive, Kind, Origin};

/// A call of FileCheck that has run, with all that it read from standard input.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub args: &'a [OsString],
    pub cwd: &'a Path,
    pub env_options: Option<&'a OsStr>,
    pub stdin: &'a [u8],
    pub cancel: &'a AtomicBool,
}

impl Case<'_> {
    /// The file that holds the directives.
    pub fn check_file(&self) -> PathBuf {
        files::resolve(
            self.cwd,
            &options::parse(self.args, self.env_options, self.cwd).options.check_file,
        )
    }

    /// Checks the input against `checks` in place of the check file. `None` if there is no verdict.
    pub(super) fn trace<T>(&self, checks: &[u8], look: impl FnOnce(&Trace<'_>) -> T) -> Option<T> {
        self.resume(checks, None, look)
    }

    /// Likewise, for a part of the check file.
    pub(super) fn resume<T>(
        &self,
        checks: &[u8],
        resume: Option<Resume<'_>>,
        look: impl FnOnce(&Trace<'_>) -> T,
    ) -> Option<T> {
        self.observe(Overrides { checks: Some(checks), resume, ..Overrides::default() }, look)
    }

    /// Like `trace`, but goes on after the first `LABEL` block that fails.
    pub(super) fn trace_every_block<T>(
        &self,
        checks: &[u8],
        look: impl FnOnce(&Trace<'_>) -> T,
    ) -> Option<T> {
        let checks = Some(checks);
        self.observe(Overrides { checks, observes_every_block: true, ..Overrides::default() }, look)
    }

    fn observe<T>(
        &self,
        overrides: Overrides<'_>,
        look: impl FnOnce(&Trace<'_>) -> T,
    ) -> Option<T> {
        let invocation = Invocation {
            args: self.args,
            cwd: self.cwd,
            env_options: self.env_options,
            stdin: &mut { self.stdin },
            stdout: &mut io::sink(),
            stderr: &mut io::sink(),
            stderr_is_terminal: false,
            cancel: self.cancel,
            decline_unfamiliar: false,
        };
        let (mut look, mut seen) = (Some(look), None);
        let mut observe = |program: ParsedChecks<'_>,
                           options: &Options,
                           input: &Source,
                           findings: &[Finding<'_>]| {
            seen = look.take().map(|look| {
                look(&Trace { program, options, input, findings, cancel: Cancel(self.cancel) })
            });
        };
        let Overrides { checks, resume, observes_every_block, .. } = overrides;
        let observer = Some(&mut observe as _);
        execute(invocation, Overrides { checks, observer, resume, observes_every_block });
        seen
    }
}

pub(super) struct Trace<'a> {
    program: ParsedChecks<'a>,
    pub(super) options: &'a Options,
    pub(super) input: &'a Source,
    findings: &'a [Finding<'a>],
    pub(super) cancel: Cancel<'a>,
}

impl<'a> Trace<'a> {
    pub(super) fn program(&self) -> ParsedChecks<'a> {
        self.program
    }

    pub(super) fn failure(&self) -> Option<&'a Finding<'a>> {
        self.findings.iter().find(|finding| finding.is_error())
    }

    /// Every failure, in the order in which they were found.
    pub(super) fn failures(&self) -> impl Iterator<Item = &'a Finding<'a>> {
        self.findings.iter().filter(|finding| finding.is_error())
    }

    /// The matches before the first failure, in the order in which they were made.
    pub(super) fn matches(&self) -> impl Iterator<Item = &'a Finding<'a>> {
        self.findings.iter().take_while(|finding| !finding.is_error())
    }

    /// The line of the first directive that fails, or of the first label that does.
    pub(super) fn first_failing_line(&self, only_labels: bool) -> usize {
        let line = |finding: &Finding<'_>| match finding.directive.origin {
            Origin::Line(line) => Some(line),
            Origin::Implicit(_) => None,
        };
        let counts = |finding: &&Finding<'_>| {
            let is_missing_label = finding.directive.kind == Kind::Label
                && finding.verdict == Verdict::AbsentButExpected;
            finding.is_error() && (is_missing_label || !only_labels)
        };
        let Some(failure) = self.findings.iter().find(counts) else { return usize::MAX };
        line(failure).or_else(|| self.matches().filter_map(line).last()).unwrap_or(0)
    }

    /// How many matches a `COUNT` had before it failed.
    pub(super) fn counted(&self, failure: &Finding<'_>) -> usize {
        let is_own = |earlier: &&Finding<'_>| earlier.directive.origin == failure.directive.origin;
        if failure.directive.count > 1 { self.matches().filter(is_own).count() } else { 0 }
    }

    /// True also where that cannot be told, which is the answer that stops an edit.
    pub(super) fn finds(&self, regex: &[u8], text: &[u8]) -> bool {
        let regex = pieces::compile(regex, self.options.ignore_case);
        regex.is_none_or(|regex| {
            !matches!(regex.find(text, None, &mut Scratch::default(), self.cancel), Ok(None))
        })
    }

    /// The `NOT` directives that apply just before or after `directive`.
    pub(super) fn adjacent_nots(
        &self,
        directive: &Directive<'_>,
    ) -> impl Iterator<Item = &'a Directive<'a>> + use<'a> {
        let all = self.program.directives;
        let index = all.iter().position(|other| other.origin == directive.origin).unwrap_or(0);
        let is_unordered = |other: &&Directive<'_>| !other.kind.is_ordered();
        let beside = all[..index]
            .iter()
            .rev()
            .take_while(is_unordered)
            .chain(all[index + 1..].iter().take_while(is_unordered));
        beside.filter(|other| other.kind == Kind::Not).chain(self.program.implicit)
    }

    /// The parts of the input's lines that lie in `range`, without their line ends.
    pub(super) fn lines(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let mut start = range.start;
        self.input.text[range].split_inclusive(|&byte| byte == b'\n').map(move |line| {
            let content = start..start + line.strip_suffix(b"\n").unwrap_or(line).len();
            start += line.len();
            content
        })
    }
}
