//! Keeps a pull request's comments up to date, and never takes one back to an older run.

use std::fmt;
use std::str::FromStr;

use results::formats::native::is_commit_id;
use serde_json::Value;
use system::os::variable;
use system::text;

use crate::comment::Draft;
use crate::github::{Comment, GitHub, GitHubError};

/// A stranger's artifact can name any number of platforms. This also keeps under GitHub's 80 writes
/// a minute.
pub const MAX_COMMENTS: usize = 30;
/// Starts a comment's second line, which names its commit and its run.
const STAMP: &str = "<!--rlit 1 ";

/// Why the comments were not posted.
#[derive(Debug, thiserror::Error)]
pub enum PostError {
    #[error("cannot read the workflow's event in {path}: {cause}")]
    Event { path: String, cause: std::io::Error },
    #[error("a run is a number, or ID.ATTEMPT")]
    BadRun,
    #[error("give --head, the full id of the pull request's commit that was tested")]
    NoHead,
    #[error("give --pr, the number of the pull request")]
    NoPullRequest,
    #[error("{0} is the head of several pull requests; give --pr")]
    SeveralPullRequests(String),
    #[error(transparent)]
    GitHub(#[from] GitHubError),
}

/// One attempt at a run of a workflow. A later one is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId {
    id: u64,
    attempt: u64,
}

/// Which run of which commit the results are from.
#[derive(Debug, Default)]
pub struct Origin {
    pub pull_request: Option<u64>,
    /// `owner:branch`, which finds a fork's pull request: the event does not give its number.
    pub branch: Option<String>,
    /// The pull request's own commit, not the merge that was tested.
    pub head: Option<String>,
    pub run: Option<RunId>,
}

/// Writes comments to GitHub as one user.
pub struct Poster<'a> {
    pub github: &'a GitHub,
    /// The login that the token writes as. GitHub is asked if it is not given.
    pub author: Option<String>,
    pub dry_run: bool,
}

impl FromStr for RunId {
    type Err = PostError;

    /// From `ID` or `ID.ATTEMPT`.
    fn from_str(text: &str) -> Result<Self, PostError> {
        let (id, attempt) = text.split_once('.').unwrap_or((text, "1"));
        let (id, attempt) = id.parse().ok().zip(attempt.parse().ok()).ok_or(PostError::BadRun)?;
        Ok(Self { id, attempt })
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.id, self.attempt)
    }
}

impl Origin {
    /// From the event that started the workflow, which GitHub writes and so can be trusted. Outside
    /// Actions nothing is known.
    pub fn of_workflow() -> Result<Self, PostError> {
        let read = |path: &str| Ok(serde_json::from_slice(&std::fs::read(text::to_path(path))?)?);
        let event: Value = match variable("GITHUB_EVENT_PATH") {
            Some(path) => read(&path).map_err(|cause| PostError::Event { path, cause })?,
            None => Value::Null,
        };
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let number = |name| variable(name)?.parse().ok();
        let run_id = |id: Option<u64>, attempt: Option<u64>| {
            Some(RunId { id: id?, attempt: attempt.unwrap_or(1) })
        };
        let (run, pull_request) = (&event["workflow_run"], &event["pull_request"]);
        if run.is_null() {
            return Ok(Self {
                pull_request: pull_request["number"].as_u64(),
                branch: None,
                head: text(&pull_request["head"]["sha"]),
                run: run_id(number("GITHUB_RUN_ID"), number("GITHUB_RUN_ATTEMPT")),
            });
        }
        let branch = text(&run["head_repository"]["owner"]["login"]).zip(text(&run["head_branch"]));
        Ok(Self {
            pull_request: None,
            branch: branch.map(|(owner, branch)| format!("{owner}:{branch}")),
            head: text(&run["head_sha"]),
            run: run_id(run["id"].as_u64(), run["run_attempt"].as_u64()),
        })
    }
}

impl Poster<'_> {
    /// Tells `say` what it does with each draft.
    pub fn post(
        &self,
        drafts: &[Draft],
        origin: &Origin,
        say: &mut dyn FnMut(&str),
    ) -> Result<(), PostError> {
        let head =
            origin.head.as_ref().filter(|head| is_commit_id(head)).ok_or(PostError::NoHead)?;
        let mut candidates = match (origin.pull_request, &origin.branch) {
            (Some(number), _) => vec![self.github.pull_request(number)?],
            (None, Some(branch)) => self.github.pull_requests_from(branch)?,
            (None, None) => return Err(PostError::NoPullRequest),
        };
        candidates.retain(|found| found.head.sha == *head);
        let number = match &candidates[..] {
            [] => {
                say(&format!("nothing is posted: {head} is not the pull request's latest commit"));
                return Ok(());
            }
            [only] => only.number,
            _ => return Err(PostError::SeveralPullRequests(head.clone())),
        };
        let author = self.author.clone().map_or_else(|| self.github.own_login(), Ok)?;
        let mut comments = self.github.comments(number)?;
        comments.retain(|comment| {
            comment.user.as_ref().is_some_and(|user| user.login.eq_ignore_ascii_case(&author))
        });
        let run = origin.run.map(|run| format!(" run={run}")).unwrap_or_default();
        // One platform's failure to post must not cost the others their comment.
        let mut outcome = Ok(());
        for draft in drafts {
            let body = draft.body.replacen('\n', &format!("\n{STAMP}commit={head}{run}-->\n"), 1);
            match self.put(number, &comments, &body, draft.is_green, origin.run) {
                Ok(done) => say(&format!("{}: {done}", draft.name)),
                Err(error) => outcome = outcome.and(Err(error.into())),
            }
        }
        outcome
    }

    /// Creates or updates the comment with `body`'s marker, and says which.
    fn put(
        &self,
        number: u64,
        comments: &[Comment],
        body: &str,
        is_green: bool,
        run: Option<RunId>,
    ) -> Result<&'static str, GitHubError> {
        let bodies =
            comments.iter().filter_map(|comment| Some((comment.id, comment.body.as_deref()?)));
        // There are two if two jobs made the first at once.
        let own: Vec<(u64, &str)> =
            bodies.filter(|(_, old)| old.lines().next() == body.lines().next()).collect();
        Ok(if own.is_empty() && is_green {
            "no comment is needed"
        } else if own.is_empty() && self.dry_run {
            "would create a comment"
        } else if own.is_empty() {
            self.github.create_comment(number, body)?;
            "created a comment"
        } else if run.is_some() && own.iter().any(|(_, old)| run_of(old) > run) {
            "a newer run has written the comment"
        } else if own.iter().all(|(_, old)| old.trim_end() == body.trim_end()) {
            "the comment is up to date"
        } else if self.dry_run {
            "would update the comment"
        } else {
            own.iter().try_for_each(|(id, _)| self.github.update_comment(*id, body))?;
            "updated the comment"
        })
    }
}

fn run_of(body: &str) -> Option<RunId> {
    let stamp = body.lines().nth(1)?.strip_prefix(STAMP)?.strip_suffix("-->")?;
    stamp.split(' ').find_map(|field| field.strip_prefix("run="))?.parse().ok()
}
