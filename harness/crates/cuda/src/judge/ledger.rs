//! The last allocation at each address, and the rules that calls are held to.
//!
//! A reset touches no entry here: an allocation's fate is looked up in its generation when it
//! matters, so many resets cost no more than one.

use std::collections::{BTreeMap, HashMap};

use system::cuda_trace::{Action, Call, Memory, api};

use super::contexts::{Contexts, End};
use super::tally::{FindingKey, Origin, Tally};
use crate::finding::FindingKind;
use crate::status::{self, DEINITIALIZED, is_device_error};

const FREED_BEFORE: &str = "it was freed before";
const WENT_WITH_CONTEXT: &str = "it went with its context";

/// Numbers in different spaces have nothing to do with each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space {
    Pointers,
    Registered,
    Arrays,
    Physical,
    Reserved,
}

fn space(memory: Memory) -> Space {
    match memory {
        Memory::Device | Memory::Managed | Memory::Pinned | Memory::Pool => Space::Pointers,
        Memory::Registered => Space::Registered,
        Memory::Array => Space::Arrays,
        Memory::Physical => Space::Physical,
        Memory::Reserved => Space::Reserved,
    }
}

#[derive(Debug, Clone, Copy)]
struct Allocation {
    memory: Memory,
    size: u64,
    generation: u32,
    origin: Origin,
    time: u64,
    /// 0 once freed. Only a handle to physical memory can have more than one.
    references: u32,
    /// What to make of its last free, should the driver refuse that.
    last_free: LastFree,
    /// How many graph launches came before its last free.
    launches_before_free: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LastFree {
    /// There is none, or it has its finding.
    Settled,
    Valid,
    /// It was freed before, but a graph may have allocated it again.
    AfterRelaunch,
}

#[derive(Default)]
pub struct Ledger {
    pub contexts: Contexts,
    allocations: BTreeMap<(Space, u64), Allocation>,
    tally: Tally,
    time: u64,
    /// When each generation began.
    generation_starts: Vec<u64>,
    is_strict: bool,
    graph_launches: u32,
    /// By function: the refused releases that have their finding, and whose `error` is still to come.
    explained_releases: HashMap<u32, u64>,
    /// By function: the last refused copy or fill, which a stale pointer would explain.
    refusals: HashMap<u32, FindingKey>,
}

impl Ledger {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.generation_starts.is_empty() && self.allocations.is_empty()
    }

    pub fn note_work(&mut self, context: u64, api: &str) {
        self.contexts.current(context).is_used = true;
        let is_graph = api::is_graph_launch(api.as_bytes());
        self.graph_launches = self.graph_launches.wrapping_add(is_graph.into());
    }

    pub fn apply(&mut self, action: Action, call: Call<&str>) {
        self.time += 1;
        match action {
            Action::Create { device } => {
                self.contexts.create(call.context, device, call.api, self.tally.origin(call));
                self.generation_starts.push(self.time);
            }
            Action::Destroy => self.contexts.destroy(call.context, call.api),
            Action::Alloc { memory, address, size } => self.allocate(memory, address, size, call),
            Action::Free { memory, address } => self.free((space(memory), address), call),
            Action::NotFreed { memory, address, status } => {
                self.undo_free((space(memory), address), status, call)
            }
            Action::FailedAccess { address } => self.check_access(address, call),
            Action::Error { status } | Action::InnerError { status } if is_device_error(status) => {
                if !std::mem::replace(&mut self.contexts.current(call.context).is_poisoned, true) {
                    self.report_status(status::classify(call.api, status), status, call);
                }
            }
            // The runtime's own clean-up goes on after the driver has shut down.
            Action::Error { status: DEINITIALIZED } if !call.api.starts_with("cuda") => {}
            Action::Error { status } => self.note_failure(status, call),
            Action::InnerError { .. } => {}
        }
    }

    fn note_failure(&mut self, status: u64, call: Call<&str>) {
        let mut finding = status::classify(call.api, status);
        let explained = self.explained_releases.get_mut(&self.tally.origin(call).api);
        if let Some(count) = explained.filter(|count| **count > 0) {
            *count -= 1;
            finding = status::MERE_FAILURE;
        }
        let key = self.report_status(finding, status, call);
        if key.kind == FindingKind::RefusedCall {
            self.refusals.insert(key.origin.api, key);
        }
    }

    fn allocate(&mut self, memory: Memory, address: u64, size: u64, call: Call<&str>) {
        let generation = self.contexts.current(call.context);
        generation.is_used = true;
        let (generation, space) = (generation.number, space(memory));
        if space == Space::Physical
            && let Some(held) =
                self.allocations.get_mut(&(space, address)).filter(|held| held.references > 0)
        {
            held.references = held.references.saturating_add(1);
            return;
        }
        let origin = self.tally.origin(call);
        let new = Allocation {
            memory,
            size,
            generation,
            origin,
            time: self.time,
            references: 1,
            last_free: LastFree::Settled,
            launches_before_free: 0,
        };
        let extent = if space == Space::Pointers { size.saturating_sub(1) } else { 0 };
        let covered = (space, address)..=(space, address.saturating_add(extent));
        for (_, old) in self.allocations.extract_if(covered, |_, _| true) {
            // A graph that frees its last launch's memory by itself gets the address again.
            if !(api::is_graph_launch(call.api.as_bytes()) && old.memory == Memory::Pool) {
                report_if_live(&old, &self.contexts, self.is_strict, &mut self.tally);
            }
        }
        self.allocations.insert((space, address), new);
    }

    /// An address that was never seen is left to the driver, which may know it from a graph.
    fn free(&mut self, key: (Space, u64), call: Call<&str>) {
        let Some(allocation) = self.allocations.get_mut(&key) else { return };
        // A trace that an earlier rlit kept has a graph's allocation once, at its capture.
        let may_be_reallocated = allocation.memory == Memory::Pool
            && allocation.launches_before_free != self.graph_launches;
        allocation.launches_before_free = self.graph_launches;
        allocation.last_free = LastFree::Settled;
        let (kind, detail) = if allocation.references == 0 && may_be_reallocated {
            allocation.last_free = LastFree::AfterRelaunch;
            return;
        } else if allocation.references == 0 {
            (FindingKind::DoubleFree, FREED_BEFORE)
        } else if end_of(allocation, &self.contexts).is_some() {
            (FindingKind::StalePointer, WENT_WITH_CONTEXT)
        } else {
            allocation.references -= 1;
            allocation.last_free = LastFree::Valid;
            self.contexts.current(call.context).is_used = true;
            return;
        };
        let allocation = *allocation;
        self.report_misuse(kind, &allocation, call, detail);
    }

    fn undo_free(&mut self, key: (Space, u64), status: u64, call: Call<&str>) {
        let known = self.allocations.get_mut(&key).map(|allocation| {
            let last_free = std::mem::replace(&mut allocation.last_free, LastFree::Settled);
            allocation.references += u32::from(last_free == LastFree::Valid);
            (*allocation, last_free)
        });
        // These would refuse any free.
        if status == DEINITIALIZED || is_device_error(status) {
            return;
        }
        match known {
            Some((_, LastFree::Settled)) => {}
            Some((allocation, LastFree::AfterRelaunch)) => {
                self.report_misuse(FindingKind::DoubleFree, &allocation, call, FREED_BEFORE);
            }
            Some((allocation, LastFree::Valid)) => {
                let detail = "CUDA refused to release it with this function";
                self.report_misuse(FindingKind::InvalidFree, &allocation, call, detail);
            }
            None => {
                let finding = (FindingKind::InvalidFree, "no allocation starts at the address");
                self.report_status(finding, status, call);
            }
        }
        *self.explained_releases.entry(self.tally.origin(call).api).or_default() += 1;
    }

    /// Only for calls that failed: host memory may have taken over an address that CUDA gave up.
    fn check_access(&mut self, address: u64, call: Call<&str>) {
        let below = self.allocations.range(..=(Space::Pointers, address)).next_back();
        let Some((_, &allocation)) =
            below.filter(|((_, start), found)| address - start < found.size)
        else {
            return;
        };
        let detail = if allocation.references == 0 {
            FREED_BEFORE
        } else if end_of(&allocation, &self.contexts).is_some() {
            WENT_WITH_CONTEXT
        } else {
            return;
        };
        if let Some(refusal) = self.refusals.remove(&self.tally.origin(call).api) {
            self.tally.remove(refusal);
            let (kind, detail) = status::MERE_FAILURE;
            self.tally.add(self.time - 1, FindingKey { kind, detail, ..refusal });
        }
        self.report_misuse(FindingKind::StalePointer, &allocation, call, detail);
    }

    fn report_misuse(
        &mut self,
        kind: FindingKind,
        allocation: &Allocation,
        call: Call<&str>,
        detail: &'static str,
    ) {
        let origin = self.tally.origin(call);
        self.tally.add(self.time, FindingKey { origin, ..key_of(kind, allocation, detail) });
    }

    fn report_status(
        &mut self,
        (kind, detail): (FindingKind, &'static str),
        status: u64,
        call: Call<&str>,
    ) -> FindingKey {
        let (origin, generation) =
            (self.tally.origin(call), self.contexts.current(call.context).number);
        let key =
            FindingKey { kind, origin, generation, block: None, status: Some(status), detail };
        self.tally.add(self.time, key);
        key
    }

    /// What has not happened yet counts against a process only if its trace is whole.
    pub fn close(mut self, is_whole: bool) -> Tally {
        if !is_whole {
            return self.tally;
        }
        for allocation in self.allocations.values() {
            report_if_live(allocation, &self.contexts, self.is_strict, &mut self.tally);
        }
        for (generation, &start) in self.contexts.generations.iter().zip(&self.generation_starts) {
            if let Some(origin) = generation.revival.filter(|_| !generation.is_used) {
                let (kind, detail) =
                    (FindingKind::ContextRevived, "a context made after a reset did no work");
                self.tally.add(
                    start,
                    FindingKey {
                        kind,
                        origin,
                        generation: generation.number,
                        block: None,
                        status: None,
                        detail,
                    },
                );
            }
        }
        self.tally
    }
}

/// How the allocation went with its context, if it did.
fn end_of(allocation: &Allocation, contexts: &Contexts) -> Option<End> {
    // The notes on `cuCtxDestroy` in `cuda.h` list these.
    let outlives_context =
        matches!(allocation.memory, Memory::Pool | Memory::Physical | Memory::Reserved);
    contexts.get(allocation.generation).end.filter(|_| !outlives_context)
}

fn key_of(kind: FindingKind, allocation: &Allocation, detail: &'static str) -> FindingKey {
    let Allocation { memory, size, generation, origin, .. } = *allocation;
    FindingKey { kind, origin, generation, block: Some((memory, size)), status: None, detail }
}

/// Accounts for an allocation that can no longer be freed. In a poisoned context it never could.
fn report_if_live(
    allocation: &Allocation,
    contexts: &Contexts,
    is_strict: bool,
    tally: &mut Tally,
) {
    if allocation.references == 0 || contexts.get(allocation.generation).is_poisoned {
        return;
    }
    let (kind, detail) = match end_of(allocation, contexts) {
        Some(End::Deliberate) => (
            if is_strict { FindingKind::Leak } else { FindingKind::ReleasedByReset },
            "it was live when its context was reset or destroyed",
        ),
        Some(End::Teardown) | None => (FindingKind::Leak, "it was never freed"),
    };
    tally.add(allocation.time, key_of(kind, allocation, detail));
}
