//! The flags that share GPUs among tests, and check their use.

use std::num::NonZeroUsize;

use clap::Args;
use cuda::check::Checker;

#[derive(Debug, Args)]
#[command(next_help_heading = "GPUs")]
pub struct GpuFlags {
    /// Give each test of any suite a CUDA device, and fail if there is none
    #[arg(long)]
    pub gpus: bool,
    /// As --gpus, and fail each test whose processes leak or misuse CUDA [default: tracer]
    #[arg(long, value_enum, value_name = "CHECKER", num_args = 0..=1, require_equals = true, default_missing_value = "tracer")]
    pub gpu_check: Option<Checker>,
    /// The findings that are known, and the tests that cannot be checked
    #[arg(long, value_name = "FILE", requires = "gpu_check")]
    pub gpu_suppressions: Option<String>,
    /// Count memory that only a reset released as a leak
    #[arg(long, requires = "gpu_check")]
    pub gpu_strict: bool,
    /// Give compute-sanitizer an argument
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "gpu_check")]
    pub gpu_sanitizer_arg: Vec<String>,
    /// For `premerge rerun`, whose few tests may all be without a device
    #[arg(long, hide = true)]
    pub gpu_partial: bool,
    /// Fail, rather than skip tests, if there is no CUDA device
    #[arg(long)]
    pub require_gpu: bool,
    /// How many tests may share a CUDA device, whatever the configs say [default: 4]
    #[arg(long, value_name = "N")]
    pub tests_per_device: Option<NonZeroUsize>,
}
