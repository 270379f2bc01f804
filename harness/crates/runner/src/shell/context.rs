//! What a script is given, and what its commands can change.

use std::path::{Path, PathBuf};

use suite::script::TestPaths;
use system::os::{Environment, ProcessSettings, ProcessTree};

use super::check_call::Drafts;
use crate::gpu::GpuAttempt;
use crate::warm::Starter;

/// What stays the same for all of a test's commands.
pub struct Context<'a> {
    pub tree: &'a ProcessTree,
    pub starter: &'a Starter<'a>,
    pub paths: &'a TestPaths,
    /// A folder that no test knows of.
    pub scratch: &'a Path,
    pub environment: &'a Environment,
    pub pipefail: bool,
    /// Whether `FileCheck`, `not`, `count` and `split-file` may run inside rlit.
    pub stands_in: bool,
    /// How many bytes of each stream the transcript keeps.
    pub output_limit: usize,
    pub has_timeout: bool,
    /// Whether to keep what a failure needs to be explained or repaired, FileCheck's input included.
    pub keeps_evidence: bool,
    pub drafts: &'a Drafts,
    /// None unless the test has devices.
    pub gpu: Option<&'a GpuAttempt<'a>>,
    /// Whether any of its programs may start `rlit gpu`.
    pub uses_cuda: bool,
}

/// What `cd`, `export`, `umask` and `ulimit` change.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub folder: PathBuf,
    pub saved_folders: Vec<PathBuf>,
    pub environment: Environment,
    pub settings: ProcessSettings,
}
