//! Collects findings, and counts the repeats of each.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use system::cuda_trace::{Call, Memory, NO_API};

use crate::finding::{Finding, FindingKind};

/// A call, small enough to keep for every allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub api: u32,
    site: u64,
}

/// What makes two findings the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FindingKey {
    pub kind: FindingKind,
    pub origin: Origin,
    pub generation: u32,
    pub block: Option<(Memory, u64)>,
    pub status: Option<u64>,
    pub detail: &'static str,
}

#[derive(Default)]
pub struct Tally {
    apis: IndexSet<String>,
    /// When each first happened, and how often.
    entries: HashMap<FindingKey, (u64, u64)>,
}

impl Tally {
    pub fn origin(&mut self, call: Call<&str>) -> Origin {
        let api = self
            .apis
            .get_index_of(call.api)
            .unwrap_or_else(|| self.apis.insert_full(call.api.to_owned()).0);
        Origin { api: api as u32, site: call.site }
    }

    pub fn add(&mut self, time: u64, entry: FindingKey) {
        let (first, count) = self.entries.entry(entry).or_insert((time, 0));
        (*first, *count) = (time.min(*first), *count + 1);
    }

    /// Takes back one `add`.
    pub fn remove(&mut self, entry: FindingKey) {
        if let Entry::Occupied(mut known) = self.entries.entry(entry) {
            known.get_mut().1 -= 1;
            if known.get().1 == 0 {
                known.remove();
            }
        }
    }

    /// In the order of the calls that they name, so that addresses play no part.
    pub fn into_findings(self, sites: &HashMap<u64, String>) -> Vec<Finding> {
        let mut entries: Vec<_> = self.entries.into_iter().collect();
        entries.sort_unstable_by_key(|(entry, (time, _))| (*time, entry.kind));
        let finding = |(entry, (_, count)): (FindingKey, (u64, u64))| Finding {
            api: Some(self.apis[entry.origin.api as usize].clone()).filter(|api| api != NO_API),
            bytes: entry.block.map(|(_, size)| size).filter(|&size| size > 0),
            memory: entry.block.map(|(memory, _)| memory),
            generation: Some(entry.generation).filter(|&number| number > 0),
            status: entry.status,
            count,
            frames: sites.get(&entry.origin.site).cloned().unwrap_or_default(),
            ..Finding::new(entry.kind, entry.detail)
        };
        entries.into_iter().map(finding).collect()
    }
}
