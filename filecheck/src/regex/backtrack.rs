//! Matches back-references by trying paths in turn, within a budget of steps.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::anchor::{Anchor, Gap};
use super::compile::{Inst, Pc, Program};
use crate::limits::{self, Cancel, Interrupt, Limit};

const UNSET: usize = usize::MAX;
/// Most attempts end within this many forks, and are quicker without a record of dead ends.
const FORKS_BEFORE_MEMO: usize = 2000;
/// What recording a fork costs, in steps. It is set high, since it also bounds the memory of the record.
const MEMO_COST: u64 = 200;
const BYTES_COMPARED_PER_STEP: usize = 32;

enum Undo {
    /// Go on at `pc` from each position in turn, from `position` down to `lowest`.
    Resume {
        pc: Pc,
        position: usize,
        lowest: usize,
    },
    Restore {
        slot: u32,
        value: usize,
    },
}

pub(super) struct Backtracker<'a> {
    program: &'a Program,
    haystack: &'a [u8],
    cancel: Cancel<'a>,
    slots: Vec<usize>,
    best_slots: Vec<usize>,
    /// For each back-reference that every match passes, the instructions from its group's end up to it, and
    /// the group's first slot.
    certain: Vec<(Range<Pc>, usize)>,
    stack: Vec<Undo>,
    memo: Memo,
    steps: u64,
}

/// The forks already tried. Two visits lead to the same ends if the groups referred to are the same too.
#[derive(Default)]
struct Memo {
    referenced_slots: Vec<usize>,
    contexts: HashMap<Vec<usize>, u32>,
    /// The number of the present values of the referenced slots, until one changes.
    context: Option<u32>,
    tried: HashSet<(Pc, u32, usize)>,
}

impl Memo {
    fn is_new(&mut self, pc: Pc, position: usize, slots: &[usize]) -> bool {
        let context = *self.context.get_or_insert_with(|| {
            let count = self.contexts.len() as u32;
            *self
                .contexts
                .entry(self.referenced_slots.iter().map(|&slot| slots[slot]).collect())
                .or_insert(count)
        });
        self.tried.insert((pc, context, position))
    }

    fn clear(&mut self) {
        if !self.tried.is_empty() {
            (self.tried, self.contexts, self.context) = Default::default();
        }
    }
}

impl<'a> Backtracker<'a> {
    pub(super) fn new(program: &'a Program, haystack: &'a [u8], cancel: Cancel<'a>) -> Self {
        let mut memo = Memo::default();
        let mut certain = Vec::new();
        let mut last_saved = vec![None; program.slot_count];
        for (pc, inst) in (0..).zip(&program.insts) {
            match *inst {
                Inst::Save(slot) => {
                    last_saved[slot as usize] = Some(pc).filter(|&pc| !program.is_in_choice(pc))
                }
                Inst::BackReference(group) => {
                    let slot = 2 * group as usize;
                    memo.referenced_slots.extend([slot, slot + 1]);
                    let group_end = last_saved[slot + 1].filter(|_| !program.is_in_choice(pc));
                    certain.extend(group_end.map(|group_end| (group_end..pc, slot)));
                }
                _ => {}
            }
        }
        let slots = vec![UNSET; program.slot_count];
        let (best_slots, stack) = Default::default();
        Self { program, haystack, cancel, slots, best_slots, certain, stack, memo, steps: 0 }
    }

    /// The groups of the last match.
    pub(super) fn into_slots(self) -> Vec<usize> {
        self.best_slots
    }

    /// The last of the ascending `ends` at which a match from `start` can end. Its groups are those of the
    /// first path there, with repeats greedy and alternatives in order.
    pub(super) fn longest(
        &mut self,
        start: usize,
        ends: &[usize],
    ) -> Result<Option<usize>, Interrupt> {
        ends.last().map_or(Ok(None), |&furthest| self.explore(start, furthest, Some(ends)))
    }

    /// Whether any match begins at `start`.
    pub(super) fn matches_at(&mut self, start: usize) -> Result<bool, Interrupt> {
        Ok(self.explore(start, self.haystack.len(), None)?.is_some())
    }

    /// Without `ends`, the first end found will do.
    fn explore(
        &mut self,
        start: usize,
        furthest: usize,
        ends: Option<&[usize]>,
    ) -> Result<Option<usize>, Interrupt> {
        // The budget grows with the input passed, so that many easy failures do not add up to a refusal.
        let budget = limits::BACKTRACK_STEPS + limits::BACKTRACK_STEPS_PER_BYTE * start as u64;
        let budget = budget.min(self.steps + limits::BACKTRACK_STEPS);
        let mut forks = 0;
        let mut best = None;
        self.memo.clear();
        self.slots.fill(UNSET);
        self.stack.clear();
        self.stack.push(Undo::Resume { pc: 0, position: start, lowest: start });
        while let Some(undo) = self.stack.pop() {
            let (mut pc, mut position) = match undo {
                Undo::Resume { pc, position, lowest } => {
                    if position > lowest {
                        self.stack.push(Undo::Resume { pc, position: position - 1, lowest });
                    }
                    (pc, position)
                }
                Undo::Restore { slot, value } => {
                    self.set_slot(slot, value);
                    continue;
                }
            };
            self.cancel.check()?;
            loop {
                self.steps += 1;
                if self.steps > budget {
                    return Err(Interrupt::Limit(Limit::BackReferenceWork));
                }
                let Some(&inst) = self.program.insts.get(pc as usize) else {
                    if best < Some(position)
                        && ends.is_none_or(|ends| ends.binary_search(&position).is_ok())
                    {
                        best = Some(position);
                        self.best_slots.clone_from(&self.slots);
                        if position == furthest || ends.is_none() {
                            return Ok(best);
                        }
                    }
                    break;
                };
                pc = match inst {
                    Inst::Jump(target) => target,
                    Inst::Fork(first, second)
                        if first + 1 == pc && self.program.takes_a_byte(first) =>
                    {
                        let run = self.run_length(first, position..furthest);
                        self.stack.push(Undo::Resume {
                            pc: second,
                            position: position + run,
                            lowest: position,
                        });
                        break;
                    }
                    Inst::Fork(first, second) => {
                        forks += 1;
                        if forks > FORKS_BEFORE_MEMO {
                            self.steps += MEMO_COST + self.memo.referenced_slots.len() as u64;
                            if !self.memo.is_new(pc, position, &self.slots) {
                                break;
                            }
                        }
                        self.stack.push(Undo::Resume { pc: second, position, lowest: position });
                        first
                    }
                    Inst::Save(slot) => {
                        self.stack.push(Undo::Restore { slot, value: self.slots[slot as usize] });
                        self.set_slot(slot, position);
                        if position + self.min_back_reference_bytes(pc, slot) > furthest {
                            break;
                        }
                        pc + 1
                    }
                    _ => match self.consume(inst, start, position) {
                        Some(next) if next <= furthest => {
                            position = next;
                            pc + 1
                        }
                        _ => break,
                    },
                };
            }
        }
        Ok(best)
    }

    /// How many bytes at the start of `within` the instruction at `pc` takes.
    fn run_length(&mut self, pc: Pc, within: Range<usize>) -> usize {
        let inst = self.program.insts[pc as usize];
        let run = self.haystack[within]
            .iter()
            .take_while(|&&byte| self.program.accepts(inst, byte))
            .count();
        self.steps += run as u64;
        run
    }

    /// How many bytes the back-references after `pc` are sure to take, once `slot` has been saved there.
    fn min_back_reference_bytes(&mut self, pc: Pc, slot: u32) -> usize {
        if slot.is_multiple_of(2) {
            return 0;
        }
        self.steps += self.certain.len() as u64;
        let settled = self.certain.iter().filter(|(between, _)| between.contains(&pc));
        settled.map(|&(_, slot)| self.slots[slot + 1].saturating_sub(self.slots[slot])).sum()
    }

    fn set_slot(&mut self, slot: u32, value: usize) {
        self.slots[slot as usize] = value;
        self.memo.context = None;
    }

    /// The position after `inst`, if it holds at `position` in a match from `start`.
    fn consume(&mut self, inst: Inst, start: usize, position: usize) -> Option<usize> {
        let rest = &self.haystack[position..];
        match inst {
            // With back-references, LLVM lets no match reach into the empty line after a final newline.
            Inst::Anchor(Anchor::LineStart) if rest.is_empty() && position > start => None,
            Inst::Anchor(anchor) => {
                Gap::at(self.haystack, position).satisfies(anchor).then_some(position)
            }
            Inst::BackReference(group) => {
                let slot = 2 * group as usize;
                let text = self.haystack.get(self.slots[slot]..self.slots[slot + 1])?;
                self.steps += (text.len() / BYTES_COMPARED_PER_STEP) as u64;
                (text.first().is_none_or(|first| rest.first() == Some(first))
                    && rest.starts_with(text))
                .then_some(position + text.len())
            }
            _ => self.program.accepts(inst, *rest.first()?).then_some(position + 1),
        }
    }
}
