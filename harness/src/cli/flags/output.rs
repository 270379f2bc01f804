//! The flags that say what the terminal shows.

use clap::{ArgAction, Args};
use suite::diagnostics::Level;

use crate::report::OutputLevel;

/// The first eleven override each other from left to right, which `output_options` works out from their positions.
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
