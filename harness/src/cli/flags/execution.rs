//! The flags that say how tests are run.

use std::num::NonZeroUsize;

use clap::Args;

#[derive(Debug, Args)]
#[command(next_help_heading = "Running tests")]
pub struct ExecutionFlags {
    /// End a test after this long; 0 is no limit
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
    /// End the run after this long
    #[arg(long, value_name = "SECONDS")]
    pub max_time: Option<NonZeroUsize>,
    /// End the run after N failures
    #[arg(long, value_name = "N")]
    pub max_failures: Option<NonZeroUsize>,
    /// Retry a failing test, unless it or its config says otherwise
    #[arg(long, value_name = "N")]
    pub max_retries_per_test: Option<u32>,
    /// Exit 0 even if tests fail
    #[arg(long)]
    pub ignore_fail: bool,
    /// Run nothing, and report PASS
    #[arg(long)]
    pub no_execute: bool,
    /// Run FileCheck, not, count and split-file as the programs that the suite names
    #[arg(long)]
    pub external_tools: bool,
    /// Start every tool afresh, rather than forking a started copy
    #[arg(long)]
    pub cold: bool,
    /// Start these programs or Python scripts warm, besides LLVM's tools; * is all
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub warm: Vec<String>,
    /// Run up to N passing tests again with cold starts, and fail those that then fail [default: 100]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "100")]
    pub verify_warm: Option<usize>,
    /// Repair failing tests: with the config's updaters or the test's own script, else by editing CHECK lines and expected diagnostics
    #[arg(long)]
    pub update_tests: bool,
    /// Show the edits that --update-tests would make, and change no file
    #[arg(long, conflicts_with = "update_tests")]
    pub propose_updates: bool,
    /// Give each RUN line an LLVM_PROFILE_FILE of its own
    #[arg(long)]
    pub per_test_coverage: bool,
    /// Cut each GoogleTest program into shards (the default)
    #[arg(long, overrides_with = "no_gtest_sharding")]
    pub gtest_sharding: bool,
    /// Run each GoogleTest program whole
    #[arg(long, overrides_with = "gtest_sharding")]
    pub no_gtest_sharding: bool,
    /// Run the external shell and GoogleTest programs under valgrind
    #[arg(long)]
    pub vg: bool,
    /// Have valgrind look for leaks
    #[arg(long)]
    pub vg_leak: bool,
    /// Give valgrind an argument
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub vg_arg: Vec<String>,
    /// Leave .lit_test_times.txt alone
    #[arg(long, conflicts_with = "time_tests")]
    pub skip_test_time_recording: bool,
}
