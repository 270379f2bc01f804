//! The life of each context. Handles are reused, so each life is a generation of its own.

use std::collections::{HashMap, HashSet};

use super::tally::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The program reset the device or destroyed the context.
    Deliberate,
    /// As when the runtime lets go of the primary context at exit.
    Teardown,
}

#[derive(Default)]
pub struct Generation {
    pub number: u32,
    device: u64,
    pub end: Option<End>,
    /// It has done work, allocated, or freed something live.
    pub is_used: bool,
    pub is_poisoned: bool,
    /// The call that made it, if that brought a device back after a reset.
    pub revival: Option<Origin>,
}

#[derive(Default)]
pub struct Contexts {
    pub generations: Vec<Generation>,
    by_handle: HashMap<u64, u32>,
    reset_devices: HashSet<u64>,
    /// Stands for calls that have no context, as number 0.
    none: Generation,
    pub is_exiting: bool,
}

impl Contexts {
    pub fn create(&mut self, handle: u64, device: u64, api: &str, origin: Origin) {
        let is_implicit = !matches!(api, "cuCtxCreate" | "cuGreenCtxCreate" | "cudaDeviceReset");
        let is_revival = is_implicit && self.reset_devices.remove(&device);
        let number = self.generations.len() as u32 + 1;
        self.generations.push(Generation {
            number,
            device,
            revival: is_revival.then_some(origin),
            ..Generation::default()
        });
        self.by_handle.insert(handle, number);
    }

    pub fn destroy(&mut self, handle: u64, api: &str) {
        // A program's own reset during exit cannot be told from the runtime's, unless it goes
        // through the runtime's API. In doubt, what is live has leaked.
        let is_reset = matches!(api, "cudaDeviceReset" | "cudaThreadExit")
            || (api == "cuDevicePrimaryCtxReset" && !self.is_exiting);
        let Some(number) = self.by_handle.remove(&handle) else { return };
        let generation = &mut self.generations[number as usize - 1];
        let is_deliberate = is_reset || matches!(api, "cuCtxDestroy" | "cuCtxDetach");
        generation.end = Some(if is_deliberate { End::Deliberate } else { End::Teardown });
        if is_reset {
            self.reset_devices.insert(generation.device);
        }
    }

    pub fn current(&mut self, handle: u64) -> &mut Generation {
        match self.by_handle.get(&handle) {
            Some(&number) => &mut self.generations[number as usize - 1],
            None => &mut self.none,
        }
    }

    pub fn get(&self, number: u32) -> &Generation {
        number.checked_sub(1).map_or(&self.none, |index| &self.generations[index as usize])
    }
}
