//! `rlit premerge comment | post | record | serve`

mod advice;
mod comment;
mod history;
mod post;
mod rerun;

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
}

pub fn command() -> clap::Command {
    PremergeCommand::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    match results_input::parse(args)? {
        (PremergeCommand::Comment(flags), matches) => comment::run(&flags, &matches),
        (PremergeCommand::Post(flags), matches) => post::run(flags, &matches),
        (PremergeCommand::Rerun(flags), _) => rerun::run(&flags),
        (PremergeCommand::Record(flags), matches) => history::record(&flags, &matches),
        (PremergeCommand::Serve(flags), _) => history::serve(&flags),
    }
}
