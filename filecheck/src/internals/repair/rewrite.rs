//! Writes the pattern that a line of input calls for, keeping all of the old one that still holds.

use std::collections::HashMap;
use std::ops::Range;

use super::check_file::DirectiveSite;
use super::refusal::RefusalReason;
use crate::internals::candidates::{Candidate, CandidateSearch, without_margins};
use crate::internals::pieces::{self, ByteClass, Piece};
use crate::matching::Capture;
use crate::printer::bytes;
use crate::regex;
use crate::syntax::Kind;

/// Values that begin with one of these are names, such as `%3`, and not numbers that recur by chance.
const SIGILS: &[u8] = b"%@#!$";
const CLOSERS: &[u8] = b"()<>]\"',;:";

enum Segment<'a> {
    Kept(&'a Piece<'a>),
    New(&'a [u8]),
    Anchor(&'static str),
}

pub(super) struct Rewriter<'a> {
    search: &'a CandidateSearch<'a>,
    site: &'a DirectiveSite<'a>,
    /// The variable that holds each name, of those defined since the last label.
    variables: HashMap<&'a [u8], &'a [u8]>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(search: &'a CandidateSearch<'a>, site: &'a DirectiveSite<'a>) -> Self {
        let mut variables = HashMap::new();
        for found in search.trace.matches() {
            if found.directive.kind == Kind::Label {
                variables.clear();
            }
            for Capture { span, name, .. } in &found.captures {
                variables.retain(|_, holder| holder != name);
                if let value @ [first, _, ..] = search.text(span)
                    && SIGILS.contains(first)
                {
                    variables.insert(value, *name);
                }
            }
        }
        if search.failure.directive.kind == Kind::Label {
            variables.clear();
        }
        Self { search, site, variables }
    }

    /// The pattern of a new `NEXT` directive.
    pub(super) fn whole_line(&self, line: &[u8]) -> Result<Vec<u8>, RefusalReason> {
        let keeps_blanks = self.search.trace.options.keeps_pattern_blanks();
        match if keeps_blanks { line } else { &line[without_margins(line)] } {
            [] if !line.is_empty() => Ok(bytes!("{{^ +$}}")),
            text => self.write(&[Segment::New(text)], false),
        }
    }

    /// The shortest pattern for the candidate that rejects what the old one expected. To drop text from an end
    /// of a pattern would only loosen it, so there it takes in what now stands beside it.
    pub(super) fn pattern(&self, candidate: &Candidate) -> Result<Vec<u8>, RefusalReason> {
        let (line, span) = (self.search.text(&candidate.line), &candidate.alignment.span);
        if self.loses_text_among_wildcards(candidate) {
            return Err(RefusalReason::Loosens);
        }
        let content = without_margins(line);
        let is_literal = self.search.failure.directive.literal;
        // Without the mark that closed it, `size: 12>` would become `size: 12`, which matches 120.
        let last = self.search.pieces.last().zip(candidate.alignment.places.last());
        let is_left_open =
            matches!(last, Some((piece, None)) if CLOSERS.contains(&piece.written[0]));
        for (grows_left, grows_right) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let grows_right = grows_right || is_left_open;
            let start = if grows_left { word_before(line, span.start) } else { span.start };
            let end = if grows_right { word_after(line, span.end) } else { span.end };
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
        stretches.len() > 1 && stretches.iter().any(is_lost)
    }

    fn segments(&self, candidate: &Candidate, mut span: Range<usize>) -> Vec<Segment<'a>> {
        let line = self.search.text(&candidate.line);
        // FileCheck would not read blanks at either end of a pattern.
        if !self.search.trace.options.keeps_pattern_blanks() {
            let inner = without_margins(&line[span.clone()]);
            span = span.start + inner.start..span.start + inner.end;
        }
        let mut segments = Vec::new();
        let mut at = span.start;
        for (piece, place) in self.search.pieces.iter().zip(&candidate.alignment.places) {
            let Some(place) =
                place.as_ref().filter(|place| piece.is_block() || span.contains(&place.start))
            else {
                continue;
            };
            segments.extend((at < place.start).then(|| Segment::New(&line[at..place.start])));
            segments.push(Segment::Kept(piece));
            at = at.max(place.end);
        }
        segments.extend((at < span.end).then(|| Segment::New(&line[at..span.end])));
        segments
    }

    fn accepts(&self, segments: &[Segment<'_>], text: &[u8]) -> bool {
        let options = self.search.trace.options;
        let mut pattern = Vec::new();
        for segment in segments {
            match segment {
                Segment::Kept(piece) => piece.push_regex(&mut pattern),
                Segment::New(text) => regex::escape_into(&mut pattern, text),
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
                Segment::New(text) if is_literal => writer.text(text),
                Segment::New(text) => self.write_with_variables(text, &mut writer),
            }
        }
        // In C, a comment that ends in a backslash swallows the next line.
        if writer.pattern.ends_with(b"\\") {
            Err(RefusalReason::Unwritable)
        } else {
            Ok(writer.pattern)
        }
    }

    fn write_with_variables(&self, mut text: &[u8], writer: &mut Writer) {
        while let [_, rest @ ..] = text {
            let name = 1 + rest
                .iter()
                .take_while(|&&byte| ByteClass::of(byte) == ByteClass::Word || byte == b'.')
                .count();
            match self.variables.get(&text[..name]) {
                Some(variable) => writer.block(&bytes!("[[", variable, "]]")),
                None => writer.text(&text[..name]),
            }
            text = &text[name..];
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

/// The start of the last word before `offset`, or of the line.
fn word_before(line: &[u8], offset: usize) -> usize {
    let is_word = |byte: &u8| ByteClass::of(*byte) == ByteClass::Word;
    let word_end = line[..offset].iter().rposition(is_word).unwrap_or(0);
    line[..word_end].iter().rposition(|byte| !is_word(byte)).map_or(0, |before| before + 1)
}

/// The end of the first mark or word from `offset` on.
fn word_after(line: &[u8], offset: usize) -> usize {
    let start = (offset..line.len()).find(|&at| ByteClass::of(line[at]) != ByteClass::Blank);
    start.map_or(offset, |start| pieces::token_end(line, start))
}
