//! Lays a pattern's pieces over one line of input, so that as little as possible of the pattern is lost.

use std::ops::Range;

use super::pieces::{ByteClass, Content, Piece, splits_a_word, token_end};
use crate::limits::Cancel;
use crate::regex::Scratch;

/// Longer lines and patterns are never aligned.
const MAX_LINE: usize = 4096;
const MAX_CELLS: usize = 1 << 20;

/// For each word or mark that only the line has.
const ADDED_TOKEN_COST: u32 = 2;
/// For each byte that only the pattern has. To keep what a check says matters more than to add little.
const LOST_BYTE_COST: u32 = 16;
/// A block is the last thing to give up.
const LOST_BLOCK_COST: u32 = 24 * LOST_BYTE_COST;

pub(super) struct Alignment {
    /// For each piece, the part of the line that it matches.
    pub(super) places: Vec<Option<Range<usize>>>,
    /// The part of the line that the pattern stands for.
    pub(super) span: Range<usize>,
    pub(super) cost: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Aligner<'a> {
    pub(super) pieces: &'a [Piece<'a>],
    pub(super) ignore_case: bool,
    pub(super) cancel: Cancel<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AlignStep {
    Start,
    Match,
    /// The piece is dropped, or another word takes its place.
    Lose,
    Add,
}

#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    step: AlignStep,
    /// The offset in the line before the step.
    from: usize,
}

const UNREACHED: Cell = Cell { cost: u32::MAX, step: AlignStep::Start, from: 0 };

/// The cheapest way to each offset of the line, with some number of pieces used.
struct Row(Vec<Cell>);

impl Row {
    fn offer(&mut self, to: usize, cost: u32, step: AlignStep, from: usize) {
        if cost < self.0[to].cost {
            self.0[to] = Cell { cost, step, from };
        }
    }

    fn reached(&self) -> impl Iterator<Item = (usize, u32)> {
        self.0.iter().map(|cell| cell.cost).enumerate().filter(|&(_, cost)| cost < UNREACHED.cost)
    }

    fn add_tokens(&mut self, line: &[u8]) {
        for at in (0..line.len()).filter(|&at| !splits_a_word(line, at)) {
            self.offer(
                token_end(line, at),
                self.0[at].cost.saturating_add(ADDED_TOKEN_COST),
                AlignStep::Add,
                at,
            );
        }
    }
}

impl Aligner<'_> {
    /// With `whole`, the pattern has to stand for all of that part of the line.
    pub(super) fn align(&self, line: &[u8], whole: Option<Range<usize>>) -> Option<Alignment> {
        if line.len() > MAX_LINE || line.len() * self.pieces.len() > MAX_CELLS {
            return None;
        }
        let mut row = Row(vec![UNREACHED; line.len() + 1]);
        for start in whole.as_ref().map_or(0..=line.len(), |whole| whole.start..=whole.start) {
            row.offer(start, 0, AlignStep::Start, start);
        }
        let (mut rows, mut scratch) = (Vec::new(), Scratch::default());
        for index in 0..self.pieces.len() {
            row.add_tokens(line);
            let next = self.next_row(&row, index, line, &mut scratch)?;
            rows.push(std::mem::replace(&mut row, next));
        }
        row.add_tokens(line);
        let end = match whole {
            Some(whole) => whole.end,
            None => row.reached().min_by_key(|&(_, cost)| cost)?.0,
        };
        let cost = Some(row.0[end].cost).filter(|&cost| cost < UNREACHED.cost)?;
        rows.push(row);

        let (mut places, mut used, mut at) =
            (vec![None; self.pieces.len()], self.pieces.len(), end);
        loop {
            let Cell { step, from, .. } = rows[used].0[at];
            match step {
                AlignStep::Start => return Some(Alignment { places, span: at..end, cost }),
                AlignStep::Add => {}
                AlignStep::Match | AlignStep::Lose => {
                    used -= 1;
                    places[used] = (step == AlignStep::Match).then_some(from..at);
                }
            }
            at = from;
        }
    }

    fn next_row(&self, row: &Row, index: usize, line: &[u8], scratch: &mut Scratch) -> Option<Row> {
        let piece = &self.pieces[index];
        let loss = match piece.content {
            Content::Text(ByteClass::Blank) => ADDED_TOKEN_COST,
            Content::Text(_) => LOST_BYTE_COST * piece.weight() as u32,
            _ => LOST_BLOCK_COST,
        };
        let is_replaceable =
            piece.is_block() || matches!(piece.content, Content::Text(ByteClass::Word));
        let mut next = Row(vec![UNREACHED; line.len() + 1]);
        if let Content::Regex(_, Some(regex)) = &piece.content {
            let cost_at =
                |start: usize| Some(row.0[start].cost).filter(|&cost| cost < UNREACHED.cost);
            for found in regex.cheapest_matches(line, cost_at, scratch, self.cancel).ok()? {
                next.offer(found.end, row.0[found.start].cost, AlignStep::Match, found.start);
            }
        }
        for (at, cost) in row.reached() {
            if let Some(end) = self.end_of_text(index, line, at) {
                next.offer(end, cost, AlignStep::Match, at);
            }
            next.offer(at, cost + loss, AlignStep::Lose, at);
            let starts_word =
                line.get(at).is_some_and(|&byte| ByteClass::of(byte) == ByteClass::Word);
            if is_replaceable && starts_word && !splits_a_word(line, at) {
                next.offer(token_end(line, at), cost + loss - 1, AlignStep::Lose, at);
            }
        }
        Some(next)
    }

    /// Text matches part of a word only beside a block or at an end of the pattern, where that was meant.
    fn end_of_text(&self, index: usize, line: &[u8], at: usize) -> Option<usize> {
        let piece = &self.pieces[index];
        let text = piece.fixed_text()?;
        let found = line.get(at..at + text.len())?;
        let may_split = |offset, neighbour: Option<usize>| {
            !splits_a_word(line, offset)
                || piece.is_block()
                || neighbour.and_then(|index| self.pieces.get(index)).is_none_or(Piece::is_block)
        };
        let is_equal = found == text || (self.ignore_case && found.eq_ignore_ascii_case(text));
        (is_equal
            && may_split(at, index.checked_sub(1))
            && may_split(at + text.len(), Some(index + 1)))
        .then_some(at + text.len())
    }
}

impl Alignment {
    pub(super) fn lost<'a>(&self, pieces: &'a [Piece<'a>]) -> impl Iterator<Item = &'a Piece<'a>> {
        pieces.iter().zip(&self.places).filter(|(_, place)| place.is_none()).map(|(piece, _)| piece)
    }

    /// The part `within` of the line as the pattern expected it: variables have their values, and regexes what they
    /// match here. What the pattern does not speak of is as it stands.
    pub(super) fn expected_text(
        &self,
        pieces: &[Piece<'_>],
        line: &[u8],
        within: Range<usize>,
    ) -> Vec<u8> {
        let texts = pieces.iter().zip(&self.places).map(|(piece, place)| {
            place.clone().map(|place| &line[place]).or(piece.fixed_text()).unwrap_or(piece.written)
        });
        let before = line.get(within.start..self.span.start).unwrap_or_default();
        let after = line.get(self.span.end..within.end).unwrap_or_default();
        [before].into_iter().chain(texts).chain([after]).flatten().copied().collect()
    }
}
