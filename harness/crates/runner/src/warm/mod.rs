//! Warm starts: starts each often-used tool once, and forks it for each command.
//!
//! Most of a short command's time goes to the loader and to static constructors. A tool is traced
//! to find what those depend on, and a command for which any of it differs starts cold. A
//! Python script's server has run its imports in the same way.

mod blame;
mod hint;
mod pool;
mod progress;
mod python;
mod sample;
mod starter;
mod tool;

pub use blame::{Blame, Finding, Programs};
pub use pool::Pool;
pub use sample::Sample;
pub use starter::Starter;
