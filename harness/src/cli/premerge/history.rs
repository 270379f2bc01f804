//! `rlit premerge record | serve`

use std::net::SocketAddr;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgMatches, Args};
use premerge::git::Repository;
use premerge::history::{History, MAX_ANCESTORS, TOKEN_VARIABLE};
use premerge::input::Expectations;
use premerge::{advice, server};
use suite::diagnostics::say;
use system::{os, text};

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
    /// Keep the latest N runs of each platform
    #[arg(long, value_name = "N", default_value_t = DEFAULT_KEEP, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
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
    /// Keep the latest N runs of each platform
    #[arg(long, value_name = "N", default_value_t = DEFAULT_KEEP, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
}

pub fn record(flags: &RecordFlags, matches: &ArgMatches) -> Result<u8> {
    let is_proposal = os::variable("GITHUB_EVENT_NAME")
        .is_some_and(|event| event.starts_with("pull_request") || event == "merge_group");
    ensure!(!is_proposal, "the history is main's, and a pull request's run does not belong in it");
    let platforms = flags.files.read(matches, &Expectations::default())?;
    warn_of_problems(&platforms);
    let (repository, history) = (Repository::around(".".as_ref()), History::at(&flags.history));
    let mut empty = None;
    for platform in &platforms {
        let revision = flags.commit.as_deref().or(platform.commit.as_deref()).unwrap_or("HEAD");
        let commit = repository.resolve(revision).with_context(|| {
            format!("git knows no commit {revision:?}; give --commit a full id")
        })?;
        let tested = platform.commit.as_ref().unwrap_or(&commit);
        ensure!(
            *tested == commit,
            "the results of {} are of {tested}, not of {commit}",
            platform.name
        );
        ensure!(
            !platform.has_several_commits,
            "the results of {} are of different commits",
            platform.name
        );
        let mut ancestors = repository.first_parents(&commit, MAX_ANCESTORS);
        if ancestors.len() == 1 {
            ancestors.extend(platform.parents.first().cloned());
        }
        let record = advice::to_record(platform, ancestors);
        let (passes, failures) =
            (record.passed.len() + record.passed_on_retry.len(), record.failures.len());
        if passes + failures == 0 {
            empty = Some(&platform.name);
            continue;
        }
        let done = if history.record(&record, flags.keep)?.stored {
            "recorded"
        } else {
            "already recorded"
        };
        say_safely(&format!(
            "{}: {done} at {}: {passes} passed, {failures} failed",
            platform.name,
            &commit[..10]
        ));
    }
    empty.map_or(Ok(0), |name| Err(anyhow!("{name} has no results to record")))
}

pub fn serve(flags: &ServeFlags) -> Result<u8> {
    let max_body = u64::from(flags.max_body) << 20;
    let options = server::Options {
        database: text::to_path(&flags.history),
        address: flags.listen,
        max_body,
        keep: flags.keep,
    };
    server::serve(options, |address, takes_writes| {
        say(format_args!("rlit: serving {} at http://{address}", flags.history));
        if !takes_writes {
            say(format_args!("rlit: note: {TOKEN_VARIABLE} is not set, so writes are refused"));
        }
    })?;
    Ok(0)
}
