//! Finds the lines of input that a failed directive may have been meant for.

use std::ops::Range;

use memchr::memmem;

use super::align::{Aligner, Alignment};
use super::pieces::{Piece, splits_a_word};
use super::trace::Trace;
use crate::matching::Finding;
use crate::source::is_blank;
use crate::syntax::Kind;

/// How many new lines may have come before the one that a `NEXT` means.
pub(super) const MAX_NEW_LINES: usize = 10;
/// Of the lines that hold most of a pattern's words, how many are aligned.
const MAX_ALIGNED: usize = 64;

pub(super) struct Candidate {
    /// In the input.
    pub(super) line: Range<usize>,
    /// For a `NEXT`, the lines between the previous match and this one.
    pub(super) passed: Vec<Range<usize>>,
    pub(super) alignment: Alignment,
    /// The weight of the pieces that the line lacks.
    pub(super) lost: usize,
}

pub(super) struct CandidateSearch<'a> {
    pub(super) trace: &'a Trace<'a>,
    pub(super) failure: &'a Finding<'a>,
    pub(super) pieces: &'a [Piece<'a>],
}

impl CandidateSearch<'_> {
    pub(super) fn weight(&self) -> usize {
        self.pieces.iter().map(Piece::weight).sum()
    }

    pub(super) fn text(&self, range: &Range<usize>) -> &[u8] {
        &self.trace.input.text[range.clone()]
    }

    /// The lines that have at least `percent` of the pattern, the best first.
    pub(super) fn similar_lines(&self, percent: usize) -> Vec<Candidate> {
        let may_lose = self.weight() * (100 - percent) / 100;
        let lines = self.trace.lines(self.failure.searched.clone());
        let found = match self.failure.directive.kind {
            Kind::Same => lines.take(1).filter_map(|line| self.candidate(line, false)).collect(),
            Kind::Next | Kind::Empty => {
                let lines: Vec<_> = lines.skip(1).take(MAX_NEW_LINES + 1).collect();
                let with_passed = |(count, line): (usize, &Range<usize>)| {
                    Some(Candidate {
                        passed: lines[..count].to_vec(),
                        ..self.candidate(line.clone(), false)?
                    })
                };
                let may_match = |line: &Range<usize>| {
                    self.failure.directive.kind == Kind::Next || line.is_empty()
                };
                let numbered = lines.iter().enumerate().filter(|(_, line)| may_match(line));
                let mut found: Vec<_> = numbered.filter_map(with_passed).collect();
                // FileCheck would not look beyond a line that matches.
                let exact = found.iter().position(|candidate| candidate.alignment.cost == 0);
                found.truncate(exact.map_or(usize::MAX, |exact| exact + 1));
                found
            }
            _ => self.most_promising(lines, may_lose),
        };
        self.best_first(found, may_lose)
    }

    /// Those of `similar_lines` that lose less than any line without one of the pattern's rare words, for a
    /// directive that may match anywhere. Finding them takes no look at the other lines.
    pub(super) fn lines_with_rare_words(&self, percent: usize) -> Vec<Candidate> {
        let searched = &self.failure.searched;
        let text = self.text(searched);
        let (mut lines, mut rare_weight) = (Vec::new(), 0);
        for (index, piece) in self.pieces.iter().enumerate().filter(|(_, piece)| piece.is_word()) {
            let word = piece.fixed_text().unwrap_or_default();
            // With text on both sides, it is aligned with whole words only.
            let around =
                index.checked_sub(1).and_then(|before| self.pieces.get(before..=index + 1));
            let is_whole = around.is_some_and(|around| !around.iter().any(Piece::is_block));
            let fits = |&at: &usize| {
                !is_whole || !(splits_a_word(text, at) || splits_a_word(text, at + word.len()))
            };
            let places = memmem::find_iter(text, word).filter(fits).take(MAX_ALIGNED + 1);
            let places: Vec<_> = places.collect();
            if places.len() <= MAX_ALIGNED && !self.trace.options.ignore_case {
                rare_weight += piece.weight();
                lines.extend(places.into_iter().map(|at| {
                    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |edge| edge + 1);
                    let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |end| at + end);
                    searched.start + start..searched.start + end
                }));
            }
        }
        lines.sort_by_key(|line| line.start);
        lines.dedup();
        let may_lose = (self.weight() * (100 - percent) / 100).min(rare_weight.saturating_sub(1));
        self.best_first(self.most_promising(lines.into_iter(), may_lose), may_lose)
    }

    fn most_promising(
        &self,
        lines: impl Iterator<Item = Range<usize>>,
        may_lose: usize,
    ) -> Vec<Candidate> {
        let mut promising: Vec<_> = lines
            .filter_map(|line| Some((self.min_lost_weight(&line, may_lose)?, line)))
            .filter(|(_, line)| !self.is_taken(line))
            .collect();
        promising.sort_by_key(|(lost, _)| *lost);
        let aligned = promising.into_iter().take(MAX_ALIGNED);
        aligned.filter_map(|(_, line)| self.candidate(line, false)).collect()
    }

    fn best_first(&self, mut found: Vec<Candidate>, may_lose: usize) -> Vec<Candidate> {
        found.retain(|candidate| {
            candidate.lost <= may_lose && !candidate.is_scattered(self.weight())
        });
        found.sort_by_key(|candidate| (candidate.alignment.cost, candidate.line.start));
        found
    }

    /// With `is_whole`, the pattern is to stand for all of the line.
    pub(super) fn candidate(&self, line: Range<usize>, is_whole: bool) -> Option<Candidate> {
        let (options, text) = (self.trace.options, self.text(&line));
        let whole = if options.keeps_pattern_blanks() {
            Some(0..text.len())
        } else {
            (is_whole || options.match_full_lines).then(|| without_margins(text))
        };
        let aligner = Aligner {
            pieces: self.pieces,
            ignore_case: options.ignore_case,
            cancel: self.trace.cancel,
        };
        let alignment = aligner.align(text, whole)?;
        let lost = alignment.lost(self.pieces).map(Piece::weight).sum();
        Some(Candidate { line, passed: Vec::new(), alignment, lost })
    }

    /// An earlier `DAG` of the same group has matched there.
    fn is_taken(&self, line: &Range<usize>) -> bool {
        self.failure.directive.kind == Kind::Dag
            && self.trace.matches().any(|earlier| {
                earlier.directive.kind == Kind::Dag && line.contains(&earlier.start())
            })
    }

    /// The weight of the pieces that are nowhere in the line, unless that is over `limit`.
    fn min_lost_weight(&self, line: &Range<usize>, limit: usize) -> Option<usize> {
        let line = self.text(line);
        let is_in_line = |text: &[u8]| {
            if self.trace.options.ignore_case {
                line.windows(text.len()).any(|window| window.eq_ignore_ascii_case(text))
            } else {
                memmem::find(line, text).is_some()
            }
        };
        let mut absent = self
            .pieces
            .iter()
            .filter(|piece| piece.weight() > 0 && !piece.fixed_text().is_some_and(is_in_line));
        absent.try_fold(0, |lost, piece| Some(lost + piece.weight()).filter(|&lost| lost <= limit))
    }
}

impl Candidate {
    /// The pattern's few pieces lie scattered over a long line, as they would over any.
    fn is_scattered(&self, weight: usize) -> bool {
        let matched: usize = self.alignment.places.iter().flatten().map(Range::len).sum();
        self.alignment.span.len() - matched > 16 + 3 * (weight - self.lost)
    }
}

pub(super) fn without_margins(line: &[u8]) -> Range<usize> {
    let end = line.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1);
    line[..end].iter().take_while(|&&byte| is_blank(byte)).count()..end
}
