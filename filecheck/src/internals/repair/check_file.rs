//! Edits one directive in the check file as it was saved, which has blanks and line ends that FileCheck folds.

use std::ops::Range;

use super::refusal::RefusalReason;
use super::window::Checkpoint;
use crate::options::Options;
use crate::printer::bytes;
use crate::source::is_blank;
use crate::syntax::{Directive, Origin};

const COMMENT_MARKS: &[u8] = b" \t/#;!*-%@|\\'\"$";
/// FileCheck takes these for a part of the pattern, but the file needs them.
const COMMENT_ENDS: [&[u8]; 2] = [b"*/", b"-->"];
/// How comments and strings of many lines start and end. With the blank, `(*` is not that of a C declarator.
const ENCLOSURES: [(&str, &str); 9] = [
    ("/*", "*/"),
    ("<!--", "-->"),
    ("(* ", "*)"),
    ("(*\n", "*)"),
    ("{-", "-}"),
    ("#=", "=#"),
    ("R\"(", ")\""),
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
];

/// A directive's place in the saved file. All ranges are offsets into `checks`. An edit gives the lines from
/// the checkpoint to the directive's own.
pub(super) struct DirectiveSite<'a> {
    checks: &'a [u8],
    pub(super) line: usize,
    edited_lines: Range<usize>,
    line_start: usize,
    prefix: Range<usize>,
    /// From the end of the prefix to just after the colon.
    suffix: Range<usize>,
    pattern: Range<usize>,
    /// The line's offset in the folded text, and the saved offset of each of its folded bytes.
    folded_start: usize,
    offsets: Vec<usize>,
    keeps_pattern_blanks: bool,
}

impl<'a> DirectiveSite<'a> {
    pub(super) fn of(
        directive: &Directive<'_>,
        checks: &'a [u8],
        checkpoint: &Checkpoint,
        options: &Options,
    ) -> Option<Self> {
        let Origin::Line(line) = directive.origin else { return None };
        let (folded, span) = (&directive.source.text, &directive.pattern.span);
        let folded_start = memchr::memrchr(b'\n', &folded[..span.start]).map_or(0, |edge| edge + 1);
        let line_start = checkpoint.end_of_line(checks, line - 1);
        let line_end =
            memchr::memchr(b'\n', &checks[line_start..]).map_or(checks.len(), |at| line_start + at);
        let is_folded = |at: usize| {
            !options.strict_whitespace
                && at > line_start
                && is_blank(checks[at])
                && is_blank(checks[at - 1])
        };
        let offsets: Vec<usize> =
            (line_start..line_end).filter(|&at| !is_folded(at)).chain([line_end]).collect();
        let saved = |offset: usize| offsets.get(offset.checked_sub(folded_start)?).copied();
        let prefix = saved(directive.start)?..saved(directive.start + directive.prefix.len())?;
        let suffix =
            prefix.end..prefix.end + memchr::memchr(b':', &checks[prefix.end..line_end])? + 1;
        let pattern = saved(span.start)?..saved(span.end)?;
        let keeps_pattern_blanks = options.keeps_pattern_blanks();
        (suffix.end <= pattern.start).then_some(Self {
            checks,
            line,
            edited_lines: checkpoint.offset..checks.len().min(line_end + 1),
            line_start,
            prefix,
            suffix,
            pattern,
            folded_start,
            offsets,
            keeps_pattern_blanks,
        })
    }

    /// A part of the pattern, as it was saved.
    pub(super) fn saved(&self, folded: &Range<usize>) -> &'a [u8] {
        &self.checks[self.offsets[folded.start - self.folded_start]
            ..self.offsets[folded.end - self.folded_start]]
    }

    fn spliced(&self, range: Range<usize>, text: &[u8]) -> Vec<u8> {
        let Range { start, end } = self.edited_lines;
        bytes!(self.checks[start..range.start], text, self.checks[range.end..end])
    }

    pub(super) fn deleted(&self) -> Vec<u8> {
        self.spliced(self.prefix.start..self.pattern.end, b"")
    }

    /// With a plain directive in place of a `NEXT` or `SAME`.
    pub(super) fn unplaced(&self) -> Vec<u8> {
        let kind = self.checks[self.suffix.clone()]
            .iter()
            .take_while(|byte| !b"{:".contains(byte))
            .count();
        self.spliced(self.suffix.start..self.suffix.start + kind, b"")
    }

    /// With a line for each of `new_patterns` before the directive, which gets `pattern`.
    pub(super) fn edited(
        &self,
        new_patterns: &[Vec<u8>],
        pattern: Option<&[u8]>,
    ) -> Result<Vec<u8>, RefusalReason> {
        let lead = &self.checks[self.line_start..self.prefix.start];
        // After code, a copy of what leads up to the directive would be more code.
        let follows_code = !lead.iter().all(|byte| COMMENT_MARKS.contains(byte));
        let opens_comment = |text: &[u8]| {
            COMMENT_ENDS
                .iter()
                .any(|end| self.checks[self.pattern.clone()].ends_with(end) && !text.ends_with(end))
        };
        if (follows_code && !new_patterns.is_empty()) || pattern.is_some_and(opens_comment) {
            return Err(RefusalReason::Unwritable);
        } else if !new_patterns.is_empty()
            && memchr::memmem::find(&self.checks[self.pattern.start..], b"@LINE").is_some()
        {
            return Err(RefusalReason::MovesLineNumbers);
        }
        let is_crlf = self.checks[..self.line_start].ends_with(b"\r\n");
        let gap = match &self.checks[self.suffix.end..self.pattern.start] {
            _ if self.keeps_pattern_blanks => b"",
            [] if self.pattern.is_empty() => &b" "[..],
            gap => gap,
        };
        let mut text = Vec::new();
        for new in new_patterns {
            let rest = if new.is_empty() { bytes!("-EMPTY:") } else { bytes!("-NEXT:", gap, new) };
            text.extend(bytes!(
                self.checks[self.line_start..self.prefix.end],
                rest,
                if is_crlf { "\r\n" } else { "\n" }
            ));
        }
        text.extend(&self.checks[self.line_start..self.pattern.start]);
        text.extend(pattern.unwrap_or(&self.checks[self.pattern.clone()]));
        if self.breaks_comment(&text) {
            return Err(RefusalReason::BreaksComment);
        }
        Ok(self.spliced(self.line_start..self.pattern.end, &text))
    }

    /// Whether `text`, in place of the directive's line, adds a start or an end to the comment that it is in.
    fn breaks_comment(&self, text: &[u8]) -> bool {
        let (old, before) =
            (&self.checks[self.line_start..self.pattern.end], &self.checks[..self.prefix.start]);
        let count = |text: &[u8], mark: &str| memchr::memmem::find_iter(text, mark).count();
        let last = |mark: &str| memchr::memmem::rfind(before, mark.as_bytes());
        let is_inside = |start: &str, end: &str| {
            if start != end {
                return last(start) > last(end);
            }
            // YAML has three quotes too, and a line that starts so is not Python.
            !old.trim_ascii_start().starts_with(b";") && count(before, start) % 2 == 1
        };
        ENCLOSURES.iter().any(|(start, end)| {
            [start, end].iter().any(|mark| count(text, mark) != count(old, mark))
                && is_inside(start, end)
        })
    }
}
