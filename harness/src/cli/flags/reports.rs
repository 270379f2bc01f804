//! The flags that say which report files are written.

use clap::Args;
use results::formats::native::check_platform_name;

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
