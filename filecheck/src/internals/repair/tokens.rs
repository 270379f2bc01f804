//! Keeps an edit from starting or ending inside an operand, a path or a name.

use std::ops::Range;

use crate::internals::align::Alignment;
use crate::internals::pieces::{ByteClass, Content, Piece, splits_a_word, token_end};
use crate::source::is_blank;

/// Values that begin with one of these are names, such as `%3`, and not numbers that recur by chance.
pub(super) const SIGILS: &[u8] = b"%@#!$";

/// The part of the line that the edited pattern stands for. An end of the pattern that has not changed stays
/// where its author put it; one that has takes in all up to the next blank.
pub(super) fn whole_span(pieces: &[Piece<'_>], alignment: &Alignment, line: &[u8]) -> Range<usize> {
    let Alignment { places, span, .. } = alignment;
    let is_anchor = |piece: &Piece<'_>| piece.is_block() || piece.is_word();
    let first = pieces.iter().position(is_anchor).unwrap_or(pieces.len().saturating_sub(1));
    let last = pieces.iter().rposition(is_anchor).unwrap_or(0);
    let is_text = |piece: Option<&Piece<'_>>| piece.is_some_and(|piece| !piece.is_block());

    let start = if is_unbroken(places.get(..=first).unwrap_or_default()) {
        // `or` must not pass for the tail of `xor`.
        let is_cut = is_text(pieces.first())
            && splits_a_word(line, span.start)
            && line[span.start - 1].is_ascii_digit() == line[span.start].is_ascii_digit();
        if is_cut { word_start(line, span.start) } else { span.start }
    } else if starts_with_plain_word(pieces) {
        statement_start(line, span.start)
    } else {
        start_of_token(line, span.start)
    };
    let end = if is_unbroken(&places[last..]) {
        // Nor `1` for the head of `16`, although `%xmm` may well be meant for any such register.
        let is_cut = is_text(pieces.last())
            && splits_a_word(line, span.end)
            && line[span.end - 1..=span.end].iter().all(u8::is_ascii_digit);
        if is_cut { token_end(line, span.end) } else { span.end }
    } else {
        end_of_token(line, span.end)
    };
    let old = alignment.expected_text(pieces, line, span.clone());
    start..with_brackets_closed(line, start..end, open_brackets(&old).max(0))
}

fn open_brackets(text: &[u8]) -> isize {
    text.iter()
        .map(|byte| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte)))
        .sum()
}

/// The `)` that ended a list of arguments must not become that of `sret(%T)`, which leaves the list open.
fn with_brackets_closed(line: &[u8], span: Range<usize>, may_be_open: isize) -> usize {
    let mut open = open_brackets(&line[span.clone()]);
    let closes = |&end: &usize| {
        let is_closed = open <= may_be_open;
        open += open_brackets(line.get(end..=end).unwrap_or_default());
        is_closed
    };
    (span.end..=line.len()).find(closes).unwrap_or(span.end)
}

/// Whether a variable or a regex would now stand for only a part of a name, as in `[[X]].fr`.
pub(super) fn glues_a_block(pieces: &[Piece<'_>], alignment: &Alignment, line: &[u8]) -> bool {
    let places = &alignment.places;
    pieces.iter().zip(places).enumerate().any(|(index, (piece, place))| {
        let Some(place) = place.as_ref().filter(|place| piece.is_block() && !place.is_empty())
        else {
            return false;
        };
        // At an end of the pattern, a regex may match more than it has been given here.
        let is_new = |pair: Option<&[_]>| {
            pair.map_or(matches!(piece.content, Content::Value(_)), |pair| !is_unbroken(pair))
        };
        let before = index.checked_sub(1).and_then(|before| places.get(before..=index));
        (is_new(before) && splits_a_name(line, place.start))
            || (is_new(places.get(index..=index + 1)) && splits_a_name(line, place.end))
    })
}

/// Whether a regex or a variable has slid into another token, as from `%{{[0-9]+}}` to `<{{[0-9]+}} x i64>`.
/// It would then accept any number where the output has a definite one.
pub(super) fn moves_a_block(pieces: &[Piece<'_>], alignment: &Alignment, line: &[u8]) -> bool {
    let is_lead = |byte: Option<&u8>| byte.is_some_and(|&it| is_word(it) || SIGILS.contains(&it));
    pieces.windows(2).zip(alignment.places.windows(2)).any(|(pair, places)| {
        let [before, block] = pair else { return false };
        let Some(place) = places[1].as_ref().filter(|_| block.is_block() && !is_unbroken(places))
        else {
            return false;
        };
        if block.is_wildcard() {
            matches!(before.written, [mark] if SIGILS.contains(mark))
        } else {
            let is_name = line.get(place.start).is_some_and(|first| SIGILS.contains(first));
            !is_name && (is_lead(before.written.last()) || is_lead(line[..place.start].last()))
        }
    })
}

/// The end of the name, such as `a.addr`, that goes on at `offset`.
pub(super) fn end_of_name(line: &[u8], offset: usize) -> usize {
    (offset..line.len()).find(|&at| !is_in_name(line, at)).unwrap_or(line.len())
}

/// The start of the token before `offset`, or of the line.
pub(super) fn token_before(line: &[u8], offset: usize) -> usize {
    let last = line[..offset].iter().rposition(|&byte| !is_blank(byte));
    last.map_or(0, |last| start_of_token(line, last))
}

/// The end of the first token from `offset` on.
pub(super) fn token_after(line: &[u8], offset: usize) -> usize {
    let first = (offset..line.len()).find(|&at| !is_blank(line[at]));
    first.map_or(offset, |first| end_of_token(line, first + 1))
}

/// Whether the pieces are all there, with nothing between them.
fn is_unbroken(places: &[Option<Range<usize>>]) -> bool {
    places.iter().all(Option::is_some)
        && places
            .iter()
            .flatten()
            .zip(places.iter().flatten().skip(1))
            .all(|(a, b)| a.end == b.start)
}

fn is_word(byte: u8) -> bool {
    ByteClass::of(byte) == ByteClass::Word
}

fn is_in_name(line: &[u8], at: usize) -> bool {
    let next = line.get(at + 1).copied();
    match line[at] {
        b'.' | b'$' => next.is_some_and(|next| is_word(next) || next == b'.'),
        b'-' => next.is_some_and(|next| next.is_ascii_alphabetic()),
        byte => is_word(byte),
    }
}

fn splits_a_name(line: &[u8], offset: usize) -> bool {
    (1..line.len()).contains(&offset) && is_in_name(line, offset - 1) && is_in_name(line, offset)
}

fn word_start(line: &[u8], offset: usize) -> usize {
    line[..offset].iter().rposition(|&byte| !is_word(byte)).map_or(0, |before| before + 1)
}

fn start_of_token(line: &[u8], offset: usize) -> usize {
    if line.get(offset).is_none_or(|&byte| is_blank(byte)) {
        return offset;
    }
    line[..offset].iter().rposition(|&byte| is_blank(byte)).map_or(0, |blank| blank + 1)
}

fn end_of_token(line: &[u8], offset: usize) -> usize {
    if line[..offset].last().is_none_or(|&byte| is_blank(byte)) {
        return offset;
    }
    (offset..line.len()).find(|&at| is_blank(line[at])).unwrap_or(line.len())
}

/// As a mnemonic or a keyword is: `add`, `ld.shared.u32`.
fn is_plain_word(token: &[u8]) -> bool {
    token.first().is_some_and(u8::is_ascii_alphabetic)
        && token.iter().all(|&byte| is_word(byte) || byte == b'.')
}

fn starts_with_plain_word(pieces: &[Piece<'_>]) -> bool {
    let is_blank = |piece: &&Piece<'_>| matches!(piece.content, Content::Text(ByteClass::Blank));
    let token = pieces.iter().take_while(|piece| !is_blank(piece)).map(|piece| piece.written);
    is_plain_word(&token.collect::<Vec<_>>().concat())
}

/// A pattern that named an instruction has to name the new one. That is the nearest run of plain words, but
/// never before an `=`.
fn statement_start(line: &[u8], offset: usize) -> usize {
    let token_at = |start: usize| &line[start..token_after(line, start)];
    let mut start = start_of_token(line, offset);
    let mut has_word = is_plain_word(token_at(start).trim_ascii_start());
    while line[..start].iter().any(|&byte| !is_blank(byte)) {
        let before = token_before(line, start);
        let token = token_at(before);
        if token == b"=" || (has_word && !is_plain_word(token)) {
            break;
        }
        (start, has_word) = (before, is_plain_word(token));
    }
    start
}
