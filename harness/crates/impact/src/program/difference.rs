//! Which parts of a build are not in the next one as they were, and where the others went.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::{Incomparable, PartId, PartKind, ProgramIndex};
use crate::digest::combine;
use crate::page_set::PageBits;

/// A part, after the digest by which it is matched.
type Identified = (u64, PartId);

pub struct Difference {
    /// Parts of the old build that were changed or removed. Functions come first.
    pub(super) changed: Vec<PartId>,
    /// For each part of the old build, the same part in the new one.
    successors: Vec<Option<PartId>>,
    /// How many were changed, removed or added.
    pub functions: usize,
    /// How many named variables and tables were changed or removed.
    pub data: usize,
}

/// The pages that some earlier build had parts of the present one on. A part that is not listed
/// was used by no test of that build.
#[derive(Serialize, Deserialize)]
pub struct Layout(pub(super) Vec<(PartId, [u32; 2])>);

impl Difference {
    pub fn between(old: &ProgramIndex, new: &ProgramIndex) -> Result<Self, Incomparable> {
        if old.loading != new.loading {
            return Err(Incomparable::LoadsDifferently);
        }
        let (olds, news) = rayon::join(|| sorted_parts(old), || sorted_parts(new));
        let (mut changed, mut successors) = (Vec::new(), vec![None; old.parts.len()]);
        let mut is_kept = vec![false; new.parts.len()];
        let mut keep = |olds: &[Identified], news: &[Identified]| {
            for (&(_, old), &(_, new)) in olds.iter().zip(news) {
                (successors[old as usize], is_kept[new as usize]) = (Some(new), true);
            }
        };
        for (twins, new_twins) in equal_runs(&olds, &news) {
            if twins.len() <= new_twins.len() {
                keep(twins, new_twins);
                continue;
            }
            // Some of several equal parts are gone, and only their referrers can tell which.
            let (olds, news) = (by_referrer(old, twins), by_referrer(new, new_twins));
            for (twins, new_twins) in equal_runs(&olds, &news) {
                if twins.len() <= new_twins.len() {
                    keep(twins, new_twins);
                } else {
                    changed.extend(twins.iter().map(|twin| twin.1));
                }
            }
        }
        let is_function = |id: PartId| old.parts[id as usize].kind == PartKind::Function;
        changed.sort_unstable_by_key(|&id| (!is_function(id), id));
        let added = new.parts.iter().zip(is_kept).filter(|it| !it.1).map(|it| it.0);
        let differing = changed.iter().map(|&id| &old.parts[id as usize]).chain(added);
        let functions: HashSet<u64> =
            differing.filter(|part| part.kind == PartKind::Function).map(|part| part.key).collect();
        let data = changed.iter().filter(|&&id| !is_function(id)).count();
        Ok(Self { changed, successors, functions: functions.len(), data })
    }

    /// One for each changed part, for `Search` to set.
    pub fn reach_marks(&self) -> Vec<AtomicBool> {
        self.changed.iter().map(|_| AtomicBool::new(false)).collect()
    }

    /// The names of the changed functions whose marks are not set, in order.
    pub fn unreached(&self, old: &ProgramIndex, marks: &[AtomicBool]) -> Vec<String> {
        let ids = self.changed.iter().zip(marks).filter(|(_, mark)| !mark.load(Relaxed));
        let functions = ids.filter(|&(&id, _)| old.parts[id as usize].kind == PartKind::Function);
        let mut names: Vec<String> = functions.map(|(&id, _)| old.name(id)).collect();
        names.sort();
        names
    }
}

fn sorted_parts(index: &ProgramIndex) -> Vec<Identified> {
    let parts = index.parts.iter().zip(0..).filter(|(part, _)| part.kind != PartKind::Literal);
    let mut parts: Vec<_> = parts.map(|(part, id)| (combine(part.key, part.digest), id)).collect();
    parts.sort_unstable();
    parts
}

fn by_referrer(index: &ProgramIndex, twins: &[Identified]) -> Vec<Identified> {
    let referrer = |id| index.referrers(id).iter().map(|&it| index.parts[it as usize].key).min();
    let mut twins: Vec<_> = twins.iter().map(|&(_, id)| (referrer(id).unwrap_or(0), id)).collect();
    twins.sort_unstable();
    twins
}

/// Each run of equal parts in `olds`, with that in `news`. Both are sorted.
fn equal_runs<'a>(
    olds: &'a [Identified],
    mut news: &'a [Identified],
) -> impl Iterator<Item = (&'a [Identified], &'a [Identified])> {
    olds.chunk_by(|a, b| a.0 == b.0).map(move |twins| {
        news = &news[news.iter().take_while(|it| it.0 < twins[0].0).count()..];
        (twins, &news[..news.iter().take_while(|it| it.0 == twins[0].0).count()])
    })
}

impl Layout {
    /// That of the indexed build itself.
    pub fn of(index: &ProgramIndex) -> Self {
        let parts = (0..).zip(&index.parts);
        let paged =
            parts.filter(|(_, it)| matches!(it.kind, PartKind::Function | PartKind::Constant));
        Self(paged.map(|(id, part)| (id, part.pages)).collect())
    }

    /// The same for the parts of the next build, and for tests that have touched only these pages.
    pub fn carried_over(&self, difference: &Difference, touched: &PageBits) -> Self {
        let used = self.0.iter().filter(|(_, [first, last])| touched.has_any(*first..=*last));
        let moved = |&(id, pages): &(PartId, _)| Some((difference.successors[id as usize]?, pages));
        Self(used.filter_map(moved).collect())
    }
}
