//! What a rule says about a span of a file, and the same with its line and column.

use std::ops::Range;
use std::path::{Path, PathBuf};

use system::text;

use super::allow::AllowComments;
use super::rule::Rule;

/// How many bytes of a line are shown on each side of a finding's start.
const SHOWN: usize = 200;

/// What a rule has found, at a byte offset.
#[derive(Debug, Clone)]
pub struct Problem {
    pub rule: Rule,
    /// Bytes of one line.
    pub span: Range<usize>,
    pub message: String,
    pub help: String,
    /// What replaces the span, where nothing else can be meant.
    pub fix: Option<String>,
}

impl Problem {
    pub(super) fn new(
        rule: Rule,
        span: Range<usize>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self { rule, span, message: message.into(), help: help.into(), fix: None }
    }

    pub(super) fn fixed_by(self, fix: Option<String>) -> Self {
        Self { fix, ..self }
    }
}

/// A problem with its place in a file, ready to be shown.
#[derive(Debug)]
pub struct Finding {
    pub file: PathBuf,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The line before the span, the span, and the rest; a long line is cut.
    pub excerpt: [String; 3],
    pub problem: Problem,
}

/// Places the problems of one file in order, without those that its comments silence.
pub fn place(file: &Path, contents: &[u8], mut problems: Vec<Problem>) -> Vec<Finding> {
    // A file that has changed since its RUN lines were read may be shorter.
    problems.retain(|problem| problem.span.end <= contents.len());
    problems.sort_by_key(|problem| (problem.span.start, problem.rule));
    problems.dedup_by_key(|problem| (problem.span.start, problem.rule));
    let allowed = AllowComments::of(contents);
    let mut at = if contents.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    let (mut line_start, mut line, mut column) = (at, 1, 1);
    let mut findings = Vec::new();
    for problem in problems {
        let start = problem.span.start.max(at);
        for end in memchr::memchr_iter(b'\n', &contents[at..start]) {
            (line_start, line, column) = (at + end + 1, line + 1, 1);
        }
        column += text::decode(&contents[at.max(line_start)..start]).chars().count();
        at = start;
        if !allowed.covers(line, problem.rule) {
            let excerpt = excerpt(&contents[line_start..], start - line_start, problem.span.len());
            findings.push(Finding { file: file.to_owned(), line, column, excerpt, problem });
        }
    }
    findings
}

fn excerpt(from_line: &[u8], start: usize, length: usize) -> [String; 3] {
    let shown = &from_line[..from_line.len().min(start + SHOWN)];
    let line_end = memchr::memchr2(b'\n', b'\r', &shown[start..]).map(|length| start + length);
    let end = line_end.unwrap_or(shown.len());
    let span_end = end.min(start + length);
    let mut parts = [start.saturating_sub(SHOWN)..start, start..span_end, span_end..end]
        .map(|part| String::from_utf8_lossy(&shown[part]).into_owned());
    if start > SHOWN {
        parts[0].insert_str(0, "...");
    }
    if line_end.is_none() && shown.len() < from_line.len() {
        parts[2].push_str("...");
    }
    parts
}
