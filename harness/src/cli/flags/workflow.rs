//! The flags that say what to do in place of a plain run, or beside it.

use std::num::NonZeroUsize;

use clap::Args;

#[derive(Debug, Args)]
#[command(next_help_heading = "Working on tests")]
pub struct WorkflowFlags {
    /// Run the tests, then rerun those that a saved file or a rebuilt tool affects
    #[arg(long, conflicts_with_all = [
        "repeat", "print_script", "results", "num_shards", "max_tests", "use_unique_output_file_name",
        "show_suites", "show_tests", "show_used_features", "update_tests", "tools_from",
    ])]
    pub watch: bool,
    /// With --watch, guess a test's inputs from its commands instead of observing them
    #[arg(long, requires = "watch", conflicts_with_all = ["affected", "explain_affected"])]
    pub no_tracing: bool,
    /// Run each test N times under load, with no retries, and say how often it failed
    #[arg(long, value_name = "N", conflicts_with_all = ["print_script", "update_tests", "propose_updates"])]
    pub repeat: Option<NonZeroUsize>,
    /// Print the tests' commands as a bash script, and run nothing
    #[arg(long)]
    pub print_script: bool,
    /// List the UNSUPPORTED tests by what ruled them out
    #[arg(long)]
    pub explain_unsupported: bool,
    /// Start the command at which the first failing test fails under gdb, lldb or COMMAND
    #[arg(
        long, value_name = "COMMAND", num_args = 0..=1, require_equals = true,
        conflicts_with_all = OTHER_WORK, conflicts_with = "reduce",
    )]
    pub debugger: Option<Option<String>>,
    /// Shrink the input on which the first failing test crashes, with llvm-reduce or cvise
    #[arg(long, conflicts_with_all = OTHER_WORK)]
    pub reduce: bool,
}

/// The flags that do something else with a failure, or run nothing.
const OTHER_WORK: [&str; 6] =
    ["watch", "repeat", "print_script", "update_tests", "propose_updates", "no_execute"];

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
