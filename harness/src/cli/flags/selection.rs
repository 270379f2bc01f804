//! The flags that say which tests run, and in what order.

use std::num::NonZeroUsize;

use clap::Args;
use suite::discovery::Order;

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
    /// Leave out the tests that have passed, if nothing that they used has changed since
    #[arg(long, conflicts_with = "repeat")]
    pub affected: bool,
    /// The same, and say why each test runs and which changed functions no test reaches
    #[arg(long, conflicts_with = "repeat")]
    pub explain_affected: bool,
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
