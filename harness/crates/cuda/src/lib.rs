//! Finds CUDA devices and shares them among tests; traces a CUDA program and judges the trace.
//!
//! Nothing here needs CUDA to build or to start. `docs/gpu.md` is the manual.

pub mod check;
mod compiler;
mod config;
pub mod devices;
mod features;
mod finding;
mod inventory;
mod judge;
pub mod sharing;
mod stack;
mod status;
mod subprocess;
mod toolkit;

pub use compiler::only_compiles;
pub use config::{device_variables, equip, on_devices};
pub use inventory::Inventory;
