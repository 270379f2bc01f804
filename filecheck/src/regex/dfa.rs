//! Crosses long stretches without a match at one table look-up a byte, by caching the NFA's steps.

use std::collections::HashMap;
use std::ops::Range;

use super::anchor::{Gap, Neighbour};
use super::bits;
use super::compile::Pc;
use super::nfa::{BYTES_PER_CANCEL_CHECK, Nfa, Scan};
use crate::limits::Interrupt;

/// A state is the offset of its row in the table.
type State = u32;
const ROW: usize = 256;
const UNKNOWN: State = State::MAX;
/// A match, or a step for which there is no room.
const STOP: State = State::MAX - 1;
/// The first states have no path alive, and differ in the byte before them. These bytes stand for each kind.
const IDLE_AFTER: [u8; 3] = [b'\n', b'a', b' '];
const FIRST_BUSY: State = (IDLE_AFTER.len() * ROW) as State;
/// The words that rows and thread lists may fill. A regex that needs more is quicker without the cache.
const CAPACITY: usize = 1 << 20;

pub(super) struct Dfa {
    table: Vec<State>,
    /// For each state, its threads and a byte of the kind that comes before it.
    states: Vec<(Vec<Pc>, u8)>,
    known: HashMap<(Vec<Pc>, Neighbour), State>,
    size: usize,
}

impl Dfa {
    pub(super) fn new() -> Self {
        let mut dfa =
            Self { table: Vec::new(), states: Vec::new(), known: HashMap::new(), size: 0 };
        for before in IDLE_AFTER {
            dfa.intern(Vec::new(), before);
        }
        dfa
    }

    /// Scans from `window.start` to the first match, or until it has left `window` with no path alive.
    pub(super) fn scan(
        &mut self,
        nfa: &mut Nfa<'_>,
        window: Range<usize>,
    ) -> Result<Scan, Interrupt> {
        let haystack = nfa.haystack;
        let mut position = window.start;
        let mut last_idle = position;
        let mut state = match Neighbour::of(Gap::at(haystack, position).before) {
            Neighbour::LineEdge => 0,
            Neighbour::Word => ROW as State,
            Neighbour::Other => 2 * ROW as State,
        };
        while position < haystack.len() {
            nfa.cancel.check()?;
            for &byte in haystack[position..].iter().take(BYTES_PER_CANCEL_CHECK) {
                let mut next = self.table[state as usize + usize::from(byte)];
                if next >= STOP {
                    nfa.cancel.check()?;
                    next = self.learn(nfa, state, byte);
                    if next == STOP && self.size > CAPACITY {
                        return bits::scan(nfa, last_idle..window.end);
                    } else if next == STOP {
                        return Ok(Scan::HandOver(last_idle));
                    }
                }
                state = next;
                position += 1;
                last_idle =
                    std::hint::select_unpredictable(state < FIRST_BUSY, position, last_idle);
                if last_idle >= window.end {
                    return Ok(Scan::NoMatchBefore(last_idle));
                }
            }
        }
        let (threads, before) = &self.states[state as usize / ROW];
        Ok(match nfa.successors(threads, Gap { before: Some(*before), after: None }) {
            Some(_) => Scan::NoMatchBefore(haystack.len() + 1),
            None => Scan::HandOver(last_idle),
        })
    }

    #[cold]
    fn learn(&mut self, nfa: &mut Nfa<'_>, state: State, byte: u8) -> State {
        if self.size > CAPACITY {
            return STOP;
        }
        let (threads, before) = &self.states[state as usize / ROW];
        let Some(mut threads) =
            nfa.successors(threads, Gap { before: Some(*before), after: Some(byte) })
        else {
            return STOP;
        };
        threads.sort_unstable();
        let next = self.intern(threads, byte);
        self.table[state as usize + usize::from(byte)] = next;
        next
    }

    fn intern(&mut self, threads: Vec<Pc>, before: u8) -> State {
        *self.known.entry((threads, Neighbour::of(Some(before)))).or_insert_with_key(
            |(threads, _)| {
                let state = self.table.len();
                self.table.resize(state + ROW, UNKNOWN);
                self.states.push((threads.clone(), before));
                self.size += ROW + 2 * threads.len();
                state as State
            },
        )
    }
}
