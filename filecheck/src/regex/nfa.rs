//! Follows every path through a program at once, one byte at a time, so the work is linear in the input.

use std::mem;
use std::ops::Range;

use super::compile::{Inst, Pc, Program};
use super::parse::Anchor;
use crate::limits::{Cancel, Interrupt};

/// What anchors need to know of the byte on one side of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Neighbour {
    LineEdge,
    Word,
    Other,
}

impl Neighbour {
    pub(super) fn of(byte: Option<u8>) -> Self {
        match byte {
            None | Some(b'\n') => Self::LineEdge,
            Some(byte) if byte.is_ascii_alphanumeric() || byte == b'_' => Self::Word,
            Some(_) => Self::Other,
        }
    }
}

/// The bytes on both sides of a position.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub(super) before: Option<u8>,
    pub(super) after: Option<u8>,
}

impl Gap {
    pub(super) fn at(haystack: &[u8], position: usize) -> Self {
        Self {
            before: haystack.get(position.wrapping_sub(1)).copied(),
            after: haystack.get(position).copied(),
        }
    }

    pub(super) fn satisfies(self, anchor: Anchor) -> bool {
        let (before, after) = (Neighbour::of(self.before), Neighbour::of(self.after));
        match anchor {
            Anchor::LineStart => before == Neighbour::LineEdge,
            Anchor::LineEnd => after == Neighbour::LineEdge,
            Anchor::WordStart => before != Neighbour::Word && after == Neighbour::Word,
            Anchor::WordEnd => before == Neighbour::Word && after != Neighbour::Word,
        }
    }
}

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
    pending: Vec<(Pc, bool)>,
    /// For each instruction, the last step that reached it: without a word anchor on the way, and with one.
    reached: Vec<[u64; 2]>,
    step: u64,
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
            scratch.reached.resize(program.insts.len() + 1, [0; 2]);
        }
        Self { program, haystack, cancel, scratch }
    }

    /// Finds the leftmost longest match from `window.start` on. Stops early once it has left `window` with no
    /// path alive, or has gone `patience` bytes without a match.
    pub(super) fn search(&mut self, window: Range<usize>, patience: usize) -> Result<Search, Interrupt> {
        let exit = self.program.len();
        let mut best: Option<Range<usize>> = None;
        self.scratch.next.clear();
        for position in window.start..=self.haystack.len() {
            if self.scratch.next.is_empty() && (best.is_some() || position >= window.end) {
                return Ok(best.map_or(Search::NoMatchBefore(position), Search::Found));
            }
            if best.is_none() && position - window.start >= patience {
                return Ok(Search::OutOfPatience);
            }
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
        }
        Ok(best.map_or(Search::NoMatchBefore(self.haystack.len() + 1), Search::Found))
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
            let fresh =
                starts.next_if_eq(&position).filter(|&origin| self.advance(Thread { pc, origin }, exit, gap));
            winner = fresh.or(self.advance_all(exit, gap));
        }
        Ok(winner)
    }

    /// Moves `threads` over one byte. `None` if one of them matches before it.
    pub(super) fn successors(&mut self, threads: &[Pc], gap: Gap) -> Option<Vec<Pc>> {
        self.scratch.step += 1;
        self.scratch.next.clear();
        let exit = self.program.len();
        let matched = threads.iter().chain(&[0]).any(|&pc| self.advance(Thread { pc, origin: 0 }, exit, gap));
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
        // LLVM tests line anchors before word anchors at each position, so `[[:>:]]$` never holds.
        let mut after_word_anchor = false;
        loop {
            let reached = &mut scratch.reached[pc as usize][usize::from(after_word_anchor)];
            if mem::replace(reached, scratch.step) != scratch.step {
                match self.program.insts[..exit as usize].get(pc as usize) {
                    None => reached_exit = true,
                    Some(&Inst::Jump(target)) => {
                        pc = target;
                        continue;
                    }
                    Some(&Inst::Fork(first, second)) => {
                        scratch.pending.push((second, after_word_anchor));
                        pc = first;
                        continue;
                    }
                    Some(&Inst::Anchor(anchor)) => {
                        let is_word_anchor = matches!(anchor, Anchor::WordStart | Anchor::WordEnd);
                        if gap.satisfies(anchor) && (is_word_anchor || !after_word_anchor) {
                            (pc, after_word_anchor) = (pc + 1, is_word_anchor);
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
                Some(branch) => (pc, after_word_anchor) = branch,
                None => return reached_exit,
            }
        }
    }
}
