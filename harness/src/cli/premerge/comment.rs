//! `rlit premerge comment`

use anyhow::Result;
use clap::{ArgMatches, Args, ValueEnum};
use premerge::actions;
use premerge::comment::{self, COMMENT_LIMIT, Style};
use premerge::platform::Platform;
use premerge::post::Origin;
use suite::diagnostics::say;
use system::os::variable;

use crate::cli::exit::TESTS_FAILED;
use crate::cli::results_input::InputFlags;
use crate::report;

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FailOn {
    /// Any failure, or incomplete results
    Any,
    /// A failure that the history does not explain, or incomplete results
    New,
    /// Nothing
    Never,
}

#[derive(Debug, Args)]
pub struct Flags {
    /// Write one comment for all platforms, with a table of tests by platform
    #[arg(long)]
    combined: bool,
    /// What makes the exit code 1 [default: any for comment, never for post]
    #[arg(long, value_name = "FAILURES")]
    fail_on: Option<FailOn>,
    /// Where to report unrelated failures [default: in GitHub Actions, the repository's issues]
    #[arg(long, value_name = "URL")]
    issues_url: Option<String>,
    /// The page of the run that tested, for the comment to link to [default: in GitHub Actions, the workflow's run]
    #[arg(long, value_name = "URL")]
    run_url: Option<String>,
    /// List only new failures, and post no comment for old ones alone
    #[arg(long)]
    only_new: bool,
    #[command(flatten)]
    pub input: InputFlags,
}

impl Flags {
    pub fn style(&self) -> Style {
        let issues_url = self.issues_url.clone().or_else(actions::issues_url);
        let run_url = self.run_url.clone().or_else(workflow_run_url);
        Style { is_combined: self.combined, issues_url, run_url, only_new: self.only_new }
    }

    pub fn exit_code(&self, platforms: &[Platform], default: FailOn) -> u8 {
        let is_fine = match self.fail_on.unwrap_or(default) {
            FailOn::Any => platforms.iter().all(Platform::is_green),
            FailOn::New => platforms.iter().all(Platform::has_nothing_new),
            FailOn::Never => true,
        };
        if is_fine { 0 } else { TESTS_FAILED }
    }
}

/// Of the run that tested, which is not the one that comments on a fork's pull request.
fn workflow_run_url() -> Option<String> {
    let (server, repository) = (variable("GITHUB_SERVER_URL")?, variable("GITHUB_REPOSITORY")?);
    let run = Origin::of_workflow().ok()?.run?.to_string().replace('.', "/attempts/");
    Some(format!("{server}/{repository}/actions/runs/{run}"))
}

pub fn run(flags: &Flags, matches: &ArgMatches) -> Result<u8> {
    let (platforms, style) = (flags.input.read(matches)?, flags.style());
    report::print(&comment::joined(&comment::drafts(&platforms, &style, COMMENT_LIMIT)))?;
    actions::add_to_summary(|room| comment::joined_within(&platforms, &style, room))?;
    // The runner reads both streams, and standard output stays the comment alone.
    actions::annotations(&platforms).into_iter().for_each(say);
    Ok(flags.exit_code(&platforms, FailOn::Any))
}
