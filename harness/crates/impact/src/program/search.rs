//! Decides whether a test can have used a changed part.
//!
//! A touched page is not enough, since many functions share it. There must also be a chain of
//! references to the part from where the program is entered, through parts that may have been used.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Difference, Layout, PartId, PartKind, ProgramIndex};
use crate::page_set::PageBits;

/// A search that has passed so many parts counts as having found a chain.
const MAX_STEPS: usize = 300;

/// For the tests that were recorded with one build.
pub struct Search<'a> {
    index: &'a ProgramIndex,
    /// By part.
    pages: Vec<Option<[u32; 2]>>,
    candidates: Vec<Candidate<'a>>,
}

/// A changed part that some test may have used.
struct Candidate<'a> {
    id: PartId,
    name: OnceLock<String>,
    is_reached: Option<&'a AtomicBool>,
}

impl<'a> Search<'a> {
    /// With `marks`, it goes on past a test's first changed part, to mark each that is reached.
    pub fn new(
        index: &'a ProgramIndex,
        difference: &Difference,
        layout: &Layout,
        marks: Option<&'a [AtomicBool]>,
    ) -> Self {
        let mut pages = vec![None; index.parts.len()];
        layout.0.iter().for_each(|&(id, range)| pages[id as usize] = Some(range));
        let mut candidates = Vec::new();
        for (position, &id) in difference.changed.iter().enumerate() {
            if pages[id as usize].is_some() || index.parts[id as usize].kind == PartKind::Variable {
                let is_reached = marks.map(|marks| &marks[position]);
                candidates.push(Candidate { id, name: OnceLock::new(), is_reached });
            }
        }
        Self { index, pages, candidates }
    }

    /// The name of the first.
    pub fn changed_part_reached_by(&self, touched: &PageBits) -> Option<&str> {
        let (mut first, mut unused) = (None, HashSet::new());
        for candidate in &self.candidates {
            let needs_mark = candidate.is_reached.map(|mark| !mark.load(Relaxed));
            if first.is_some() && needs_mark.is_none() {
                break;
            } else if (first.is_none() || needs_mark == Some(true))
                && self.is_reached(candidate.id, touched, &mut unused)
            {
                candidate.is_reached.inspect(|mark| mark.store(true, Relaxed));
                first.get_or_insert(candidate);
            }
        }
        first.map(|it| it.name.get_or_init(|| self.index.name(it.id)).as_str())
    }

    /// `unused` has the parts that earlier searches have ruled out.
    fn is_reached(&self, goal: PartId, touched: &PageBits, unused: &mut HashSet<PartId>) -> bool {
        if !self.may_be_used(goal, touched) || !unused.insert(goal) {
            return false;
        }
        let (mut found, mut next) = (vec![goal], 0);
        while let Some(&id) = found.get(next) {
            let part = &self.index.parts[id as usize];
            if part.is_root || part.kind == PartKind::Constant || found.len() > MAX_STEPS {
                found.iter().for_each(|id| _ = unused.remove(id));
                return true;
            }
            let referrers = self.index.referrers(id).iter().copied();
            let possible =
                referrers.filter(|&it| self.may_be_used(it, touched) && unused.insert(it));
            found.extend(possible.take(MAX_STEPS));
            next += 1;
        }
        false
    }

    fn may_be_used(&self, id: PartId, touched: &PageBits) -> bool {
        match self.pages[id as usize] {
            Some([first, last]) => touched.has_any(first..=last),
            None => {
                matches!(self.index.parts[id as usize].kind, PartKind::Variable | PartKind::Literal)
            }
        }
    }
}
