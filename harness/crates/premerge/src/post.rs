//! Keeps a pull request's comments up to date, and never takes one back to an older run.

use std::fmt;
use std::str::FromStr;

use results::formats::native::is_commit_id;
use serde_json::Value;
use system::os::variable;
use system::text;

use crate::comment::Draft;
use crate::github::{Author, Comment, GitHub, GitHubError};
use crate::platform::Platform;

/// A stranger's artifact can name any number of platforms.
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
    #[error("the results of {platform} are of {tested}, which is neither {head} nor a merge of it")]
    OtherCommit { platform: String, tested: String, head: String },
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

/// A pull request, and the comments on it that the token has written.
struct Thread {
    number: u64,
    author: Author,
    comments: Vec<Comment>,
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

    /// Refuses results that name a commit other than the head, or a merge of the head.
    pub fn check(&self, platforms: &[Platform]) -> Result<(), PostError> {
        let Some(head) = self.head.as_ref().filter(|head| is_commit_id(head)) else {
            return Ok(());
        };
        for Platform { name, commit, parents, .. } in platforms {
            let is_merge = parents.len() > 1 && parents.contains(head);
            if let Some(tested) = commit.clone().filter(|tested| tested != head && !is_merge) {
                return Err(PostError::OtherCommit {
                    platform: name.clone(),
                    tested,
                    head: head.clone(),
                });
            }
        }
        Ok(())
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
        let author = match &self.author {
            Some(login) => Author::Login(login.clone()),
            None => self.github.own_author()?,
        };
        let mut comments = self.github.comments(number)?;
        // Another tool, such as LLVM's advisor, may write the same marker.
        let is_known = matches!(author, Author::Login(_));
        comments.retain(|comment| author.wrote(comment) && (is_known || stamp(comment).is_some()));
        let thread = Thread { number, author, comments };
        let run = origin.run.map(|run| format!(" run={run}")).unwrap_or_default();
        // One platform's failure to post must not cost the others their comment.
        let mut outcome = Ok(());
        for draft in drafts {
            let body = draft.body.replacen('\n', &format!("\n{STAMP}commit={head}{run}-->\n"), 1);
            match self.put(&thread, &body, draft.is_needed(), origin.run) {
                Ok(done) => say(&format!("{}: {done}", draft.name)),
                Err(error) => {
                    say(&format!("{}: not posted", draft.name));
                    outcome = outcome.and(Err(error.into()));
                }
            }
        }
        outcome
    }

    /// Creates or updates the comment with `body`'s marker, and says which.
    fn put(
        &self,
        thread: &Thread,
        body: &str,
        is_needed: bool,
        run: Option<RunId>,
    ) -> Result<&'static str, GitHubError> {
        // There are two if two jobs made the first at once.
        let has_marker = |comment: &&Comment| line(comment, 0) == body.lines().next();
        let own: Vec<&Comment> = thread.comments.iter().filter(has_marker).collect();
        Ok(if own.is_empty() && !is_needed {
            "no comment is needed"
        } else if own.is_empty() && self.dry_run {
            "would create a comment"
        } else if own.is_empty() {
            self.github.create_comment(thread.number, &thread.author, body)?;
            "created a comment"
        } else if run.is_some() && own.iter().any(|old| run_of(old) > run) {
            "a newer run has written the comment"
        } else if own.iter().all(|old| old.says(body)) {
            "the comment is up to date"
        } else if self.dry_run {
            "would update the comment"
        } else {
            own.iter().try_for_each(|old| self.github.update_comment(old.id, body))?;
            "updated the comment"
        })
    }
}

fn line(comment: &Comment, index: usize) -> Option<&str> {
    comment.body.as_ref()?.lines().nth(index)
}

fn stamp(comment: &Comment) -> Option<&str> {
    line(comment, 1)?.strip_prefix(STAMP)?.strip_suffix("-->")
}

fn run_of(comment: &Comment) -> Option<RunId> {
    stamp(comment)?.split(' ').find_map(|field| field.strip_prefix("run="))?.parse().ok()
}
