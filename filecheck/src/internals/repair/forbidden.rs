//! Keeps an edit from disarming the `NOT` directives beside it.

use super::refusal::Reason;
use crate::internals::candidates::{Candidate, Search};
use crate::internals::pieces;
use crate::syntax::{Directive, Origin};

/// A `NOT` does not see what another directive matches, so new text must not be forbidden text. Nor may the text
/// that it names go out of use, as where a `NOT` repeats a check to say "only once".
pub(super) fn stays_in_force(search: &Search<'_>, candidate: &Candidate) -> Result<(), Reason> {
    let line = search.text(&candidate.line);
    let old_line = candidate.alignment.expected_text(search.pieces, line, 0..line.len());
    for not in search.trace.nots_beside(search.failure.directive) {
        let (was_there, is_there) = (finds(search, not, &old_line), finds(search, not, line));
        if (is_there && !was_there)
            || candidate.passed.iter().any(|line| finds(search, not, search.text(line)))
        {
            return Err(Reason::Excluded);
        } else if was_there && !is_there {
            return Err(Reason::StrandsNot);
        }
    }
    Ok(())
}

/// Whether the winner may have won only by being on the other side of forbidden text from the line that was meant.
pub(super) fn lies_between(
    search: &Search<'_>,
    winner: &Candidate,
    candidates: &[Candidate],
) -> bool {
    let rivals = candidates
        .iter()
        .filter(|rival| rival.line != winner.line && rival.lost <= 2 * winner.lost);
    let mut gaps = rivals
        .map(|rival| rival.line.end.min(winner.line.end)..rival.line.start.max(winner.line.start));
    let nots = || {
        search
            .trace
            .nots_beside(search.failure.directive)
            .filter(|not| matches!(not.origin, Origin::Line(_)))
    };
    gaps.any(|gap| nots().any(|not| finds(search, not, search.text(&gap))))
}

fn finds(search: &Search<'_>, not: &Directive<'_>, text: &[u8]) -> bool {
    search.trace.finds(&pieces::regex_of(&pieces::of(not, &[], false)), text)
}
