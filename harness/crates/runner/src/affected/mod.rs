//! `--affected`: leaves out the tests whose records still hold, and records those that run.

mod choice;
mod plan_digest;
mod plan_summary;
mod recorder;

pub use choice::{Choice, ChosenTest};
pub use impact::{ProgramChange, Reason};
pub(crate) use recorder::{Recorder, SeenPaths, Tracing};

/// How `--affected` was asked for.
#[derive(Debug, Clone, Copy, Default)]
pub struct AffectedOptions {
    /// Whether to find the changed functions that no test reaches.
    pub explains: bool,
    /// Whether the likeliest failures may start first.
    pub reorders: bool,
}
