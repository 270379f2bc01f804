//! `rlit premerge post`

use anyhow::{Result, bail, ensure};
use clap::{ArgMatches, Args};
use premerge::comment::{COMMENT_LIMIT, drafts, joined};
use premerge::git::Repository;
use premerge::github::GitHub;
use premerge::post::{MAX_COMMENTS, Origin, Poster, RunId};

use super::comment::{self, FailOn};
use crate::cli::results_input::say_safely;
use crate::report;

#[derive(Debug, Args)]
#[group(skip)]
pub struct Flags {
    /// Print the comments, and write nothing to GitHub
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    comment: comment::Flags,
    #[command(flatten)]
    place: PlaceFlags,
}

#[derive(Debug, Args)]
#[command(
    next_help_heading = "Where to post (in GitHub Actions, the default is what the event says)"
)]
struct PlaceFlags {
    /// The repository
    #[arg(long, value_name = "OWNER/NAME", env = "GITHUB_REPOSITORY")]
    repo: Option<String>,
    /// The number of the pull request
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// The pull request's commit that was tested; other commits' results are refused, and nothing is posted if it has a later one
    #[arg(long, value_name = "COMMIT")]
    head: Option<String>,
    /// A number that grows from run to run; a comment from a higher one is left alone
    #[arg(long, value_name = "ID[.ATTEMPT]")]
    run: Option<RunId>,
    /// The login that the token writes as [default: ask GitHub]
    #[arg(long, value_name = "LOGIN")]
    author: Option<String>,
    /// For GitHub Enterprise, https://HOST/api/v3
    #[arg(
        long,
        value_name = "URL",
        env = "GITHUB_API_URL",
        default_value = "https://api.github.com"
    )]
    api_url: String,
}

pub fn run(Flags { dry_run, comment, place }: Flags, matches: &ArgMatches) -> Result<u8> {
    let platforms = comment.input.read(matches)?;
    ensure!(
        platforms.len() <= MAX_COMMENTS,
        "the files name {} platforms, over the limit of {MAX_COMMENTS}",
        platforms.len()
    );
    let origin = origin(&place)?;
    origin.check(&platforms)?;
    let drafts = drafts(&platforms, &comment.style(), COMMENT_LIMIT);
    if dry_run {
        report::print(&joined(&drafts))?;
    }
    match place.repo.as_ref().map(|repo| GitHub::connect(&place.api_url, repo)).transpose()? {
        Some(Some(github)) => {
            let poster = Poster { github: &github, author: place.author, dry_run };
            poster.post(&drafts, &origin, &mut say_safely)?;
        }
        _ if dry_run => {}
        Some(None) => bail!("GITHUB_TOKEN is not set"),
        None => bail!("give --repo, the repository's OWNER/NAME"),
    }
    Ok(comment.exit_code(&platforms, FailOn::Never))
}

/// What the flags say, and for the rest what the workflow's event does.
fn origin(flags: &PlaceFlags) -> Result<Origin> {
    let known = Origin::of_workflow()?;
    let resolve = |head: String| Repository::around(".".as_ref()).resolve(&head).unwrap_or(head);
    Ok(Origin {
        pull_request: flags.pr.or(known.pull_request),
        head: flags.head.clone().map(resolve).or(known.head),
        run: flags.run.or(known.run),
        ..known
    })
}
