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
mod tokens;
mod window;

use std::ops::Range;

use check_file::DirectiveSite;
use choice::{Edit, EditChooser};
pub use refusal::Refusal;
use refusal::{MAX_EDITS, RefusalReason};
use window::{Checkpoint, LOOKAHEAD, Progress, Window};

use super::candidates::CandidateSearch;
use super::pieces;
use super::trace::{Case, Trace};
use crate::matching::{Finding, Verdict};
use crate::syntax::Origin;

/// The check file, edited so that the call passes.
pub fn repair(case: &Case<'_>, checks: &[u8]) -> Result<Vec<u8>, Refusal> {
    repair_with_lookahead(case, checks, LOOKAHEAD)
}

fn repair_with_lookahead(
    case: &Case<'_>,
    checks: &[u8],
    lookahead: usize,
) -> Result<Vec<u8>, Refusal> {
    let edited = case.trace(checks, |whole| edit_all(case, whole, checks.to_vec(), lookahead));
    let edited = edited.unwrap_or(Err(RefusalReason::Broken.at(None)))?;
    match case.trace(&edited, |whole| whole.failure().is_none()) {
        Some(true) => Ok(edited),
        _ => Err(RefusalReason::Broken.at(None)),
    }
}

/// What the first failure after a checkpoint calls for.
enum Step {
    Finish,
    Advance(Progress),
    /// The directive's line, and the text of the check file that the edit replaces.
    Edit(usize, Range<usize>, Edit),
    Refuse(Refusal),
}

fn edit_all(
    case: &Case<'_>,
    whole: &Trace<'_>,
    mut checks: Vec<u8>,
    lookahead: usize,
) -> Result<Vec<u8>, Refusal> {
    let (mut checkpoint, mut edits_in_step) = (Checkpoint::default(), 0);
    // Where lines were added and how many, to give a refusal the line that the user sees.
    let mut additions: Vec<(usize, usize)> = Vec::new();
    while edits_in_step <= MAX_EDITS {
        let rest = &checks[checkpoint.offset..];
        let window = Window { case, whole, checkpoint: &checkpoint, rest, lookahead };
        let step = window.trace(b"", false, |trace| next_step(window, &checks, trace));
        match step.ok_or(RefusalReason::Broken.at(None))? {
            Step::Finish => return Ok(checks),
            Step::Advance(progress) => {
                let offset = checkpoint.offset;
                checkpoint.advance(progress, &checks, whole);
                edits_in_step = if checkpoint.offset > offset { 0 } else { edits_in_step + 1 };
            }
            Step::Edit(line, replaced, edit) => {
                additions.push((line, edit.added_lines));
                checks.splice(replaced, edit.checks);
                edits_in_step += 1;
            }
            Step::Refuse(Refusal { line, reason }) => {
                let undo = |line: usize, &(at, count): &(usize, usize)| {
                    line - line.saturating_sub(at).min(count)
                };
                return Err(reason.at(line.map(|line| additions.iter().rev().fold(line, undo))));
            }
        }
    }
    Err(RefusalReason::TooMany.at(None))
}

fn next_step(window: Window<'_>, checks: &[u8], trace: &Trace<'_>) -> Step {
    let Some(failure) = trace.failure() else { return Step::Finish };
    let Origin::Line(line) = failure.directive.origin else {
        return Step::Refuse(RefusalReason::Excluded.at(None));
    };
    let refusal = match failure.verdict {
        Verdict::Unusable => Some(RefusalReason::Broken),
        Verdict::FoundButExcluded => Some(RefusalReason::Excluded),
        _ => (trace.counted(failure) > 0).then_some(RefusalReason::TooFew),
    };
    if let Some(reason) = refusal {
        return Step::Refuse(reason.at(Some(line)));
    }
    let progress = Progress::of(trace, failure, line);
    if progress.moves(window.checkpoint) {
        return Step::Advance(progress);
    }
    let replaced = window.checkpoint.offset..window.checkpoint.end_of_line(checks, line);
    let window = Window { rest: &checks[replaced.end..], ..window };
    match edit(window, checks, trace, failure) {
        Ok(edit) => Step::Edit(line, replaced, edit),
        Err(reason) => Step::Refuse(reason.at(Some(line))),
    }
}

fn edit(
    window: Window<'_>,
    checks: &[u8],
    trace: &Trace<'_>,
    failure: &Finding<'_>,
) -> Result<Edit, RefusalReason> {
    let pieces = pieces::of(failure.directive, &failure.values, trace.options.ignore_case);
    let search = CandidateSearch { trace, failure, pieces: &pieces };
    let site = DirectiveSite::of(failure.directive, checks, window.checkpoint, trace.options)
        .ok_or(RefusalReason::Unwritable)?;
    EditChooser { window, search: &search, site: &site }.make()
}
