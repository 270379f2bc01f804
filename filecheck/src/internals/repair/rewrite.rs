//! Writes the pattern that a line of input calls for, keeping all of the old one that still holds.

use std::ops::Range;

use super::check_file::DirectiveSite;
use super::refusal::RefusalReason;
use super::tokens::{self, SIGILS};
use super::window::Checkpoint;
use crate::internals::candidates::{Candidate, CandidateSearch, without_margins};
use crate::internals::pieces::{ByteClass, Content, Piece};
use crate::printer::bytes;
use crate::regex;
use crate::syntax::Kind;

const CLOSERS: &[u8] = b"()<>]\"',;:";

enum Segment<'a> {
    Kept(&'a Piece<'a>),
    New(&'a [u8]),
    /// New text that a variable holds.
    Variable {
        name: &'a [u8],
        value: &'a [u8],
    },
    Anchor(&'static str),
}

pub(super) struct Rewriter<'a> {
    pub(super) search: &'a CandidateSearch<'a>,
    pub(super) site: &'a DirectiveSite<'a>,
    pub(super) checkpoint: &'a Checkpoint,
}

impl<'a> Rewriter<'a> {
    /// The pattern of a new `NEXT` directive.
    pub(super) fn whole_line(&self, line: &'a [u8]) -> Result<Vec<u8>, RefusalReason> {
        let keeps_blanks = self.search.trace.options.keeps_pattern_blanks();
        let text = if keeps_blanks { 0..line.len() } else { without_margins(line) };
        if text.is_empty() && !line.is_empty() {
            return Ok(bytes!("{{^ +$}}"));
        }
        self.write(&self.new_text(line, text, false), false)
    }

    /// The shortest pattern for the candidate that rejects what the old one expected. To drop text from an end
    /// of a pattern would only loosen it, so there it takes in what now stands beside it.
    pub(super) fn pattern(&self, candidate: &Candidate) -> Result<Vec<u8>, RefusalReason> {
        let line = self.search.text(&candidate.line);
        let span = tokens::whole_span(self.search.pieces, &candidate.alignment, line);
        if self.loses_text_among_wildcards(candidate) || self.drops_text_at_wildcard(candidate) {
            return Err(RefusalReason::Loosens);
        }
        let content = without_margins(line);
        let is_literal = self.search.failure.directive.literal;
        // Without the mark that closed it, `size: 12>` would become `size: 12`, which matches 120.
        let last = self.search.pieces.last().zip(candidate.alignment.places.last());
        let is_left_open = matches!(last, Some((piece, None)) if CLOSERS.contains(&piece.written[0]))
            && line[..span.end].last().is_none_or(|end| !CLOSERS.contains(end));
        for (grows_left, grows_right) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let grows_right = grows_right || is_left_open;
            let start =
                if grows_left { tokens::token_before(line, span.start) } else { span.start };
            let end = if grows_right { tokens::token_after(line, span.end) } else { span.end };
            let mut segments = self.segments(candidate, start..end);
            if grows_left && span.start <= content.start && !is_literal {
                segments.insert(0, Segment::Anchor(if content.start > 0 { "^ *" } else { "^" }));
            }
            if grows_right && span.end >= content.end && !is_literal {
                segments.push(Segment::Anchor(if content.end < line.len() { " *$" } else { "$" }));
            }
            let old_text = candidate.alignment.expected_text(self.search.pieces, line, start..end);
            if !segments.is_empty() && !self.accepts(&segments, &old_text) {
                return self.write(&segments, is_literal);
            }
        }
        Err(RefusalReason::Loosens)
    }

    /// Nothing says where such text stood, so any word of the line could be passed off as its successor.
    fn loses_text_among_wildcards(&self, candidate: &Candidate) -> bool {
        let pieces = self.search.pieces.iter().zip(&candidate.alignment.places);
        let pieces: Vec<_> =
            pieces.filter(|(piece, _)| piece.is_block() || piece.weight() > 0).collect();
        let stretches: Vec<_> = pieces.split(|(piece, _)| piece.is_wildcard()).collect();
        let is_lost = |stretch: &&[(_, &Option<_>)]| {
            !stretch.is_empty() && stretch.iter().all(|(_, place)| place.is_none())
        };
        // After the last wildcard, `"a-b"="1"` could likewise pass for any `"a-c"="2"` further on.
        let words = stretches.last().into_iter().copied().flatten().filter(|it| it.0.is_word());
        let (kept, lost): (Vec<_>, Vec<_>) = words.partition(|(_, place)| place.is_some());
        let weight =
            |words: &[&(&Piece<'_>, _)]| words.iter().map(|it| it.0.weight()).sum::<usize>();
        let loses_the_end = lost.len() > 1 && weight(&lost) > weight(&kept);
        stretches.len() > 1 && (loses_the_end || stretches.iter().any(is_lost))
    }

    /// As from `{{.*}}* %p` to `{{.*}} %p`. With nothing in its place, the wildcard still accepts that text.
    fn drops_text_at_wildcard(&self, candidate: &Candidate) -> bool {
        let (pieces, places) = (self.search.pieces, &candidate.alignment.places);
        let says_something = |&at: &usize| pieces[at].is_block() || pieces[at].weight() > 0;
        let kept: Vec<_> = (0..pieces.len())
            .filter(says_something)
            .filter_map(|at| Some((at, places[at].clone()?)))
            .collect();
        kept.iter().zip(kept.iter().skip(1)).any(|((first, before), (second, after))| {
            let between = &self.search.text(&candidate.line)[before.end..after.start];
            let starts_open =
                matches!(pieces[*second].content, Content::Regex([b'.', b'*' | b'+', ..], _));
            (pieces[*first].is_wildcard() || starts_open)
                && (first + 1..*second).any(|at| says_something(&at))
                && without_margins(between).is_empty()
        })
    }

    fn segments(&self, candidate: &Candidate, mut span: Range<usize>) -> Vec<Segment<'a>> {
        let line = self.search.text(&candidate.line);
        // FileCheck would not read blanks at either end of a pattern.
        if !self.search.trace.options.keeps_pattern_blanks() {
            let inner = without_margins(&line[span.clone()]);
            span = span.start + inner.start..span.start + inner.end;
        }
        let (mut segments, is_literal) = (Vec::new(), self.search.failure.directive.literal);
        let mut at = span.start;
        for (piece, place) in self.search.pieces.iter().zip(&candidate.alignment.places) {
            let Some(place) =
                place.as_ref().filter(|place| piece.is_block() || span.contains(&place.start))
            else {
                continue;
            };
            segments.extend(self.new_text(line, at..place.start, is_literal));
            segments.push(Segment::Kept(piece));
            at = at.max(place.end);
        }
        segments.extend(self.new_text(line, at..span.end, is_literal));
        segments
    }

    /// A part of the line, with a variable in place of each whole name that one holds.
    fn new_text(&self, line: &'a [u8], part: Range<usize>, is_literal: bool) -> Vec<Segment<'a>> {
        let starts_name = |&at: &usize| {
            let follows_word = at > 0 && ByteClass::of(line[at - 1]) == ByteClass::Word;
            SIGILS.contains(&line[at]) && !follows_word && !is_literal
        };
        let (mut segments, mut copied) = (Vec::new(), part.start);
        for start in part.clone().filter(starts_name) {
            let end = tokens::end_of_name(line, start + 1);
            let value = &line[start..end];
            if start >= copied
                && (start + 2..=part.end).contains(&end)
                && let Some(name) = self.holder_of(value)
            {
                segments.extend((copied < start).then(|| Segment::New(&line[copied..start])));
                segments.push(Segment::Variable { name, value });
                copied = end;
            }
        }
        segments.extend((copied < part.end).then(|| Segment::New(&line[copied..part.end])));
        segments
    }

    /// The variable that has captured `value` since the last label. A label itself can use none.
    fn holder_of(&self, value: &[u8]) -> Option<&'a [u8]> {
        let mut holder = self.checkpoint.holder_of(value);
        for capture in self.search.trace.matches().flat_map(|found| &found.captures) {
            if self.search.text(&capture.span) == value {
                holder = Some(capture.name);
            } else if holder == Some(capture.name) {
                holder = None;
            }
        }
        holder.filter(|_| self.search.failure.directive.kind != Kind::Label)
    }

    fn accepts(&self, segments: &[Segment<'_>], text: &[u8]) -> bool {
        let options = self.search.trace.options;
        let mut pattern = Vec::new();
        for segment in segments {
            match segment {
                Segment::Kept(piece) => piece.push_regex(&mut pattern),
                Segment::New(text) | Segment::Variable { value: text, .. } => {
                    regex::escape_into(&mut pattern, text)
                }
                Segment::Anchor(anchor) => pattern.extend(anchor.bytes()),
            }
        }
        if options.match_full_lines {
            pattern = bytes!("^", pattern, "$");
        }
        self.search.trace.finds(&pattern, text)
    }

    fn write(&self, segments: &[Segment<'_>], is_literal: bool) -> Result<Vec<u8>, RefusalReason> {
        let mut writer = Writer { pattern: Vec::new(), is_literal, ends_in_text: false };
        for segment in segments {
            match *segment {
                Segment::Kept(piece) if piece.is_block() => {
                    writer.block(self.site.saved(&piece.span))
                }
                Segment::Kept(piece) => writer.text(self.site.saved(&piece.span)),
                Segment::Anchor(anchor) => writer.block(&bytes!("{{", anchor, "}}")),
                Segment::New(text) if !is_plain_text(text) => {
                    return Err(RefusalReason::Unwritable);
                }
                Segment::New(text) => writer.text(text),
                Segment::Variable { name, .. } => writer.block(&bytes!("[[", name, "]]")),
            }
        }
        // In C, a comment that ends in a backslash swallows the next line.
        if writer.pattern.ends_with(b"\\") {
            Err(RefusalReason::Unwritable)
        } else {
            Ok(writer.pattern)
        }
    }
}

/// Keeps text from being read as the start of a block.
struct Writer {
    pattern: Vec<u8>,
    is_literal: bool,
    ends_in_text: bool,
}

impl Writer {
    fn text(&mut self, text: &[u8]) {
        for &byte in text {
            if matches!(byte, b'{' | b'[') {
                self.escape_last(byte);
            }
            self.pattern.push(byte);
            self.ends_in_text = true;
        }
    }

    fn block(&mut self, block: &[u8]) {
        // FileCheck reads `[[[` as a bracket and a block, but `{{{` as a block.
        if block.starts_with(b"{") {
            self.escape_last(b'{');
        }
        self.pattern.extend(block);
        self.ends_in_text = false;
    }

    fn escape_last(&mut self, bracket: u8) {
        if self.ends_in_text
            && !self.is_literal
            && self.pattern.pop_if(|last| *last == bracket).is_some()
        {
            self.pattern.extend(bytes!("{{[", [bracket], "]}}"));
        }
    }
}

fn is_plain_text(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| !text.chars().any(|c| c.is_control() && c != '\t'))
}
