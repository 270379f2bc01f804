//! Edits failing directives until the input matches, and refuses where that would weaken them or be a guess.
//!
//! There are two edits: to change a pattern's plain text, and to add `NEXT` lines for new lines of input.

mod check_file;
mod rewrite;
#[cfg(test)]
mod tests;

use std::fmt;

use memchr::memmem;

use super::candidates::{Candidate, Search, without_margins};
use super::mismatch::is_partly_counted;
use super::pieces::{self, Piece};
use super::trace::{Case, Trace};
use crate::matching::Verdict;
use crate::regex::Scratch;
use crate::syntax::{Kind, Origin};
use check_file::Site;
use rewrite::Rewriter;

const MAX_EDITS: usize = 2000;
/// How many different edits of one directive are tried out.
const MAX_TRIALS: usize = 8;
/// How much of a pattern has to stay. Less will do where something else says which line it means.
const KEPT_PERCENT: usize = 60;
const KEPT_PERCENT_IF_PLACED: usize = 40;
const KEPT_PERCENT_IF_NAMED: usize = 25;
/// A shorter word may be on a single line by chance.
const SHORTEST_NAME: usize = 4;

/// Why the checks were left alone.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// In the check file as it was given.
    pub line: Option<usize>,
    reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Broken,
    Excluded,
    TooFew,
    Gone,
    Moved,
    Ambiguous,
    ChangesBlock,
    Loosens,
    Unwritable,
    TooMany,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.reason {
            Reason::Broken => "the checks have an error of their own",
            Reason::Excluded => "the output has text that a check forbids",
            Reason::TooFew => "the output has fewer matches than the check counts",
            Reason::Gone => "no line of the output is clearly the one that the check means",
            Reason::Moved => "the check's text is elsewhere in the output",
            Reason::Ambiguous => "several lines of the output fit the check equally well",
            Reason::ChangesBlock => "a regex or a variable would have to change",
            Reason::Loosens => "the edited check would accept the old output too",
            Reason::Unwritable => "the new output cannot be written as a check here",
            Reason::TooMany => return write!(f, "more than {MAX_EDITS} checks fail"),
        })
    }
}

/// The check file with one directive edited, or some added before it.
struct Edit {
    checks: Vec<u8>,
    added_lines: usize,
}

/// The check file, edited so that the call passes.
pub fn repair(case: &Case<'_>, checks: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut checks = checks.to_vec();
    // Where lines were added and how many, to give a refusal the line that the user sees.
    let mut additions: Vec<(usize, usize)> = Vec::new();
    for _ in 0..=MAX_EDITS {
        let step = case.trace(&checks, |trace| {
            let origin = trace.failure()?.directive.origin;
            Some((origin, edit_first_failure(case, &checks, trace)))
        });
        match step {
            None => return Err(Refusal { line: None, reason: Reason::Broken }),
            Some(None) => return Ok(checks),
            Some(Some((Origin::Line(line), Ok(edit)))) => {
                additions.push((line, edit.added_lines));
                checks = edit.checks;
            }
            Some(Some((Origin::Line(line), Err(reason)))) => {
                let undo =
                    |line: usize, &(at, count): &(usize, usize)| line - line.saturating_sub(at).min(count);
                return Err(Refusal { line: Some(additions.iter().rev().fold(line, undo)), reason });
            }
            Some(Some((Origin::Implicit(_), _))) => {
                return Err(Refusal { line: None, reason: Reason::Excluded });
            }
        }
    }
    Err(Refusal { line: None, reason: Reason::TooMany })
}

fn edit_first_failure(case: &Case<'_>, checks: &[u8], trace: &Trace<'_>) -> Result<Edit, Reason> {
    let failure = trace.failure().ok_or(Reason::Broken)?;
    match failure.verdict {
        Verdict::Unusable => return Err(Reason::Broken),
        Verdict::FoundButExcluded => return Err(Reason::Excluded),
        _ if is_partly_counted(trace, failure) => return Err(Reason::TooFew),
        _ => {}
    }
    let pieces = pieces::of(failure.directive, &failure.values, trace.options.ignore_case);
    let search = Search { trace, failure, pieces: &pieces };
    let site = Site::of(failure.directive, checks, trace.options).ok_or(Reason::Unwritable)?;
    Choice { case, search: &search, site: &site }.make()
}

/// Chooses among the edits of one directive, by trying each on the whole input.
struct Choice<'a> {
    case: &'a Case<'a>,
    search: &'a Search<'a>,
    site: &'a Site<'a>,
}

struct Trial {
    edit: Result<Edit, Reason>,
    lost: usize,
    /// The line, before the edit, of the first directive that still fails.
    reach: usize,
}

impl Choice<'_> {
    fn kind(&self) -> Kind {
        self.search.failure.directive.kind
    }

    fn reach(&self, checks: &[u8], added_lines: usize) -> usize {
        match self.case.trace(checks, |trace| trace.reach(self.kind() == Kind::Label)) {
            Some(usize::MAX) => usize::MAX,
            reach => reach.unwrap_or(0).saturating_sub(added_lines),
        }
    }

    fn make(&self) -> Result<Edit, Reason> {
        // If the later checks get further without this one, an edit would only aim it at a line of theirs.
        let if_deleted = self.reach(&self.site.deleted(), 0).max(self.site.line + 1);
        let is_elsewhere = self.search.failure.found.is_some();
        let if_unplaced = if is_elsewhere { self.reach(&self.site.unplaced(), 0) } else { 0 };
        let needed = if_deleted.max(if_unplaced);
        let mut trials = self.trials(needed);
        let furthest = trials.iter().map(|trial| trial.reach).max().filter(|&reach| reach >= needed);
        let Some(furthest) = furthest else {
            return self.replacement(needed).ok_or(if is_elsewhere { Reason::Moved } else { Reason::Gone });
        };
        trials.retain(|trial| trial.reach == furthest);
        let best = trials.remove(0);
        let edit = best.edit?;
        match trials.iter().any(|other| other.lost <= best.lost) {
            true => Err(Reason::Ambiguous),
            false => Ok(edit),
        }
    }

    /// The different edits that similar lines call for, the smallest first. One that cannot be made stays in
    /// the running, so that a worse line does not win in its place.
    fn trials(&self, needed: usize) -> Vec<Trial> {
        let mut trials: Vec<Trial> = Vec::new();
        let percent = if self.is_placed() { KEPT_PERCENT_IF_PLACED } else { KEPT_PERCENT_IF_NAMED };
        for candidate in self.search.similar_lines(percent) {
            let is_meant = self.is_placed() || self.is_recognised(&candidate);
            let edit = if is_meant { self.edit(&candidate) } else { Err(Reason::Gone) };
            let is_tried = |edit: &Edit| {
                trials.iter().flat_map(|trial| &trial.edit).any(|tried| tried.checks == edit.checks)
            };
            let reach = match &edit {
                Ok(edit) if is_tried(edit) => continue,
                Ok(edit) => self.reach(&edit.checks, edit.added_lines),
                Err(_) => needed,
            };
            trials.push(Trial { edit, lost: candidate.lost, reach });
            if trials.len() == MAX_TRIALS {
                break;
            }
        }
        trials
    }

    /// Whether there is only one line that the directive can mean.
    fn is_placed(&self) -> bool {
        let Search { trace, failure, .. } = *self.search;
        let mut lines = trace
            .lines(failure.searched.clone())
            .filter(|line| !without_margins(self.search.text(line)).is_empty());
        matches!(self.kind(), Kind::Next | Kind::Same | Kind::Empty) || lines.nth(1).is_none()
    }

    /// The first word says what kind of line is meant: a check for a `call` must not become one for the
    /// `declare` of the same function.
    fn is_recognised(&self, candidate: &Candidate) -> bool {
        let Search { trace, failure, pieces } = *self.search;
        let mut places = pieces.iter().zip(&candidate.alignment.places);
        let Some((_, Some(place))) = places.find(|(piece, _)| piece.is_word()) else { return false };
        let word = &self.search.text(&candidate.line)[place.clone()];
        let mut holders = trace
            .lines(failure.searched.clone())
            .filter(|line| memmem::find(self.search.text(line), word).is_some());
        candidate.lost * 100 <= self.search.weight() * (100 - KEPT_PERCENT)
            || (word.len() >= SHORTEST_NAME && holders.nth(1).is_none())
    }

    /// A line between two that match is the one that was meant, however unlike the pattern it has become.
    fn replacement(&self, needed: usize) -> Option<Edit> {
        let Search { trace, failure, .. } = *self.search;
        let line = trace.lines(failure.searched.clone()).nth(1).filter(|_| self.kind() == Kind::Next)?;
        let edit = self.edit(&self.search.candidate(line.clone(), true)?).ok()?;
        let is_enclosed = self.case.trace(&edit.checks, |after| {
            let mut later =
                after.matches().skip_while(|found| found.directive.origin != failure.directive.origin);
            match later.nth(1) {
                Some(next) => matches!(next.directive.kind, Kind::Next | Kind::Empty),
                None => line.end + 1 >= after.input.text.len(),
            }
        })?;
        (is_enclosed && failure.found.is_none() && self.reach(&edit.checks, 0) >= needed).then_some(edit)
    }

    /// A `NOT` does not see what another directive matches, so an edit could take its text away from it.
    fn hides_forbidden_text(&self, candidate: &Candidate) -> bool {
        let Search { trace, failure, pieces } = *self.search;
        let line = self.search.text(&candidate.line);
        let old_text = candidate.alignment.expected_text(pieces, line);
        trace.nots_beside(failure.directive).any(|not| {
            let mut pattern = Vec::new();
            pieces::of(not, &[], false).iter().for_each(|piece| piece.push_regex(&mut pattern));
            let Some(regex) = pieces::compile(&pattern, trace.options.ignore_case) else { return true };
            let is_in =
                |text| !matches!(regex.find(text, None, &mut Scratch::default(), trace.cancel), Ok(None));
            candidate.passed.iter().any(|line| is_in(self.search.text(line)))
                || (is_in(line) && !is_in(&old_text))
        })
    }

    fn edit(&self, candidate: &Candidate) -> Result<Edit, Reason> {
        if candidate.alignment.lost(self.search.pieces).any(Piece::is_block) {
            return Err(Reason::ChangesBlock);
        }
        let rewriter = Rewriter::new(self.search, self.site);
        let pattern = match candidate.alignment.cost {
            0 => None,
            _ => Some(rewriter.pattern(candidate)?),
        };
        if pattern.is_none() && candidate.passed.is_empty() {
            return Err(Reason::Gone);
        } else if self.hides_forbidden_text(candidate) {
            return Err(Reason::Excluded);
        }
        let new_patterns = candidate.passed.iter().map(|line| rewriter.whole_line(self.search.text(line)));
        let checks = self.site.edited(&new_patterns.collect::<Result<Vec<_>, _>>()?, pattern.as_deref());
        Ok(Edit { checks: checks.ok_or(Reason::Unwritable)?, added_lines: candidate.passed.len() })
    }
}
