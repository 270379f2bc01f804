//! How many anchors LLVM's engine passes at one position.

use super::anchor::{Anchor, Gap};
use super::parse::{Ast, Atom, Term};

/// How much of its budget a path has used at one position; less is better.
pub(super) type BudgetUsed = u8;
const AFTER_WORD_ANCHOR: BudgetUsed = BudgetUsed::MAX;
/// The size, in its own states, up to which LLVM's engine limits how many anchors it passes.
const MAX_LIMITED_STATES: usize = 64;

/// LLVM passes line anchors before word anchors, so `[[:>:]]$` never holds. In a small regex it also passes
/// only as many line anchors as are written, and one word anchor, so `(^){2}` never holds either. Suites were
/// written against those answers.
#[derive(Clone, Copy)]
pub(super) struct AnchorBudget {
    is_limited: bool,
    line_starts: usize,
    line_ends: usize,
}

impl AnchorBudget {
    pub(super) fn of(ast: &Ast) -> Self {
        let mut states = 2;
        let is_limited = ast.has_anchors && add_states(ast, 0, 1, &mut states).is_some();
        Self { is_limited, line_starts: ast.line_starts, line_ends: ast.line_ends }
    }

    /// What is spent after `anchor`, if it holds and may be passed.
    pub(super) fn pass(self, anchor: Anchor, gap: Gap, spent: BudgetUsed) -> Option<BudgetUsed> {
        if !gap.satisfies(anchor) {
            return None;
        }
        if matches!(anchor, Anchor::WordStart | Anchor::WordEnd) {
            return (!self.is_limited || spent != AFTER_WORD_ANCHOR).then_some(AFTER_WORD_ANCHOR);
        }
        if spent == AFTER_WORD_ANCHOR || !self.is_limited {
            return (spent != AFTER_WORD_ANCHOR).then_some(spent);
        }
        let share = |anchor, written| if gap.satisfies(anchor) { written } else { 0 };
        let allowed =
            share(Anchor::LineStart, self.line_starts) + share(Anchor::LineEnd, self.line_ends);
        (usize::from(spent) < allowed.min(MAX_LIMITED_STATES)).then_some(spent + 1)
    }
}

/// Counts the states that LLVM builds for `copies` of a group's content. `None` once there are too many.
fn add_states(ast: &Ast, group: u32, copies: usize, states: &mut usize) -> Option<()> {
    let branches = &ast.groups[group as usize];
    *states += copies * if branches.len() > 1 { 2 * branches.len() } else { 0 };
    for &Term { atom, min, max } in branches.iter().flatten() {
        let (min, max) = (usize::from(min), max.map(usize::from));
        let repeats = copies * max.unwrap_or(min.max(1));
        *states += copies * max.map_or(if min == 0 { 4 } else { 2 }, |max| 4 * (max - min));
        *states +=
            repeats * if matches!(atom, Atom::Group(_) | Atom::BackReference(_)) { 2 } else { 1 };
        (*states <= MAX_LIMITED_STATES).then_some(())?;
        if let Atom::Group(inner) | Atom::BackReference(inner) = atom {
            add_states(ast, inner, repeats, states)?;
        }
    }
    Some(())
}
