//! The last allocation at each address, and the rules that calls are held to.
//!
//! A reset touches no entry here: an allocation's fate is looked up in its generation when it
//! matters, so many resets cost no more than one.

use std::collections::BTreeMap;

use system::cuda_trace::{Action, Call, Memory};

use super::contexts::{Contexts, End};
use super::tally::{FindingKey, Origin, Tally};
use crate::finding::{FindingKind, is_device_error};

/// What every call returns once the runtime or the driver has shut down.
const DEINITIALIZED: u64 = 4;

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
    /// Whether the last free of it was in order, and so can be undone if the driver refuses.
    last_free_was_valid: bool,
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
}

impl Ledger {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.generation_starts.is_empty() && self.allocations.is_empty()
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
                    self.report_status(
                        FindingKind::DeviceError,
                        status,
                        call,
                        "the device faulted, and the context is lost",
                    );
                }
            }
            // The runtime's own clean-up goes on after the driver has shut down.
            Action::Error { status: DEINITIALIZED } if !call.api.starts_with("cuda") => {}
            Action::Error { status } => {
                self.report_status(FindingKind::ApiError, status, call, "the call failed")
            }
            Action::InnerError { .. } => {}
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
            last_free_was_valid: false,
        };
        let extent = if space == Space::Pointers { size.saturating_sub(1) } else { 0 };
        let covered = (space, address)..=(space, address.saturating_add(extent));
        for (_, old) in self.allocations.extract_if(covered, |_, _| true) {
            report_if_live(&old, &self.contexts, self.is_strict, &mut self.tally);
        }
        self.allocations.insert((space, address), new);
    }

    /// An address that was never seen is left to the driver, which may know it from a graph.
    fn free(&mut self, key: (Space, u64), call: Call<&str>) {
        let Some(allocation) = self.allocations.get_mut(&key) else { return };
        let (kind, detail) = if allocation.references == 0 {
            (FindingKind::DoubleFree, "it was freed before")
        } else if end_of(allocation, &self.contexts).is_some() {
            (FindingKind::StalePointer, "it went with its context")
        } else {
            allocation.references -= 1;
            allocation.last_free_was_valid = true;
            self.contexts.current(call.context).is_used = true;
            return;
        };
        allocation.last_free_was_valid = false;
        let allocation = *allocation;
        self.report_misuse(kind, &allocation, call, detail);
    }

    fn undo_free(&mut self, key: (Space, u64), status: u64, call: Call<&str>) {
        match self.allocations.get_mut(&key) {
            Some(allocation) => {
                allocation.references +=
                    u32::from(std::mem::take(&mut allocation.last_free_was_valid))
            }
            None if status == DEINITIALIZED || is_device_error(status) => {}
            None => self.report_status(
                FindingKind::InvalidFree,
                status,
                call,
                "no allocation starts at the address",
            ),
        }
    }

    /// Only for calls that failed: host memory may have taken over an address that CUDA gave up.
    fn check_access(&mut self, address: u64, call: Call<&str>) {
        let below = self.allocations.range(..=(Space::Pointers, address)).next_back();
        let Some((_, &allocation)) =
            below.filter(|((_, start), found)| address - start < found.size)
        else {
            return;
        };
        if allocation.references == 0 {
            self.report_misuse(FindingKind::StalePointer, &allocation, call, "it was freed before");
        } else if end_of(&allocation, &self.contexts).is_some() {
            self.report_misuse(
                FindingKind::StalePointer,
                &allocation,
                call,
                "it went with its context",
            );
        }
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
        kind: FindingKind,
        status: u64,
        call: Call<&str>,
        detail: &'static str,
    ) {
        let (origin, generation) =
            (self.tally.origin(call), self.contexts.current(call.context).number);
        self.tally.add(
            self.time,
            FindingKey { kind, origin, generation, block: None, status: Some(status), detail },
        );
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
