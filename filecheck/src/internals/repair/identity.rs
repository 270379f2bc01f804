//! Tells a line that has changed from another line that only resembles it.

use std::ops::Range;

use memchr::memmem;

use crate::internals::candidates::{Candidate, CandidateSearch};
use crate::internals::pieces::ByteClass;
use crate::syntax::Kind;

/// How much of a pattern has to stay, and how much if its first word is on no other line.
const KEPT_PERCENT: usize = 60;
pub(super) const LEAST_PERCENT: usize = 25;
/// A shorter word may be on a single line by chance.
const SHORTEST_NAME: usize = 4;

/// The first word says what kind of line is meant: a check for a `call` must not become one for the `declare` of
/// the same function.
pub(super) fn is_same_statement(search: &CandidateSearch<'_>, candidate: &Candidate) -> bool {
    let mut places = search.pieces.iter().zip(&candidate.alignment.places);
    let Some((_, Some(place))) = places.find(|(piece, _)| piece.is_word()) else { return false };
    let word = &search.text(&candidate.line)[place.clone()];
    let lines = search.trace.lines(search.failure.searched.clone());
    let mut holders = lines.filter(|line| memmem::find(search.text(line), word).is_some());
    candidate.lost * 100 <= search.weight() * (100 - KEPT_PERCENT)
        || (word.len() >= SHORTEST_NAME && holders.nth(1).is_none())
}

/// As `addq %rsi, %rax` does for `addl %esi, %eax`.
pub(super) fn starts_with_similar_word(search: &CandidateSearch<'_>, line: &Range<usize>) -> bool {
    let own =
        search.pieces.iter().find(|piece| piece.is_word()).and_then(|piece| piece.fixed_text());
    own.zip(words(search.text(line)).next()).is_some_and(|(own, other)| is_similar_word(own, other))
}

/// A check that finds its own line must go on naming the same function or symbol, and a label the very same.
pub(super) fn changes_symbol_name(search: &CandidateSearch<'_>, candidate: &Candidate) -> bool {
    let (kind, pieces) = (search.failure.directive.kind, search.pieces);
    let written = |index: Option<usize>| Some(pieces.get(index?)?.written);
    let is_name = |index: usize| {
        let (before, after) = (written(index.checked_sub(1)), written(Some(index + 1)));
        pieces[index].is_word()
            && (matches!(before, Some(b"@"))
                || matches!(after, Some(b"("))
                || (kind == Kind::Label && matches!(after, None | Some(b":" | b"@"))))
    };
    let mut lost_names = (0..pieces.len())
        .filter(|&index| candidate.alignment.places[index].is_none() && is_name(index));
    match kind {
        Kind::Label => lost_names.next().is_some(),
        Kind::Plain | Kind::Dag => lost_names.any(|index| {
            !words(search.text(&candidate.line))
                .any(|word| is_similar_word(pieces[index].written, word))
        }),
        _ => false,
    }
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| ByteClass::of(byte) != ByteClass::Word).filter(|word| !word.is_empty())
}

/// More than half of `word` is at the start and the end of `other` too.
fn is_similar_word(word: &[u8], other: &[u8]) -> bool {
    let head = word.iter().zip(other).take_while(|(a, b)| a == b).count();
    let tail = word.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    2 * (head + tail) > word.len()
}
