//! Crosses text for a small regex whose steps are too many to cache, with one bit for each instruction.

use std::ops::Range;

use super::compile::{Inst, Pc, Program};
use super::nfa::{BYTES_PER_CANCEL_CHECK, Nfa, Scan};
use crate::limits::Interrupt;

/// Instructions that take a byte, and one more bit for the end of the program.
type Bits = u128;

/// Like `Dfa::scan`, from a position where no path is alive. Anchors are taken to hold, so it may
/// hand over early, but never late.
pub(super) fn scan(nfa: &Nfa<'_>, window: Range<usize>) -> Result<Scan, Interrupt> {
    let program = nfa.program;
    let mut last_idle = window.start;
    if program.len() >= Bits::BITS {
        return Ok(Scan::HandOver(last_idle));
    }
    let those = |test: &dyn Fn(Pc) -> bool| {
        (0..program.len()).filter(|&pc| test(pc)).fold(0, |bits: Bits, pc| bits | 1 << pc)
    };
    let taking: Vec<Bits> = (0..=u8::MAX)
        .map(|byte| those(&|pc| program.accepts(program.insts[pc as usize], byte)))
        .collect();
    let after: Vec<Bits> = (0..program.len()).map(|pc| reachable(program, pc + 1)).collect();
    let straight = those(&|pc| after[pc as usize] == 2 << pc);
    let (start, end) = (reachable(program, 0), 1 << program.len());

    let mut alive = 0;
    for (position, &byte) in (window.start + 1..).zip(&nfa.haystack[window.start..]) {
        if position % BYTES_PER_CANCEL_CHECK == 0 {
            nfa.cancel.check()?;
        }
        let moving = (alive | start) & taking[usize::from(byte)];
        let mut branching = moving & !straight;
        alive = (moving & straight) << 1;
        while branching != 0 {
            alive |= after[branching.trailing_zeros() as usize];
            branching &= branching - 1;
        }
        if (alive | start) & end != 0 {
            return Ok(Scan::HandOver(last_idle));
        }
        last_idle = if alive == 0 { position } else { last_idle };
        if last_idle >= window.end {
            return Ok(Scan::NoMatchBefore(last_idle));
        }
    }
    Ok(if start & end == 0 {
        Scan::NoMatchBefore(nfa.haystack.len() + 1)
    } else {
        Scan::HandOver(last_idle)
    })
}

/// Where a path can get from `first` without taking a byte.
fn reachable(program: &Program, first: Pc) -> Bits {
    let (mut seen, mut stops): (Bits, Bits) = (0, 0);
    let mut pending = vec![first];
    while let Some(pc) = pending.pop() {
        if seen & 1 << pc != 0 {
            continue;
        }
        seen |= 1 << pc;
        match program.insts.get(pc as usize) {
            None | Some(Inst::Byte(_) | Inst::Set(_)) => stops |= 1 << pc,
            Some(&Inst::Jump(target)) => pending.push(target),
            Some(&Inst::Fork(one, other)) => pending.extend([one, other]),
            Some(_) => pending.push(pc + 1),
        }
    }
    stops
}
