//! Keeps an edit from disarming the `NOT` directives beside it.

use super::refusal::RefusalReason;
use crate::internals::candidates::{Candidate, CandidateSearch};
use crate::internals::pieces;
use crate::syntax::{Directive, Origin};

/// A `NOT` does not see what another directive matches, so new text must not be forbidden text. Nor may the text
/// that it names go out of use, as where a `NOT` repeats a check to say "only once".
pub(super) fn check_nots_still_apply(
    search: &CandidateSearch<'_>,
    candidate: &Candidate,
) -> Result<(), RefusalReason> {
    let line = search.text(&candidate.line);
    let old_line = candidate.alignment.expected_text(search.pieces, line, 0..line.len());
    for not in search.trace.adjacent_nots(search.failure.directive) {
        let (was_there, is_there) = (finds(search, not, &old_line), finds(search, not, line));
        if (is_there && !was_there)
            || candidate.passed.iter().any(|line| finds(search, not, search.text(line)))
        {
            return Err(RefusalReason::Excluded);
        } else if was_there && !is_there {
            return Err(RefusalReason::StrandsNot);
        }
    }
    Ok(())
}

/// Whether the winner may have won only by being on the other side of forbidden text from the line that was meant.
pub(super) fn has_forbidden_text_between(
    search: &CandidateSearch<'_>,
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
            .adjacent_nots(search.failure.directive)
            .filter(|not| matches!(not.origin, Origin::Line(_)))
    };
    gaps.any(|gap| nots().any(|not| finds(search, not, search.text(&gap))))
}

fn finds(search: &CandidateSearch<'_>, not: &Directive<'_>, text: &[u8]) -> bool {
    search.trace.finds(&pieces::regex_of(&pieces::of(not, &[], false)), text)
}
