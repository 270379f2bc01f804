//! How the caller wants tests to be run.

use std::sync::Arc;
use std::time::Duration;

use super::updater::Updater;
use crate::affected::AffectedOptions;
use crate::gpu::GpuOptions;

/// The choices of a run that no config can make.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub workers: usize,
    pub max_failures: Option<usize>,
    pub max_time: Option<Duration>,
    /// How many times to run each test, to count its failures.
    pub repeat: Option<usize>,
    /// Whether to save each test's time and verdict, for the order of the next run.
    pub records_times: bool,
    pub cold: bool,
    /// File names of programs to start warm, besides those of the configs.
    pub warm_tools: Vec<String>,
    /// How many passes to run again with cold starts.
    pub verify_warm: usize,
    /// Tests get the user's temporary folder rather than one that is removed afterwards.
    pub preserves_tmp: bool,
    /// Whether anything will show the output of a test that has not failed, once the run is over.
    pub keeps_all_output: bool,
    /// Whether each failure comes with its `Cause`.
    pub finds_causes: bool,
    pub updater: Option<Arc<dyn Updater>>,
    pub gpus: GpuOptions,
    pub affected: Option<AffectedOptions>,
}
