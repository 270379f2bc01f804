//! The flags of a test run, in the groups that `--help` shows. `options` gives them their meaning.

mod config;
mod execution;
mod gpus;
mod output;
mod reports;
mod selection;
mod workflow;

use std::num::NonZeroUsize;

use clap::Parser;
pub use config::ConfigFlags;
pub use execution::ExecutionFlags;
pub use gpus::GpuFlags;
pub use output::OutputFlags;
pub use reports::{ReportFlags, ResultsFlags};
pub use selection::SelectionFlags;
pub use workflow::{ListingFlags, WorkflowFlags};

/// Runs LLVM-style test suites, as lit does.
#[derive(Debug, Parser)]
#[command(
    name = "rlit",
    version,
    infer_long_args = true,
    args_override_self = true,
    max_term_width = 110
)]
pub struct Flags {
    /// Tests, or folders of tests. @FILE adds the arguments in FILE, one a line
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<String>,
    /// How many tests run at once [default: one for each core]
    #[arg(short = 'j', long, visible_alias = "threads", value_name = "N", env = "LIT_MAX_WORKERS")]
    pub workers: Option<NonZeroUsize>,
    #[command(flatten)]
    pub config: ConfigFlags,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub execution: ExecutionFlags,
    #[command(flatten)]
    pub gpus: GpuFlags,
    #[command(flatten)]
    pub workflow: WorkflowFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub reports: ReportFlags,
    #[command(flatten)]
    pub results: ResultsFlags,
    #[command(flatten)]
    pub listing: ListingFlags,
}
