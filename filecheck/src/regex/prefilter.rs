//! Skips to where a match can begin, by a vectorised search for text that every match holds.

use std::ops::Range;

use memchr::memmem::{Finder, FinderBuilder};

use super::compile::{Inst, Program};

/// How far before the literal a match can begin.
#[derive(Clone, Copy)]
enum PrefixLength {
    Exactly(usize),
    WithinLine,
    Anywhere,
}

pub(super) struct Prefilter(Option<(Finder<'static>, PrefixLength)>);

impl Prefilter {
    pub(super) fn new(program: &Program) -> Self {
        let mut best: Option<Range<usize>> = None;
        let mut line_start = 0;
        let end = program.len()..program.len();
        for choice in program.choices.iter().chain([&end]) {
            let mut run_start = line_start;
            let line = &program.insts[line_start..choice.start as usize];
            for run in line.split(|inst| !matches!(inst, Inst::Byte(_))) {
                if run.len() > best.as_ref().map_or(0, Range::len) {
                    best = Some(run_start..run_start + run.len());
                }
                run_start += run.len() + 1;
            }
            line_start = choice.end as usize;
        }
        Self(best.map(|run| {
            let byte = |inst: &Inst| if let Inst::Byte(byte) = inst { Some(*byte) } else { None };
            let literal: Vec<u8> = program.insts[run.clone()].iter().filter_map(byte).collect();
            (FinderBuilder::new().build_forward_owned(literal), lead(program, run.start))
        }))
    }

    pub(super) fn candidates<'a>(&'a self, haystack: &'a [u8]) -> Candidates<'a> {
        Candidates { prefilter: self, haystack, last: 0..0 }
    }
}

fn lead(program: &Program, literal: usize) -> PrefixLength {
    let before = &program.insts[..literal];
    if program.choices.first().is_none_or(|choice| choice.start as usize > literal) {
        PrefixLength::Exactly(before.iter().filter(|inst| !matches!(inst, Inst::Anchor(_))).count())
    } else if before.iter().any(|&inst| program.accepts(inst, b'\n')) {
        PrefixLength::Anywhere
    } else {
        PrefixLength::WithinLine
    }
}

pub(super) struct Candidates<'a> {
    prefilter: &'a Prefilter,
    haystack: &'a [u8],
    last: Range<usize>,
}

impl Candidates<'_> {
    /// The next positions, from `from` on, at which a match can begin. `from` must not decrease.
    pub(super) fn next(&mut self, from: usize) -> Option<Range<usize>> {
        let rest = self.haystack.get(from..)?;
        if from < self.last.end {
            return Some(from.max(self.last.start)..self.last.end);
        }
        self.last = match &self.prefilter.0 {
            None => from..usize::MAX,
            Some((finder, PrefixLength::Exactly(width))) => {
                let start = from + finder.find(rest.get(*width..)?)?;
                start..start + 1
            }
            Some((finder, PrefixLength::WithinLine)) => {
                let hit = finder.find(rest)?;
                from + memchr::memrchr(b'\n', &rest[..hit]).map_or(0, |newline| newline + 1)
                    ..from + hit + 1
            }
            Some((finder, PrefixLength::Anywhere)) => from..from + finder.find(rest)? + 1,
        };
        Some(self.last.clone())
    }
}
