//! `rlit premerge` and its subcommands.

mod advice;
mod comment;
mod history;
mod post;
mod rerun;
mod steering;

use anyhow::Result;
use clap::{CommandFactory, Parser};

pub use self::advice::AdviceFlags;
use super::results_input;

/// Tells a pull request's author, per platform, which failures are theirs.
#[derive(Debug, Parser)]
#[command(name = "rlit premerge", bin_name = "rlit premerge", max_term_width = 110)]
enum PremergeCommand {
    /// Print the Markdown of the comment; in GitHub Actions, also write the summary and annotations
    Comment(comment::Flags),
    /// Keep the comments of a pull request up to date. The token is in GITHUB_TOKEN
    Post(post::Flags),
    /// Run the failed tests of a results file again, to tell flakes from regressions
    Rerun(rerun::Flags),
    /// Add a run of main to the history
    Record(history::RecordFlags),
    /// Serve a history over HTTP. Writes need the token in RLIT_HISTORY_TOKEN
    Serve(history::ServeFlags),
    /// List main's broken, flaky and quarantined tests
    Health(steering::HealthFlags),
    /// Show what one test did in each run of main
    Timeline(steering::TimelineFlags),
    /// Until a date, excuse the failures of a test that main has had too
    Quarantine(steering::QuarantineFlags),
    /// Lift a test's quarantine
    Unquarantine(steering::TestFlags),
    /// Remove a bad run from the history
    Forget(steering::ForgetFlags),
    /// Copy the history to a new file, even while it is in use
    Backup(steering::BackupFlags),
}

pub fn command() -> clap::Command {
    PremergeCommand::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    let (command, matches) = results_input::parse(args)?;
    if matches!(command, PremergeCommand::Comment(_) | PremergeCommand::Post(_))
        && !matches.contains_id("history")
    {
        premerge::abridge_signatures();
    }
    match command {
        PremergeCommand::Comment(flags) => comment::run(&flags, &matches),
        PremergeCommand::Post(flags) => post::run(flags, &matches),
        PremergeCommand::Rerun(flags) => rerun::run(&flags),
        PremergeCommand::Record(flags) => history::record(&flags, &matches),
        PremergeCommand::Serve(flags) => history::serve(&flags),
        PremergeCommand::Health(flags) => steering::health(flags),
        PremergeCommand::Timeline(flags) => steering::timeline(flags),
        PremergeCommand::Quarantine(flags) => steering::quarantine(flags),
        PremergeCommand::Unquarantine(flags) => steering::unquarantine(flags),
        PremergeCommand::Forget(flags) => steering::forget(flags),
        PremergeCommand::Backup(flags) => steering::backup(flags),
    }
}
