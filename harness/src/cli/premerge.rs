//! `rlit premerge comment | post | record | serve`

use std::net::SocketAddr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{ArgMatches, Args, CommandFactory, Parser, ValueEnum};

use super::TESTS_FAILED;
use super::results_input::{self, FileFlags, InputFlags};
use crate::diagnostics::say;
use crate::premerge::comment::{self, COMBINED_NAME, COMMENT_LIMIT, Style};
use crate::premerge::git::Repository;
use crate::premerge::github::GitHub;
use crate::premerge::history::{History, MAX_ANCESTORS, TOKEN_VARIABLE};
use crate::premerge::input::Expectations;
use crate::premerge::model::Platform;
use crate::premerge::post::{self, Draft, MAX_COMMENTS, Origin, Poster};
use crate::premerge::{actions, advice, server};
use crate::{report, text};

const DEFAULT_KEEP: u32 = 1000;

/// Tells a pull request's author, per platform, which failures are theirs.
#[derive(Debug, Parser)]
#[command(name = "rlit premerge", bin_name = "rlit premerge", max_term_width = 110)]
enum Command {
    /// Print the Markdown of the comment; in GitHub Actions, also write the summary and annotations
    Comment(CommentFlags),
    /// Keep the comments of a pull request up to date. The token is in GITHUB_TOKEN
    Post(PostFlags),
    /// Add a run of main to the history
    Record(RecordFlags),
    /// Serve a history over HTTP. Writes need the token in RLIT_HISTORY_TOKEN
    Serve(ServeFlags),
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum FailOn {
    /// Any failure, or incomplete results
    Any,
    /// A failure that the history does not explain, or incomplete results
    New,
    /// Nothing
    Never,
}

#[derive(Debug, Args)]
struct CommentFlags {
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
    input: InputFlags,
}

#[derive(Debug, Args)]
struct PostFlags {
    /// Print the comments, and write nothing to GitHub
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    comment: CommentFlags,
    #[command(flatten)]
    place: PlaceFlags,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Where to post (in GitHub Actions, the default is what the event says)")]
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
    #[arg(long, value_name = "URL", env = "GITHUB_API_URL", default_value = "https://api.github.com")]
    api_url: String,
}

#[derive(Debug, Args)]
struct RecordFlags {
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
struct ServeFlags {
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

pub fn command() -> clap::Command {
    Command::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    match results_input::parse(args)? {
        (Command::Comment(flags), matches) => print_comments(&flags, &matches),
        (Command::Post(flags), matches) => post_comments(flags, &matches),
        (Command::Record(flags), matches) => record(&flags, &matches),
        (Command::Serve(flags), _) => serve(&flags),
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(text::from_os).filter(|value| !value.is_empty())
}

/// The text may be a stranger's, and must not start a line or hold a workflow command.
fn say_safely(kind: &str, message: &str) {
    say(format_args!("rlit: {kind}{}", message.replace(char::is_control, " ").replace("##[", "##\\[")));
}

pub fn warn_of_problems(platforms: &[Platform]) {
    for platform in platforms {
        platform
            .problems
            .iter()
            .for_each(|problem| say_safely("warning: ", &format!("{}: {problem}", platform.name)));
    }
}

impl CommentFlags {
    fn drafts(&self, platforms: &[Platform], limit: usize) -> Vec<Draft> {
        let in_actions =
            || Some(format!("{}/{}/issues", variable("GITHUB_SERVER_URL")?, variable("GITHUB_REPOSITORY")?));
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

    fn exit_code(&self, platforms: &[Platform], default: FailOn) -> u8 {
        let is_fine = match self.fail_on.unwrap_or(default) {
            FailOn::Any => platforms.iter().all(Platform::is_green),
            FailOn::New => platforms.iter().all(Platform::has_nothing_new),
            FailOn::Never => true,
        };
        if is_fine { 0 } else { TESTS_FAILED }
    }
}

fn joined(drafts: &[Draft]) -> String {
    drafts.iter().map(|draft| draft.body.as_str()).collect::<Vec<_>>().join("\n")
}

fn print_comments(flags: &CommentFlags, matches: &ArgMatches) -> Result<u8> {
    let platforms = flags.input.read(matches)?;
    report::print(&joined(&flags.drafts(&platforms, COMMENT_LIMIT)))?;
    if let Some(summary) = variable("GITHUB_STEP_SUMMARY") {
        let count = if flags.combined { 1 } else { platforms.len() };
        let render = |room: usize| joined(&flags.drafts(&platforms, (room / count).saturating_sub(1)));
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

fn post_comments(PostFlags { dry_run, comment, place }: PostFlags, matches: &ArgMatches) -> Result<u8> {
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
                &mut |done| say_safely("", &done),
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

fn record(flags: &RecordFlags, matches: &ArgMatches) -> Result<u8> {
    let is_proposal = variable("GITHUB_EVENT_NAME")
        .is_some_and(|event| event.starts_with("pull_request") || event == "merge_group");
    ensure!(!is_proposal, "the history is main's, and a pull request's run does not belong in it");
    let platforms = flags.files.read(matches, &Expectations::default())?;
    warn_of_problems(&platforms);
    let (repository, history) = (Repository::around(".".as_ref()), History::at(&flags.history));
    let mut empty = None;
    for platform in &platforms {
        let revision = flags.commit.as_deref().or(platform.commit.as_deref()).unwrap_or("HEAD");
        let commit = repository
            .resolve(revision)
            .with_context(|| format!("git knows no commit {revision:?}; give --commit a full id"))?;
        let tested = platform.commit.as_ref().unwrap_or(&commit);
        ensure!(*tested == commit, "the results of {} are of {tested}, not of {commit}", platform.name);
        ensure!(!platform.has_several_commits, "the results of {} are of different commits", platform.name);
        let mut ancestors = repository.first_parents(&commit, MAX_ANCESTORS);
        if ancestors.len() == 1 {
            ancestors.extend(platform.parents.first().cloned());
        }
        let record = advice::to_record(platform, ancestors);
        let (passes, failures) = (record.passed.len() + record.passed_on_retry.len(), record.failures.len());
        if passes + failures == 0 {
            empty = Some(&platform.name);
            continue;
        }
        let done = if history.record(&record, flags.keep)?.stored { "recorded" } else { "already recorded" };
        say_safely(
            "",
            &format!("{}: {done} at {}: {passes} passed, {failures} failed", platform.name, &commit[..10]),
        );
    }
    empty.map_or(Ok(0), |name| Err(anyhow!("{name} has no results to record")))
}

fn serve(flags: &ServeFlags) -> Result<u8> {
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
