//! POSIX extended regexes on bytes, with the answers of LLVM's engine.
//!
//! Most patterns run once over a few lines, so compiling is one pass that builds no automaton. A search
//! jumps to a literal that every match holds (`prefilter`) and steps an NFA from there (`nfa`); only a
//! search that has gone far without a match starts to cache its steps (`dfa`). Groups are placed after the
//! match is known (`submatch`), and `backtrack` confirms the matches of patterns with back-references.

mod anchor;
mod backtrack;
mod bits;
mod bracket;
mod budget;
mod compile;
mod dfa;
mod error;
mod nfa;
mod parse;
mod prefilter;
mod submatch;
#[cfg(test)]
mod tests;

use std::ops::Range;

use compile::Program;
use dfa::Dfa;
pub(crate) use error::RegexError;
pub(crate) use nfa::Scratch;
use nfa::{Nfa, Scan, Search};
use prefilter::Prefilter;

use crate::limits::{Cancel, Interrupt};

/// How many bytes the NFA steps through in vain before a DFA is likely to repay its construction.
const NFA_BYTES_BEFORE_DFA: usize = 512;

/// Within a false candidate this long, a new NFA search from each byte would be quadratic work that no budget
/// counts, so the backtracker tries those starts alone.
const LONG_CANDIDATE: usize = 200;

/// The text of a regex. `\1` to `\9` are all that the syntax offers, so later groups are named apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RegexText {
    pub(crate) bytes: Vec<u8>,
    /// The offsets, ascending, of backslashes whose whole following number names a group, and that number.
    back_references: Vec<(usize, usize)>,
}

impl RegexText {
    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.back_references.clear();
    }

    pub(crate) fn push_back_reference(&mut self, group: usize) {
        self.back_references.push((self.bytes.len(), group));
        self.bytes.extend_from_slice(format!("\\{group}").as_bytes());
    }
}

/// Appends a regex that matches exactly `literal`.
pub(crate) fn escape_into(regex: &mut Vec<u8>, literal: &[u8]) {
    regex.reserve(literal.len());
    for &byte in literal {
        if matches!(byte, 0 | b'$' | b'('..=b'+' | b'.' | b'?' | b'['..=b'^' | b'{'..=b'}') {
            regex.push(b'\\');
        }
        regex.push(byte);
    }
}

/// Checks the syntax of `regex`, and counts its groups.
pub(crate) fn count_groups(regex: &[u8]) -> Result<usize, RegexError> {
    Ok(parse::parse(regex, &[], false)?.groups.len() - 1)
}

/// The length of the bracket expression that `regex` starts with, if it is well formed.
pub(crate) fn bracket_length(regex: &[u8]) -> Option<usize> {
    let mut rest = regex.strip_prefix(b"[")?;
    bracket::parse(&mut rest, false).ok()?;
    Some(regex.len() - rest.len())
}

pub(crate) struct Regex {
    /// Has a copy of the group in place of each back-reference, so it finds every match and maybe more.
    program: Program,
    prefilter: Prefilter,
    /// Only if there are back-references.
    exact: Option<Program>,
}

impl Regex {
    pub(crate) fn new(text: &RegexText, ignore_case: bool) -> Result<Self, RegexError> {
        let ast = parse::parse(&text.bytes, &text.back_references, ignore_case)?;
        let program = compile::for_nfa(&ast, text.bytes.len())?;
        let exact = if ast.has_back_references {
            Some(compile::for_backtracking(&ast, text.bytes.len())?)
        } else {
            None
        };
        Ok(Self { prefilter: Prefilter::new(&program), program, exact })
    }

    /// For each place where a match can end, the one whose start costs least. A start without a cost is not tried.
    /// With back-references, some of these may be false.
    pub(crate) fn cheapest_matches(
        &self,
        haystack: &[u8],
        cost_at: impl Fn(usize) -> Option<u32>,
        scratch: &mut Scratch,
        cancel: Cancel<'_>,
    ) -> Result<Vec<Range<usize>>, Interrupt> {
        Nfa::new(&self.program, haystack, scratch, cancel).cheapest_matches(cost_at)
    }

    /// Finds the leftmost match, and of those the longest.
    ///
    /// If `slots` is given, group `n` is then `slots[2 * n]..slots[2 * n + 1]`. That holds for the groups
    /// that lie outside every alternation and repeat, as FileCheck's variables do.
    pub(crate) fn find(
        &self,
        haystack: &[u8],
        slots: Option<&mut Vec<usize>>,
        scratch: &mut Scratch,
        cancel: Cancel<'_>,
    ) -> Result<Option<Range<usize>>, Interrupt> {
        let mut nfa = Nfa::new(&self.program, haystack, scratch, cancel);
        let mut starts = MatchFinder::new(self, haystack);
        let Some(exact) = &self.exact else {
            let found = starts.next_match(&mut nfa, 0)?;
            if let (Some(found), Some(slots)) = (&found, slots) {
                submatch::place_groups(&mut nfa, found.clone(), slots)?;
            }
            return Ok(found);
        };
        let mut backtracker = backtrack::Backtracker::new(exact, haystack, cancel);
        let mut ends = Vec::new();
        let mut from = 0;
        while let Some(candidate) = starts.next_match(&mut nfa, from)? {
            nfa.ends(0..self.program.len(), candidate.clone(), &mut ends)?;
            if let Some(end) = backtracker.longest(candidate.start, &ends)? {
                if let Some(slots) = slots {
                    *slots = backtracker.into_slots();
                }
                return Ok(Some(candidate.start..end));
            }
            from = candidate.start + 1;
            while candidate.len() > LONG_CANDIDATE
                && from < candidate.end
                && !backtracker.matches_at(from)?
            {
                from += 1;
            }
        }
        Ok(None)
    }
}

/// Finds matches of the NFA's program, by the cheapest means for the distance covered so far.
struct MatchFinder<'a> {
    candidates: prefilter::Candidates<'a>,
    patience: usize,
    dfa: Option<Dfa>,
}

impl<'a> MatchFinder<'a> {
    fn new(regex: &'a Regex, haystack: &'a [u8]) -> Self {
        Self {
            candidates: regex.prefilter.candidates(haystack),
            patience: NFA_BYTES_BEFORE_DFA,
            dfa: None,
        }
    }

    fn next_match(
        &mut self,
        nfa: &mut Nfa<'_>,
        mut from: usize,
    ) -> Result<Option<Range<usize>>, Interrupt> {
        while let Some(mut window) = self.candidates.next(from) {
            let mut patience = self.patience;
            if let Some(dfa) = &mut self.dfa {
                match dfa.scan(nfa, window.clone())? {
                    Scan::NoMatchBefore(next) => {
                        from = next;
                        continue;
                    }
                    Scan::HandOver(start) => (window, patience) = (start..usize::MAX, usize::MAX),
                }
            }
            match nfa.search(window.clone(), patience)? {
                Search::Found(found) => return Ok(Some(found)),
                Search::NoMatchBefore(next) => {
                    self.patience = self.patience.saturating_sub(next - window.start);
                    from = next;
                }
                Search::OutOfPatience => self.dfa = Some(Dfa::new()),
            }
        }
        Ok(None)
    }
}
