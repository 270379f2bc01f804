//! Finds CUDA devices and shares them among tests; traces a CUDA program and judges the trace.
//!
//! Nothing here needs CUDA to build or to start. `docs/gpu.md` is the manual.

pub mod check;
mod compiler;
mod demand;
pub mod devices;
mod features;
mod finding;
mod helper;
mod judge;
mod slots;
mod suite;
mod toolkit;
mod trace;

pub use demand::Demand;
pub use finding::Kind;
pub use slots::Slots;
pub use suite::{equip, on_devices, variables};
pub use toolkit::Toolkit;
