//! The flags of a test run, in the groups that `--help` shows.

use std::num::NonZeroUsize;

use clap::{ArgAction, Args, Parser};
use premerge::model::check_platform_name;
use suite::diagnostics::Level;
use suite::discovery::Order;
use suite::triple::Triple;

use crate::report::OutputLevel;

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

#[derive(Debug, Args)]
#[command(next_help_heading = "Configs")]
pub struct ConfigFlags {
    /// Give the configs a parameter
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    pub params: Vec<String>,
    /// Run the tests for this target triple; repeat it to run them once for each
    #[arg(long = "triple", value_name = "TRIPLE")]
    pub triples: Vec<Triple>,
    /// Search this folder for programs before PATH
    #[arg(long, value_name = "FOLDER")]
    pub path: Vec<String>,
    /// Read NAME.cfg.py in place of lit.cfg.py
    #[arg(long, value_name = "NAME")]
    pub config_prefix: Option<String>,
    /// The Python that runs lit.cfg.py
    #[arg(long, value_name = "PROGRAM", env = "RLIT_PYTHON")]
    pub python: Option<String>,
    /// The folder that holds the lit package, such as llvm/utils/lit
    #[arg(long, value_name = "FOLDER", env = "RLIT_LIT_PACKAGE")]
    pub lit_package: Option<String>,
    /// A build tree's llvm-lit, which maps source folders to their site configs
    #[arg(long, value_name = "FILE", env = "RLIT_LLVM_LIT")]
    pub llvm_lit: Option<String>,
    /// Say which configs are loaded
    #[arg(long)]
    pub debug: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Choosing tests")]
pub struct SelectionFlags {
    /// Run only the tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER")]
    pub filter: Option<String>,
    /// Leave out the tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT")]
    pub filter_out: Option<String>,
    /// Run only the tests that failed last time
    #[arg(long)]
    pub filter_failed: bool,
    /// Exit 0 even if the filters leave no test
    #[arg(long)]
    pub allow_empty_runs: bool,
    /// Expect these tests to fail (paths or names, separated by ;)
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL")]
    pub xfail: Option<String>,
    /// Ignore the XFAIL lines of these tests
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL_NOT")]
    pub xfail_not: Option<String>,
    /// Leave out the tests that are expected to fail
    #[arg(long)]
    pub exclude_xfail: bool,
    /// Treat these tests as unsupported
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED")]
    pub unsupported: Option<String>,
    /// Ignore the UNSUPPORTED lines of these tests
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED_NOT")]
    pub unsupported_not: Option<String>,
    /// Run at most N tests
    #[arg(long, value_name = "N")]
    pub max_tests: Option<NonZeroUsize>,
    /// The order in which tests start
    #[arg(long, default_value = "smart", overrides_with = "shuffle")]
    pub order: Order,
    /// The same as --order=random
    #[arg(long, overrides_with = "order")]
    pub shuffle: bool,
    /// Does nothing: failed tests run first anyway
    #[arg(short, long)]
    pub incremental: bool,
    /// Cut the tests into M shards
    #[arg(long, value_name = "M", env = "LIT_NUM_SHARDS", requires = "run_shard")]
    pub num_shards: Option<NonZeroUsize>,
    /// Run shard N, from 1
    #[arg(long, value_name = "N", env = "LIT_RUN_SHARD", requires = "num_shards")]
    pub run_shard: Option<NonZeroUsize>,
}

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
    /// Run up to N passing tests again with cold starts, and fail those that then fail [default: 100]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "100")]
    pub verify_warm: Option<usize>,
    /// Fail, rather than skip tests, if there is no CUDA device
    #[arg(long)]
    pub require_gpu: bool,
    /// How many tests may share a CUDA device, whatever the configs say
    #[arg(long, value_name = "N")]
    pub tests_per_device: Option<NonZeroUsize>,
    /// Repair failing tests: with the config's updaters, else by editing CHECK lines
    #[arg(long)]
    pub update_tests: bool,
    /// Show the edits to CHECK lines that --update-tests would make, and change no file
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

#[derive(Debug, Args)]
#[command(next_help_heading = "Working on tests")]
pub struct WorkflowFlags {
    /// Run the tests, then rerun those that a saved file or a rebuilt tool affects
    #[arg(long, conflicts_with_all = [
        "repeat", "print_script", "results", "num_shards", "max_tests", "use_unique_output_file_name",
        "show_suites", "show_tests", "show_used_features", "update_tests",
    ])]
    pub watch: bool,
    /// Run each test N times under load, with no retries, and say how often it failed
    #[arg(long, value_name = "N", conflicts_with_all = ["print_script", "update_tests", "propose_updates"])]
    pub repeat: Option<NonZeroUsize>,
    /// Print the tests' commands as a bash script, and run nothing
    #[arg(long)]
    pub print_script: bool,
    /// List the UNSUPPORTED tests by what ruled them out
    #[arg(long)]
    pub explain_unsupported: bool,
}

/// The first eleven override each other from left to right, which `options` works out from their positions.
#[derive(Debug, Args)]
#[command(next_help_heading = "Output", about = None, long_about = None)]
pub struct OutputFlags {
    /// Show the commands and output of failed tests
    #[arg(short, long, alias = "echo-all-commands")]
    pub verbose: bool,
    /// Show the commands and output of every test
    #[arg(short = 'a', long)]
    pub show_all: bool,
    /// Show only progress and failures
    #[arg(short, long)]
    pub succinct: bool,
    /// Show only the names of failed tests
    #[arg(short, long)]
    pub quiet: bool,
    /// Whose commands and output to show [default: off]
    #[arg(long, value_name = "TESTS", action = ArgAction::Append)]
    pub test_output: Vec<OutputLevel>,
    /// Whose result lines to show [default: all]
    #[arg(long, value_name = "TESTS", action = ArgAction::Append)]
    pub print_result_after: Vec<OutputLevel>,
    /// The least serious messages to show [default: note]
    #[arg(long, value_name = "LEVEL")]
    pub diagnostic_level: Option<Level>,
    /// Count only failures in the summary
    #[arg(long)]
    pub terse_summary: bool,
    /// Count every result in the summary (the default)
    #[arg(long)]
    pub no_terse_summary: bool,
    /// Show progress even when the output is not a terminal
    #[arg(long)]
    pub progress_bar: bool,
    /// Show no progress bar
    #[arg(long)]
    pub no_progress_bar: bool,
    /// Show each failure as lit's transcript, on a terminal too
    #[arg(long, overrides_with = "glance")]
    pub transcript: bool,
    /// Show each failure as its RUN line and a diff, even when the output is not a terminal
    #[arg(long, overrides_with = "transcript")]
    pub glance: bool,
    /// Redraw the progress bar at most this often, up to a second
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    pub min_output_interval: f64,
    /// Name tests in the summary by their paths
    #[arg(short, long)]
    pub relative_paths: bool,
    /// List the slowest tests, and a histogram of times
    #[arg(long, value_name = "N|all", num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    pub time_tests: Option<String>,
    /// List the EXCLUDED tests in the summary
    #[arg(long)]
    pub show_excluded: bool,
    /// List the SKIPPED tests
    #[arg(long)]
    pub show_skipped: bool,
    /// List the UNSUPPORTED tests
    #[arg(long)]
    pub show_unsupported: bool,
    /// List the PASS tests
    #[arg(long)]
    pub show_pass: bool,
    /// List the FLAKYPASS tests
    #[arg(long)]
    pub show_flakypass: bool,
    /// List the FIXED tests
    #[arg(long)]
    pub show_fixed: bool,
    /// List the XFAIL tests
    #[arg(long)]
    pub show_xfail: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportFlags {
    /// Write lit's JSON report
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<String>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub xunit_xml_output: Option<String>,
    /// Write JSON for LUCI's ResultDB
    #[arg(long, value_name = "FILE")]
    pub resultdb_output: Option<String>,
    /// Write a timeline in Chrome's tracing format
    #[arg(long, value_name = "FILE")]
    pub time_trace_output: Option<String>,
    /// Put only failures in these reports
    #[arg(long)]
    pub report_failures_only: bool,
    /// Write results.xml as results.SOMETHING.xml, replacing no file
    #[arg(long)]
    pub use_unique_output_file_name: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Premerge")]
pub struct ResultsFlags {
    /// Write results for `rlit premerge` and `rlit report`, as each test ends
    #[arg(long, value_name = "FILE")]
    pub results: Option<String>,
    /// Label the results [default: this machine's, such as "Linux x64"]
    #[arg(long, value_name = "NAME", value_parser = check_platform_name)]
    pub platform: Option<String>,
    /// Balance the shards by the times in an earlier run's results, a file or a folder of them
    #[arg(long, value_name = "PATH", requires = "num_shards")]
    pub shard_times: Option<String>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Listing, without running")]
pub struct ListingFlags {
    /// List the suites, with their features and substitutions
    #[arg(long)]
    pub show_suites: bool,
    /// List the tests
    #[arg(long)]
    pub show_tests: bool,
    /// List the features that tests ask about
    #[arg(long)]
    pub show_used_features: bool,
}
