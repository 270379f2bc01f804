//! The few calls of GitHub's REST API that a comment needs.

use std::time::{Duration, SystemTime};

use results::formats::native::seconds_since_1970;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::http::{self, Answer, Client, HttpError, Token};

type Result<T> = std::result::Result<T, GitHubError>;

const ATTEMPTS: u32 = 4;
/// A longer wait would only use up the job's time.
const MAX_WAIT: u64 = 120;
const MAX_PAGES: usize = 200;
/// Who writes with a workflow's own token.
const ACTIONS_BOT: &str = "github-actions[bot]";

/// Why a call was not made, or did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum GitHubError {
    #[error("{0}: the token is sent over https only")]
    NotHttps(String),
    #[error("{0:?} is not of the form OWNER/REPOSITORY")]
    BadRepository(String),
    #[error("the next page is not on GitHub's server: {0}")]
    ForeignPage(String),
    #[error("GitHub's list has more than {MAX_PAGES} pages")]
    TooManyPages,
    #[error(transparent)]
    Http(#[from] HttpError),
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    pub body: Option<String>,
    pub user: Option<User>,
}

#[derive(Deserialize)]
pub(crate) struct User {
    pub login: String,
}

#[derive(Deserialize)]
pub(crate) struct PullRequest {
    pub number: u64,
    pub head: Head,
}

#[derive(Deserialize)]
pub(crate) struct Head {
    pub sha: String,
}

/// One repository, and a token for it.
pub struct GitHub {
    client: Client,
    api: String,
    repository: String,
}

impl GitHub {
    /// None if there is no token.
    pub fn connect(api: &str, repository: &str) -> Result<Option<Self>> {
        let api = api.trim_end_matches('/');
        if !api.starts_with("https://") && !http::is_loopback(api) {
            return Err(GitHubError::NotHttps(http::without_password(api)));
        }
        let is_name = |name: &str| {
            !name.trim_matches('.').is_empty()
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
        {
            return Err(GitHubError::BadRepository(repository.to_owned()));
        }
        let Some(token) = Token::from_environment(&["GITHUB_TOKEN", "GH_TOKEN"]) else {
            return Ok(None);
        };
        Ok(Some(Self {
            client: Client::new(api, Some(token))?,
            api: api.to_owned(),
            repository: format!("{api}/repos/{repository}"),
        }))
    }

    pub(crate) fn own_login(&self) -> Result<String> {
        let url = format!("{}/user", self.api);
        match self.send("GET", &url, None)? {
            // An installation's token may not ask.
            answer if answer.status == 403 => Ok(ACTIONS_BOT.to_owned()),
            answer => Ok(self.client.parse::<User>(&answer)?.login),
        }
    }

    pub(crate) fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let url = format!("{}/pulls/{number}", self.repository);
        Ok(self.client.parse(&self.send("GET", &url, None)?)?)
    }

    /// The open ones from `owner:branch`.
    pub(crate) fn pull_requests_from(&self, head: &str) -> Result<Vec<PullRequest>> {
        let encode = |byte: u8| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        let head: String = head.bytes().map(encode).collect();
        self.list(format!("{}/pulls?state=open&head={head}&per_page=100", self.repository))
    }

    pub(crate) fn comments(&self, pull_request: u64) -> Result<Vec<Comment>> {
        self.list(format!("{}/issues/{pull_request}/comments?per_page=100", self.repository))
    }

    pub(crate) fn create_comment(&self, pull_request: u64, body: &str) -> Result<()> {
        self.write("POST", &format!("{}/issues/{pull_request}/comments", self.repository), body)
    }

    pub(crate) fn update_comment(&self, comment: u64, body: &str) -> Result<()> {
        self.write("PATCH", &format!("{}/issues/comments/{comment}", self.repository), body)
    }

    fn write(&self, method: &str, url: &str, body: &str) -> Result<()> {
        let answer =
            self.send(method, url, Some(&serde_json::json!({ "body": body }).to_string()))?;
        Ok(self.client.parse::<Comment>(&answer).map(drop)?)
    }

    fn list<T: DeserializeOwned>(&self, mut url: String) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for _ in 0..MAX_PAGES {
            let answer = self.send("GET", &url, None)?;
            all.extend(self.client.parse::<Vec<T>>(&answer)?);
            let next = answer
                .header("link")
                .unwrap_or_default()
                .split(',')
                .find(|link| link.contains("rel=\"next\""));
            match next.and_then(|link| link.split(['<', '>']).nth(1)) {
                None => return Ok(all),
                Some(next)
                    if next.strip_prefix(&self.api).is_some_and(|path| path.starts_with('/')) =>
                {
                    url = next.to_owned()
                }
                Some(next) => return Err(GitHubError::ForeignPage(self.client.redacted(next))),
            }
        }
        Err(GitHubError::TooManyPages)
    }

    fn send(&self, method: &str, url: &str, json: Option<&str>) -> Result<Answer> {
        let mut attempt = 1;
        loop {
            let answer = self.client.send(method, url, json)?;
            let seconds = match answer.status {
                403 | 429 => rate_limit_wait(&answer),
                // A POST may have taken effect, and a second would make a second comment.
                500..=599 if method != "POST" => Some(u64::from(attempt)),
                _ => None,
            };
            match seconds {
                None => return Ok(answer),
                Some(seconds) if seconds <= MAX_WAIT && attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_secs(seconds))
                }
                Some(_) => return Err(self.client.refusal(&answer).into()),
            }
            attempt += 1;
        }
    }
}

/// None if the refusal is not about the rate.
fn rate_limit_wait(answer: &Answer) -> Option<u64> {
    let number = |name| answer.header(name)?.trim().parse::<u64>().ok();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let until_reset = reset.map(|reset| {
        reset.saturating_sub(seconds_since_1970(SystemTime::now()) as u64).saturating_add(1)
    });
    let is_limited = answer.status == 429 || answer.body.contains("rate limit");
    number("retry-after").or(until_reset).or(is_limited.then_some(60))
}
