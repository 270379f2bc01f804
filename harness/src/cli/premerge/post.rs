//! `rlit premerge post`

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args};
use premerge::comment::COMMENT_LIMIT;
use premerge::git::Repository;
use premerge::github::GitHub;
use premerge::post::{self, MAX_COMMENTS, Origin, Poster};
use system::os::variable;
use system::text;

use super::comment::{self, FailOn, joined};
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
    /// The pull request's commit that was tested; nothing is posted if it has a later one
    #[arg(long, value_name = "COMMIT")]
    head: Option<String>,
    /// A number that grows from run to run; a comment from a higher one is left alone
    #[arg(long, value_name = "ID[.ATTEMPT]", value_parser = post::parse_run)]
    run: Option<(u64, u64)>,
    /// The login that the token writes as, if it is a GitHub App's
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
    let drafts = comment.drafts(&platforms, COMMENT_LIMIT);
    if dry_run {
        report::print(&joined(&drafts))?;
    }
    match place.repo.as_ref().map(|repo| GitHub::connect(&place.api_url, repo)).transpose()? {
        Some(Some(github)) => {
            let origin = origin(&place)?;
            Poster { github: &github, author: place.author, dry_run }.post(
                &drafts,
                &origin,
                &mut |done| say_safely(&done),
            )?;
        }
        _ if dry_run => {}
        Some(None) => bail!("GITHUB_TOKEN is not set"),
        None => bail!("give --repo, the repository's OWNER/NAME"),
    }
    Ok(comment.exit_code(&platforms, FailOn::Never))
}

fn origin(flags: &PlaceFlags) -> Result<Origin> {
    let event = variable("GITHUB_EVENT_PATH").map(|path| {
        let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(text::to_path(&path))?)?);
        read().with_context(|| format!("cannot read the workflow's event in {path}"))
    });
    let number = |name| variable(name)?.parse().ok();
    let own_run = number("GITHUB_RUN_ID").map(|id| (id, number("GITHUB_RUN_ATTEMPT").unwrap_or(1)));
    let known = Origin::of_event(&event.transpose()?.unwrap_or_default(), own_run);
    let head = flags
        .head
        .as_ref()
        .map(|head| Repository::around(".".as_ref()).resolve(head).unwrap_or_else(|| head.clone()));
    Ok(Origin {
        pull_request: flags.pr.or(known.pull_request),
        head: head.or(known.head),
        run: flags.run.or(known.run),
        ..known
    })
}
