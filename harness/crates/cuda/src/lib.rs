//! Finds CUDA devices and shares them among tests; traces a CUDA program and judges the trace.
//!
//! Nothing here needs CUDA to build or to start. `docs/gpu.md` is the manual.

pub mod check;
mod compiler;
mod config;
mod demand;
pub mod devices;
mod features;
mod finding;
mod inventory;
mod judge;
mod slots;
mod subprocess;
mod toolkit;

pub use config::{equip, on_devices, variables};
pub use demand::Demand;
pub use finding::FindingKind;
pub use inventory::Inventory;
pub use slots::Slots;
