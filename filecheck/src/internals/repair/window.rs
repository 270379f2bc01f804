//! Checks only the part of a file that an edit can affect, so that time grows with the number of edits and
//! not with that times the file's length. The whole file is checked at the end.

use std::collections::HashMap;
use std::ops::Range;

use crate::internals::pieces::ByteClass;
use crate::internals::trace::{Case, Trace};
use crate::matching::{Capture, Finding, FirstBlock};
use crate::resume::{Captured, Resume};
use crate::syntax::{Directive, Kind, Origin};

/// How many bytes of checks are read ahead at first. Where those do not settle the matter, more are.
pub(super) const LOOKAHEAD: usize = 256;

/// The state after a directive up to which all is well.
#[derive(Default)]
pub(super) struct Checkpoint {
    /// Of the next line, in the check file.
    pub(super) offset: usize,
    pub(super) lines_before: usize,
    /// Where the directive's match ends.
    input_offset: usize,
    /// Where the last label's match ends.
    block_start: usize,
    /// Where the next label's match ends, or the input. None until a search has shown it.
    block_end: Option<usize>,
    variables: HashMap<Vec<u8>, Captured>,
    /// For each value captured since the last label, the variable and the place.
    holders: HashMap<Vec<u8>, (Vec<u8>, Range<usize>)>,
}

/// What a trace adds to a checkpoint.
pub(super) struct Progress {
    /// The line of the last directive before the failing step, and the end of its match.
    reached: Option<(usize, usize)>,
    block_end: Option<usize>,
    /// Of the match of the last label that is passed.
    label_end: Option<usize>,
    /// Each with whether a label lies after it.
    captures: Vec<(Vec<u8>, Captured, bool)>,
}

impl Progress {
    pub(super) fn of(trace: &Trace<'_>, failure: &Finding<'_>, failing_line: usize) -> Self {
        let passed: Vec<_> =
            trace.matches().filter(|found| line_of(found.directive) < failing_line).collect();
        let count = passed.iter().rposition(|found| found.directive.kind.is_ordered());
        let passed = &passed[..count.map_or(0, |last| last + 1)];
        let last_label = passed.iter().rposition(|found| found.directive.kind == Kind::Label);
        let mut captures = Vec::new();
        for (index, found) in passed.iter().enumerate() {
            for Capture { span, name, .. } in &found.captures {
                let format = trace.program().symbols.format_of(name);
                let is_before_label = last_label.is_some_and(|label| index <= label);
                let captured = Captured { span: span.clone(), format };
                captures.push((name.to_vec(), captured, is_before_label));
            }
        }
        let end_of = |last: &&Finding<'_>| Some((line_of(last.directive), last.found.clone()?.end));
        Self {
            reached: passed.last().and_then(end_of),
            block_end: (failure.directive.kind != Kind::Label).then_some(failure.searched.end),
            label_end: last_label.and_then(|label| Some(passed[label].found.clone()?.end)),
            captures,
        }
    }

    pub(super) fn moves(&self, checkpoint: &Checkpoint) -> bool {
        self.reached.is_some() || self.block_end != checkpoint.block_end
    }
}

impl Checkpoint {
    pub(super) fn advance(&mut self, progress: Progress, checks: &[u8], whole: &Trace<'_>) {
        self.block_end = progress.block_end;
        let Some((line, input_offset)) = progress.reached else { return };
        (self.offset, self.lines_before) = (self.end_of_line(checks, line), line);
        self.input_offset = input_offset;
        let is_forgotten = |name: &[u8]| whole.options.scope_variables && !name.starts_with(b"$");
        if let Some(label_end) = progress.label_end {
            (self.block_start, self.holders) = (label_end, HashMap::new());
            if whole.options.scope_variables {
                self.variables.retain(|name, _| !is_forgotten(name));
            }
        }
        for (name, captured, is_before_label) in progress.captures {
            if !is_before_label {
                let value = whole.input.text[captured.span.clone()].to_vec();
                self.holders.insert(value, (name.clone(), captured.span.clone()));
            }
            if !(is_before_label && is_forgotten(&name)) {
                self.variables.insert(name, captured);
            }
        }
    }

    /// The offset after a line that is not before the checkpoint.
    pub(super) fn end_of_line(&self, checks: &[u8], line: usize) -> usize {
        let Some(passed) = line.checked_sub(self.lines_before + 1) else { return self.offset };
        let end = memchr::memchr_iter(b'\n', &checks[self.offset..]).nth(passed);
        end.map_or(checks.len(), |end| self.offset + end + 1)
    }

    /// The variable that has captured `value` since the last label, and still has it.
    pub(super) fn holder_of(&self, value: &[u8]) -> Option<&[u8]> {
        let (name, span) = self.holders.get(value)?;
        (self.variables.get(name)?.span == *span).then_some(name)
    }
}

/// Checks the input from a checkpoint on, against some lines and then `rest`.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    pub(super) case: &'a Case<'a>,
    /// Of the whole file, for its input and options.
    pub(super) whole: &'a Trace<'a>,
    pub(super) checkpoint: &'a Checkpoint,
    pub(super) rest: &'a [u8],
    pub(super) lookahead: usize,
}

impl Window<'_> {
    /// `look` gets a trace with the first failure, or first failing label, that the whole file has.
    pub(super) fn trace<T>(
        &self,
        lines: &[u8],
        only_labels: bool,
        look: impl Fn(&Trace<'_>) -> T,
    ) -> Option<T> {
        let mut length = self.lookahead.min(self.rest.len());
        loop {
            length = memchr::memchr(b'\n', &self.rest[length..])
                .map_or(self.rest.len(), |end| length + end + 1);
            let checks = [lines, &self.rest[..length]].concat();
            let seen = self.case.resume(&checks, Some(self.resume(&checks)), |trace| {
                let is_settled = length == self.rest.len() || self.settles(trace, only_labels);
                is_settled.then(|| look(trace))
            })?;
            if seen.is_some() {
                return seen;
            }
            length = self.rest.len().min(length * 4);
        }
    }

    /// Only the variables that the text names are restored, since a file may have thousands.
    fn resume(&self, checks: &[u8]) -> Resume<'_> {
        let Checkpoint { input_offset, block_end, lines_before, variables, .. } = self.checkpoint;
        let implicit = self.whole.options.implicit_nots.iter().map(|pattern| &pattern[..]);
        let mut named = Vec::new();
        for text in implicit.chain([checks]) {
            for start in memchr::memmem::find_iter(text, b"[[") {
                let end = memchr::memchr2(b']', b'\n', &text[start..]);
                let words = text[start..end.map_or(text.len(), |end| start + end)]
                    .split(|&byte| ByteClass::of(byte) != ByteClass::Word && byte != b'$');
                let known = words.filter_map(|word| variables.get_key_value(word));
                named.extend(known.map(|(name, captured)| (&name[..], captured)));
            }
        }
        let input = self.whole.input;
        let rest = *input_offset..block_end.unwrap_or(input.text.len());
        let first_block = FirstBlock { start: self.checkpoint.block_start, rest };
        Resume { input, first_block, line: lines_before + 1, variables: named }
    }

    /// Whether no later line could change the first failure: its step is whole, as is the one after it, and
    /// its search has ended where it should.
    fn settles(&self, trace: &Trace<'_>, only_labels: bool) -> bool {
        let (line, directives) =
            (trace.first_failing_line(only_labels), trace.program().directives);
        let last_label = directives.iter().rfind(|it| it.kind == Kind::Label).map(line_of);
        let is_whole = directives
            .iter()
            .any(|it| it.kind.is_ordered() && it.kind != Kind::EndOfInput && line_of(it) > line);
        is_whole && last_label.map_or(self.checkpoint.block_end.is_some(), |label| label >= line)
    }
}

fn line_of(directive: &Directive<'_>) -> usize {
    match directive.origin {
        Origin::Line(line) => line,
        Origin::Implicit(_) => usize::MAX,
    }
}
