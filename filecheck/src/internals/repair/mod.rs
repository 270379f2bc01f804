//! Edits failing directives until the input matches, and refuses where that would weaken them or be a guess.
//!
//! There are two edits: to change a pattern's plain text, and to add `NEXT` lines for new lines of input.

mod check_file;
mod choice;
mod forbidden;
mod identity;
mod refusal;
mod rewrite;
#[cfg(test)]
mod tests;

use check_file::DirectiveSite;
use choice::{Edit, EditChooser};
pub use refusal::Refusal;
use refusal::{MAX_EDITS, RefusalReason};

use super::candidates::CandidateSearch;
use super::pieces;
use super::trace::{Case, Trace};
use crate::matching::Verdict;
use crate::syntax::Origin;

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
            None => return Err(Refusal { line: None, reason: RefusalReason::Broken }),
            Some(None) => return Ok(checks),
            Some(Some((Origin::Line(line), Ok(edit)))) => {
                additions.push((line, edit.added_lines));
                checks = edit.checks;
            }
            Some(Some((Origin::Line(line), Err(reason)))) => {
                let undo = |line: usize, &(at, count): &(usize, usize)| {
                    line - line.saturating_sub(at).min(count)
                };
                return Err(Refusal {
                    line: Some(additions.iter().rev().fold(line, undo)),
                    reason,
                });
            }
            Some(Some((Origin::Implicit(_), _))) => {
                return Err(Refusal { line: None, reason: RefusalReason::Excluded });
            }
        }
    }
    Err(Refusal { line: None, reason: RefusalReason::TooMany })
}

fn edit_first_failure(
    case: &Case<'_>,
    checks: &[u8],
    trace: &Trace<'_>,
) -> Result<Edit, RefusalReason> {
    let failure = trace.failure().ok_or(RefusalReason::Broken)?;
    match failure.verdict {
        Verdict::Unusable => return Err(RefusalReason::Broken),
        Verdict::FoundButExcluded => return Err(RefusalReason::Excluded),
        _ if trace.counted(failure) > 0 => return Err(RefusalReason::TooFew),
        _ => {}
    }
    let pieces = pieces::of(failure.directive, &failure.values, trace.options.ignore_case);
    let search = CandidateSearch { trace, failure, pieces: &pieces };
    let site = DirectiveSite::of(failure.directive, checks, trace.options)
        .ok_or(RefusalReason::Unwritable)?;
    EditChooser { case, search: &search, site: &site }.make()
}
