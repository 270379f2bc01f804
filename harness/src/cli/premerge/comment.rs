//! `rlit premerge comment`

use anyhow::{Result, anyhow};
use clap::{ArgMatches, Args, ValueEnum};
use premerge::actions;
use premerge::comment::{self, COMBINED_NAME, COMMENT_LIMIT, Style};
use premerge::model::Platform;
use premerge::post::Draft;
use suite::diagnostics::say;
use system::os::variable;
use system::text;

use crate::cli::TESTS_FAILED;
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
    #[command(flatten)]
    pub input: InputFlags,
}

impl Flags {
    pub fn drafts(&self, platforms: &[Platform], limit: usize) -> Vec<Draft> {
        let in_actions = || {
            Some(format!(
                "{}/{}/issues",
                variable("GITHUB_SERVER_URL")?,
                variable("GITHUB_REPOSITORY")?
            ))
        };
        let style = Style { limit, issues_url: self.issues_url.clone().or_else(in_actions) };
        if self.combined {
            let is_green = platforms.iter().all(Platform::is_green);
            return vec![Draft {
                name: COMBINED_NAME.to_owned(),
                body: comment::combined(platforms, &style),
                is_green,
            }];
        }
        let draft = |platform: &Platform| Draft {
            name: platform.name.clone(),
            body: comment::single(platform, &style),
            is_green: platform.is_green(),
        };
        platforms.iter().map(draft).collect()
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

pub fn joined(drafts: &[Draft]) -> String {
    drafts.iter().map(|draft| draft.body.as_str()).collect::<Vec<_>>().join("\n")
}

pub fn run(flags: &Flags, matches: &ArgMatches) -> Result<u8> {
    let platforms = flags.input.read(matches)?;
    report::print(&joined(&flags.drafts(&platforms, COMMENT_LIMIT)))?;
    if let Some(summary) = variable("GITHUB_STEP_SUMMARY") {
        let count = if flags.combined { 1 } else { platforms.len() };
        let render =
            |room: usize| joined(&flags.drafts(&platforms, (room / count).saturating_sub(1)));
        actions::add_to_summary(&text::to_path(&summary), render)
            .map_err(|error| anyhow!("cannot write {summary}: {}", text::cause(&error)))?;
    }
    if variable("GITHUB_ACTIONS").is_some() {
        // The runner reads both streams, and standard output stays the comment alone.
        actions::annotations(&platforms, &variable("GITHUB_WORKSPACE").unwrap_or_default())
            .into_iter()
            .for_each(say);
    }
    Ok(flags.exit_code(&platforms, FailOn::Any))
}
