//! Keeps a pull request's comments up to date, and never takes one back to an older run.

use serde_json::Value;

use super::github::{Comment, GitHub};
use super::{Error, Result, git};

/// A stranger's artifact can name any number of platforms. This also keeps under GitHub's 80 writes a minute.
pub const MAX_COMMENTS: usize = 30;
const STAMP: &str = "<!--rlit 1 ";

/// Which run of which commit the results are from.
#[derive(Debug, Default)]
pub struct Origin {
    pub pull_request: Option<u64>,
    /// `owner:branch`, which finds a fork's pull request: the event does not give its number.
    pub branch: Option<String>,
    /// The pull request's own commit, not the merge that was tested.
    pub head: Option<String>,
    /// The run's id and attempt, which only grow.
    pub run: Option<(u64, u64)>,
}

impl Origin {
    /// From the event that started the workflow. GitHub writes it, so it can be trusted.
    pub fn of_event(event: &Value, own_run: Option<(u64, u64)>) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (run, pull_request) = (&event["workflow_run"], &event["pull_request"]);
        if run.is_null() {
            return Self {
                pull_request: pull_request["number"].as_u64(),
                branch: None,
                head: text(&pull_request["head"]["sha"]),
                run: own_run,
            };
        }
        let owner = text(&run["head_repository"]["owner"]["login"]);
        Self {
            pull_request: None,
            branch: owner
                .zip(text(&run["head_branch"]))
                .map(|(owner, branch)| format!("{owner}:{branch}")),
            head: text(&run["head_sha"]),
            run: run["id"].as_u64().map(|id| (id, run["run_attempt"].as_u64().unwrap_or(1))),
        }
    }
}

/// `ID` or `ID.ATTEMPT`.
pub fn parse_run(text: &str) -> std::result::Result<(u64, u64), String> {
    let (id, attempt) = text.split_once('.').unwrap_or((text, "1"));
    id.parse()
        .ok()
        .zip(attempt.parse().ok())
        .ok_or_else(|| "a run is a number, or ID.ATTEMPT".to_owned())
}

pub struct Draft {
    pub name: String,
    /// Its first line is its marker.
    pub body: String,
    pub is_green: bool,
}

pub struct Poster<'a> {
    pub github: &'a GitHub,
    pub author: Option<String>,
    pub dry_run: bool,
}

impl Poster<'_> {
    /// Tells `say` what it does.
    pub fn post(
        &self,
        drafts: &[Draft],
        origin: &Origin,
        say: &mut dyn FnMut(String),
    ) -> Result<()> {
        let Some(head) = origin.head.as_ref().filter(|head| git::is_commit_id(head)) else {
            return Err(Error(
                "give --head, the full id of the pull request's commit that was tested".to_owned(),
            ));
        };
        let candidates = match (origin.pull_request, &origin.branch) {
            (Some(number), _) => vec![self.github.pull_request(number)?],
            (None, Some(branch)) => self.github.pull_requests_from(branch)?,
            (None, None) => {
                return Err(Error("give --pr, the number of the pull request".to_owned()));
            }
        };
        let current: Vec<u64> = candidates
            .iter()
            .filter(|found| found.head.sha == *head)
            .map(|found| found.number)
            .collect();
        let number = match current[..] {
            [] => {
                say(format!("nothing is posted: {head} is not the pull request's latest commit"));
                return Ok(());
            }
            [number] => number,
            _ => {
                return Err(Error(format!(
                    "{head} is the head of several pull requests; give --pr"
                )));
            }
        };
        let author = self.author.clone().map_or_else(|| self.github.own_login(), Ok)?;
        let mut comments = self.github.comments(number)?;
        comments.retain(|comment| {
            comment.user.as_ref().is_some_and(|user| user.login.eq_ignore_ascii_case(&author))
        });
        let run =
            origin.run.map_or_else(String::new, |(id, attempt)| format!(" run={id}.{attempt}"));
        // One platform's failure to post must not cost the others their comment.
        let outcomes = drafts.iter().map(|draft| {
            let body = draft.body.replacen('\n', &format!("\n{STAMP}commit={head}{run}-->\n"), 1);
            let done = self.put(number, &comments, &body, draft.is_green, origin.run)?;
            say(format!("{}: {done}", draft.name));
            Ok(())
        });
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    fn put(
        &self,
        number: u64,
        comments: &[Comment],
        body: &str,
        is_green: bool,
        run: Option<(u64, u64)>,
    ) -> Result<&'static str> {
        let bodies =
            comments.iter().filter_map(|comment| Some((comment.id, comment.body.as_deref()?)));
        // There are two if two jobs made the first at once.
        let own: Vec<(u64, &str)> =
            bodies.filter(|(_, old)| old.lines().next() == body.lines().next()).collect();
        if own.is_empty() {
            return match (is_green, self.dry_run) {
                (true, _) => Ok("no comment is needed"),
                (false, true) => Ok("would create a comment"),
                (false, false) => {
                    self.github.create_comment(number, body).map(|()| "created a comment")
                }
            };
        } else if run.is_some() && own.iter().any(|(_, old)| run_of(old) > run) {
            return Ok("a newer run has written the comment");
        } else if own.iter().all(|(_, old)| old.trim_end() == body.trim_end()) {
            return Ok("the comment is up to date");
        } else if self.dry_run {
            return Ok("would update the comment");
        }
        own.iter()
            .try_for_each(|(id, _)| self.github.update_comment(*id, body))
            .map(|()| "updated the comment")
    }
}

fn run_of(body: &str) -> Option<(u64, u64)> {
    let stamp = body.lines().nth(1)?.strip_prefix(STAMP)?.strip_suffix("-->")?;
    parse_run(stamp.split(' ').find_map(|field| field.strip_prefix("run="))?).ok()
}
