//! `rlit premerge rerun`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use premerge::rerun::FailedTests;
use system::output_file::OutputFile;
use system::text::{self, counted};
use system::{os, paths};

use crate::cli::results_input::say_safely;

#[derive(Debug, Args)]
pub struct Flags {
    /// What `rlit --results` wrote on this machine. Reruns go beside it, as NAME.rerun-N.jsonl
    #[arg(value_name = "FILE")]
    results: String,
    /// How often to run each failed test again
    #[arg(long, value_name = "N", default_value_t = 5)]
    times: usize,
    /// Run nothing again if more than N tests failed
    #[arg(long, value_name = "N", default_value_t = 500)]
    max_tests: usize,
}

pub fn run(flags: &Flags) -> Result<u8> {
    let first = paths::absolute(&text::to_path(&flags.results));
    let failed = FailedTests::read(&first)?;
    // An earlier run's pass must not speak for this one.
    for old in (1..).map(|round| rerun_path(&first, round)).take_while(|path| path.exists()) {
        FailedTests::read(&old)?;
        OutputFile(old).clear()?;
    }
    let count = failed.count();
    if count > flags.max_tests {
        say_safely(&format!("{count} tests failed, which is over --max-tests; none is run again"));
        return Ok(0);
    }
    // A pass does not end the reruns, since a change can make a rare flake a common one.
    for round in (1..=flags.times).filter(|_| count > 0) {
        let results = rerun_path(&first, round);
        run_again(&failed, &results)?;
        let again = FailedTests::read(&results)?.count();
        say_safely(&format!("rerun {round}: {again} of {} failed again", counted(count, "test")));
    }
    Ok(0)
}

fn rerun_path(first: &Path, round: usize) -> PathBuf {
    first.with_extension(format!("rerun-{round}.jsonl"))
}

fn run_again(failed: &FailedTests, results: &Path) -> Result<()> {
    // Hundreds of paths are too long for a command line on Windows.
    let mut arguments = tempfile::NamedTempFile::new()?;
    arguments.write_all(&text::encode(&failed.arguments().join("\n")))?;
    let mut command = os::std_command(std::env::current_exe()?);
    command.arg(text::to_os(&format!("@{}", text::from_os(arguments.path()))));
    command.args(["-q", "--ignore-fail", "--skip-test-time-recording", "--gpu-partial"]);
    command.arg("--results").arg(results);
    // These would choose other tests, or replace the first run's reports.
    for name in ["LIT_OPTS", "LIT_FILTER", "LIT_FILTER_OUT", "LIT_NUM_SHARDS", "LIT_RUN_SHARD"] {
        command.env_remove(name);
    }
    let root = &failed.header.root;
    let output = command.current_dir(text::to_path(root)).output();
    let output = output.with_context(|| format!("cannot run the tests again in {root}"))?;
    ensure!(output.status.success(), "the rerun failed: {}", text::decode(&output.stderr).trim());
    Ok(())
}
