//! Follows every path through a program at once, one byte at a time, so the work is linear in the input.

use std::mem;
use std::ops::Range;

use super::anchor::Gap;
use super::budget::BudgetUsed;
use super::compile::{Inst, Pc, Program};
use crate::limits::{Cancel, Interrupt};

/// One path: its next instruction, and the position at which it began.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub(super) pc: Pc,
    pub(super) origin: usize,
}

/// Buffers that one search hands on to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    current: Vec<Thread>,
    next: Vec<Thread>,
    pending: Vec<(Pc, BudgetUsed)>,
    /// For each instruction, the [`rank`] of the best arrival so far.
    reached: Vec<u64>,
    step: u64,
}

/// Orders arrivals at an instruction: a later step is better, and in one step, having spent less.
fn rank(step: u64, spent: BudgetUsed) -> u64 {
    step << BudgetUsed::BITS | u64::from(!spent)
}

pub(super) const BYTES_PER_CANCEL_CHECK: usize = 1 << 16;

/// What a quick pass over the text has ruled out for the NFA.
pub(super) enum Scan {
    NoMatchBefore(usize),
    /// No match begins before this position, and the NFA has to search all the rest.
    HandOver(usize),
}

pub(super) enum Search {
    Found(Range<usize>),
    NoMatchBefore(usize),
    OutOfPatience,
}

pub(super) struct Nfa<'a> {
    pub(super) program: &'a Program,
    pub(super) haystack: &'a [u8],
    pub(super) cancel: Cancel<'a>,
    scratch: &'a mut Scratch,
}

impl<'a> Nfa<'a> {
    pub(super) fn new(
        program: &'a Program,
        haystack: &'a [u8],
        scratch: &'a mut Scratch,
        cancel: Cancel<'a>,
    ) -> Self {
        if scratch.reached.len() <= program.insts.len() {
            scratch.reached.resize(program.insts.len() + 1, 0);
        }
        Self { program, haystack, cancel, scratch }
    }

    /// Finds the leftmost longest match from `window.start` on. Stops early once it has left `window` with no
    /// path alive, or has gone `patience` bytes without a match.
    pub(super) fn search(
        &mut self,
        window: Range<usize>,
        patience: usize,
    ) -> Result<Search, Interrupt> {
        let exit = self.program.len();
        let mut best: Option<Range<usize>> = None;
        self.scratch.next.clear();
        let mut position = window.start;
        while position <= self.haystack.len() {
            if self.scratch.next.is_empty() && (best.is_some() || position >= window.end) {
                return Ok(best.map_or(Search::NoMatchBefore(position), Search::Found));
            }
            if best.is_none() && position - window.start >= patience {
                return Ok(Search::OutOfPatience);
            }
            position = self.run_alone(position, best.is_none());
            let gap = self.begin_step(position)?;
            // Threads are in order of origin, so where two meet the leftmost survives.
            for index in 0..self.scratch.current.len() {
                let thread = self.scratch.current[index];
                if best.as_ref().is_some_and(|best| thread.origin > best.start) {
                    break;
                }
                if self.advance(thread, exit, gap) {
                    best = Some(thread.origin..position);
                }
            }
            if best.is_none() && self.advance(Thread { pc: 0, origin: position }, exit, gap) {
                best = Some(position..position);
            }
            position += 1;
        }
        Ok(best.map_or(Search::NoMatchBefore(self.haystack.len() + 1), Search::Found))
    }

    /// Moves a lone thread over literal text, as far as no other could begin, and returns the new position.
    #[inline(always)]
    fn run_alone(&mut self, position: usize, others_may_begin: bool) -> usize {
        let [thread] = &mut self.scratch.next[..] else { return position };
        let begins_another = match self.program.insts[0] {
            _ if !others_may_begin => None,
            Inst::Byte(first) => Some(first),
            _ => return position,
        };
        let ahead = self.program.insts[thread.pc as usize..].iter().zip(&self.haystack[position..]);
        let is_plain = |&(&inst, &byte): &(&Inst, &u8)| {
            Some(byte) != begins_another && self.program.accepts(inst, byte)
        };
        let length = ahead.take_while(is_plain).count();
        thread.pc += length as Pc;
        position + length
    }

    /// Lists, ascending, where the instructions `part` can end if they begin at the start of `within`.
    pub(super) fn ends(
        &mut self,
        part: Range<Pc>,
        within: Range<usize>,
        ends: &mut Vec<usize>,
    ) -> Result<(), Interrupt> {
        ends.clear();
        self.scratch.next.clear();
        self.scratch.next.push(Thread { pc: part.start, origin: within.start });
        for position in within.start..=within.end {
            let gap = self.begin_step(position)?;
            if self.advance_all(part.end, gap).is_some() {
                ends.push(position);
            }
            if self.scratch.next.is_empty() {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn cheapest_matches(
        &mut self,
        cost_at: impl Fn(usize) -> Option<u32>,
    ) -> Result<Vec<Range<usize>>, Interrupt> {
        let mut matches = Vec::new();
        self.scratch.next.clear();
        for position in 0..=self.haystack.len() {
            self.scratch.next.extend(cost_at(position).map(|_| Thread { pc: 0, origin: position }));
            // Where two threads meet, the first survives.
            self.scratch.next.sort_by_key(|thread| (cost_at(thread.origin), thread.origin));
            let gap = self.begin_step(position)?;
            matches
                .extend(self.advance_all(self.program.len(), gap).map(|origin| origin..position));
        }
        Ok(matches)
    }

    /// The last of the ascending `starts` from which the program, entered at `pc`, ends exactly at `end`.
    pub(super) fn last_start(
        &mut self,
        pc: Pc,
        starts: &[usize],
        end: usize,
    ) -> Result<Option<usize>, Interrupt> {
        let exit = self.program.len();
        let mut starts = starts.iter().copied().peekable();
        let mut winner = None;
        self.scratch.next.clear();
        for position in starts.peek().copied().unwrap_or(end)..=end {
            let gap = self.begin_step(position)?;
            let fresh = starts
                .next_if_eq(&position)
                .filter(|&origin| self.advance(Thread { pc, origin }, exit, gap));
            winner = fresh.or(self.advance_all(exit, gap));
        }
        Ok(winner)
    }

    /// Moves `threads` over one byte. `None` if one of them matches before it.
    pub(super) fn successors(&mut self, threads: &[Pc], gap: Gap) -> Option<Vec<Pc>> {
        self.scratch.step += 1;
        self.scratch.next.clear();
        let exit = self.program.len();
        let matched =
            threads.iter().chain(&[0]).any(|&pc| self.advance(Thread { pc, origin: 0 }, exit, gap));
        (!matched).then(|| self.scratch.next.iter().map(|thread| thread.pc).collect())
    }

    #[inline(always)]
    fn begin_step(&mut self, position: usize) -> Result<Gap, Interrupt> {
        self.cancel.check()?;
        let scratch = &mut *self.scratch;
        mem::swap(&mut scratch.current, &mut scratch.next);
        scratch.next.clear();
        scratch.step += 1;
        Ok(Gap::at(self.haystack, position))
    }

    /// Returns the origin of the first thread that reaches `exit`.
    #[inline(always)]
    fn advance_all(&mut self, exit: Pc, gap: Gap) -> Option<usize> {
        let mut first = None;
        for index in 0..self.scratch.current.len() {
            let thread = self.scratch.current[index];
            if self.advance(thread, exit, gap) {
                first = first.or(Some(thread.origin));
            }
        }
        first
    }

    /// Queues every way in which `thread` takes the byte after `gap`, and says whether it can reach `exit`
    /// without one. Instructions that an earlier thread reached in this step are left to that thread.
    #[inline(always)]
    fn advance(&mut self, Thread { mut pc, origin }: Thread, exit: Pc, gap: Gap) -> bool {
        let scratch = &mut *self.scratch;
        let mut reached_exit = false;
        let mut spent = 0;
        loop {
            let reached = &mut scratch.reached[pc as usize];
            if *reached < rank(scratch.step, spent) {
                *reached = rank(scratch.step, spent);
                match self.program.insts[..exit as usize].get(pc as usize) {
                    None => reached_exit = true,
                    Some(&Inst::Jump(target)) => {
                        pc = target;
                        continue;
                    }
                    Some(&Inst::Fork(first, second)) => {
                        scratch.pending.push((second, spent));
                        pc = first;
                        continue;
                    }
                    Some(&Inst::Anchor(anchor)) => {
                        if let Some(now_spent) = self.program.budget.pass(anchor, gap, spent) {
                            (pc, spent) = (pc + 1, now_spent);
                            continue;
                        }
                    }
                    Some(&inst) => {
                        if gap.after.is_some_and(|byte| self.program.accepts(inst, byte)) {
                            scratch.next.push(Thread { pc: pc + 1, origin });
                        }
                    }
                }
            }
            match scratch.pending.pop() {
                Some(branch) => (pc, spent) = branch,
                None => return reached_exit,
            }
        }
    }
}
