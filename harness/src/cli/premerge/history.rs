//! `rlit premerge record | serve`

use std::net::SocketAddr;

use anyhow::{Result, anyhow, ensure};
use clap::{ArgMatches, Args};
use premerge::git::Repository;
use premerge::history::{History, TOKEN_VARIABLE};
use premerge::input::Expectations;
use premerge::{actions, record, server};
use suite::diagnostics::say;
use system::text;

use crate::cli::results_input::{FileFlags, say_safely, warn_of_problems};

const DEFAULT_KEEP: u32 = 1000;

#[derive(Debug, Args)]
pub struct RecordFlags {
    /// The database, which is made if need be, or a server
    #[arg(long, value_name = "FILE|URL")]
    history: String,
    /// The commit that was tested [default: what the files say, or HEAD]
    #[arg(long, value_name = "COMMIT")]
    commit: Option<String>,
    /// Keep N runs of each platform, those of the newest commits
    #[arg(long, value_name = "N", default_value_t = DEFAULT_KEEP, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
    /// Record results although tracked files had uncommitted edits
    #[arg(long)]
    allow_edits: bool,
    #[command(flatten)]
    files: FileFlags,
}

#[derive(Debug, Args)]
pub struct ServeFlags {
    /// The database, which is made if need be
    #[arg(long, value_name = "FILE")]
    history: String,
    /// Port 0 takes any free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:5000")]
    listen: SocketAddr,
    /// Refuse a larger request
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    max_body: u32,
    /// Keep N runs of each platform, those of the newest commits
    #[arg(long, value_name = "N", default_value_t = DEFAULT_KEEP, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
}

pub fn record(flags: &RecordFlags, matches: &ArgMatches) -> Result<u8> {
    ensure!(
        !actions::tests_a_change(),
        "the history is main's, and a pull request's run does not belong in it"
    );
    let platforms = flags.files.read(matches, &Expectations::default())?;
    warn_of_problems(&platforms);
    let (repository, mut history) = (Repository::around(".".as_ref()), History::at(&flags.history));
    // One platform's refusal must not cost the others their record.
    let mut outcome = Ok(0);
    for platform in &platforms {
        let commit = flags.commit.as_deref();
        let run = match record::of_platform(platform, &repository, commit, flags.allow_edits) {
            Ok(Some(run)) => run,
            Ok(None) => {
                outcome = outcome.and(Err(anyhow!("{} has no results to record", platform.name)));
                continue;
            }
            Err(refusal) => {
                outcome = outcome.and(Err(refusal.into()));
                continue;
            }
        };
        let is_new = history.record(&run, flags.keep)?.stored;
        say_safely(&format!(
            "{}: {} at {:.10}: {} passed, {} failed",
            run.platform,
            if is_new { "recorded" } else { "already recorded" },
            run.ancestors[0],
            platform.counts().passed,
            run.failures.len()
        ));
    }
    outcome
}

pub fn serve(flags: &ServeFlags) -> Result<u8> {
    let max_body = u64::from(flags.max_body) << 20;
    let options = server::Options {
        database: text::to_path(&flags.history),
        address: flags.listen,
        max_body,
        keep: flags.keep,
    };
    let announce = |address, takes_writes: bool| {
        say(format_args!("rlit: serving {} at http://{address}", flags.history));
        if !takes_writes {
            say(format_args!("rlit: note: {TOKEN_VARIABLE} is not set, so writes are refused"));
        }
    };
    server::serve(options, announce, |line| say_safely(&line))?;
    Ok(0)
}
