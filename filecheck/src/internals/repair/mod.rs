//! Edits failing directives until the input matches, and refuses where that would weaken them or be a guess.
//!
//! There are two edits: to change a pattern's plain text, and to add `NEXT` lines for new lines of input.

mod check_file;
mod choice;
mod forbidden;
mod identity;
mod rewrite;
#[cfg(test)]
mod tests;

use std::fmt;

use check_file::Site;
use choice::Choice;

use super::candidates::Search;
use super::pieces;
use super::trace::{Case, Trace};
use crate::matching::Verdict;
use crate::syntax::Origin;

/// The whole input is checked again for each edit, so the time grows with the square of this.
const MAX_EDITS: usize = 1000;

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
    StrandsNot,
    MovesLineNumbers,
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
            Reason::StrandsNot => {
                "a NOT check beside it names the old text, and could no longer fail"
            }
            Reason::MovesLineNumbers => {
                "new lines are needed, which would move a later check's @LINE"
            }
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
                let undo = |line: usize, &(at, count): &(usize, usize)| {
                    line - line.saturating_sub(at).min(count)
                };
                return Err(Refusal {
                    line: Some(additions.iter().rev().fold(line, undo)),
                    reason,
                });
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
        _ if trace.counted(failure) > 0 => return Err(Reason::TooFew),
        _ => {}
    }
    let pieces = pieces::of(failure.directive, &failure.values, trace.options.ignore_case);
    let search = Search { trace, failure, pieces: &pieces };
    let site = Site::of(failure.directive, checks, trace.options).ok_or(Reason::Unwritable)?;
    Choice { case, search: &search, site: &site }.make()
}
