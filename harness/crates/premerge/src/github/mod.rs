//! The few calls of GitHub's API that a comment needs.

mod connection;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::connection::{ATTEMPTS, Connection, Effect, is_in_doubt};
use crate::http::{self, Answer, HttpError, Token};

type Result<T> = std::result::Result<T, GitHubError>;

const MAX_PAGES: usize = 200;
/// How the login of an App ends, and no person's can.
const BOT: &str = "[bot]";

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
    #[error("GitHub redirects to another server, which is not sent the token: {0}")]
    ForeignRedirect(String),
    #[error("GitHub redirects without end")]
    TooManyRedirects,
    #[error(
        "GitHub's rate limit lasts {seconds} s more, over the {limit} s that rlit waits, so nothing more is sent"
    )]
    LongWait { seconds: u64, limit: u64 },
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

/// Whose comments a token may take for its own.
pub(crate) enum Author {
    Login(String),
    /// The token is an App's, and GitHub does not say which.
    SomeApp,
}

impl Author {
    pub fn wrote(&self, comment: &Comment) -> bool {
        comment.user.as_ref().is_some_and(|user| match self {
            Self::Login(login) => user.login.eq_ignore_ascii_case(login),
            Self::SomeApp => user.login.ends_with(BOT),
        })
    }
}

/// One repository, and a token for it.
pub struct GitHub {
    connection: Connection,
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
            connection: Connection::new(api, token)?,
            repository: format!("{api}/repos/{repository}"),
        }))
    }

    pub(crate) fn own_author(&self) -> Result<Author> {
        let api = &self.connection.api;
        let answer = self.get(&format!("{api}/user"))?;
        if answer.status != 403 {
            return Ok(Author::Login(self.parse::<User>(&answer)?.login));
        }
        // An App's token, such as a workflow's own, may ask this in GraphQL alone.
        let url = format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(api));
        let query = json!({ "query": "{ viewer { login } }" }).to_string();
        let answer = self.connection.send(Effect::Reads, "POST", &url, Some(&query))?;
        let viewer: Value = self.parse(&answer).unwrap_or_default();
        Ok(match viewer["data"]["viewer"]["login"].as_str() {
            Some(login) => Author::Login(format!("{}{BOT}", login.trim_end_matches(BOT))),
            None => Author::SomeApp,
        })
    }

    pub(crate) fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let url = format!("{}/pulls/{number}", self.repository);
        self.parse(&self.get(&url)?)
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

    /// A request that got no clear answer may have made the comment all the same, even late. So it
    /// is sent again only if the comment is not there, and a second that then appears is deleted.
    pub(crate) fn create_comment(
        &self,
        pull_request: u64,
        author: &Author,
        body: &str,
    ) -> Result<()> {
        let url = format!("{}/issues/{pull_request}/comments", self.repository);
        let json = json!({ "body": body }).to_string();
        let copies = || -> Result<Vec<u64>> {
            let comments = self.comments(pull_request)?.into_iter();
            Ok(comments.filter(|it| author.wrote(it) && it.says(body)).map(|it| it.id).collect())
        };
        let mut attempt = 1;
        loop {
            let outcome = self.connection.send(Effect::Creates, "POST", &url, Some(&json));
            if is_in_doubt(&outcome) {
                self.connection.back_off(attempt);
            } else {
                self.parse::<Comment>(&outcome?)?;
                let ids = if attempt > 1 { copies()? } else { Vec::new() };
                return self.delete_all_but_first(&ids);
            }
            match copies()? {
                ids if !ids.is_empty() => return self.delete_all_but_first(&ids),
                _ if attempt == ATTEMPTS => return self.parse::<Comment>(&outcome?).map(drop),
                _ => attempt += 1,
            }
        }
    }

    pub(crate) fn update_comment(&self, comment: u64, body: &str) -> Result<()> {
        let (url, json) = (self.comment_url(comment), json!({ "body": body }).to_string());
        let answer = self.connection.send(Effect::Changes, "PATCH", &url, Some(&json))?;
        self.parse::<Comment>(&answer).map(drop)
    }

    fn delete_all_but_first(&self, comments: &[u64]) -> Result<()> {
        for &comment in comments.iter().skip(1) {
            let url = self.comment_url(comment);
            let answer = self.connection.send(Effect::Changes, "DELETE", &url, None)?;
            if !matches!(answer.status, 204 | 404) {
                return Err(self.connection.client.refusal(&answer).into());
            }
        }
        Ok(())
    }

    fn comment_url(&self, comment: u64) -> String {
        format!("{}/issues/comments/{comment}", self.repository)
    }

    fn list<T: DeserializeOwned>(&self, mut url: String) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for _ in 0..MAX_PAGES {
            let answer = self.get(&url)?;
            all.extend(self.parse::<Vec<T>>(&answer)?);
            let mut links = answer.header("link").unwrap_or_default().split(',');
            let next = links.find(|link| link.contains("rel=\"next\""));
            let Some(next) = next.and_then(|link| link.split(['<', '>']).nth(1)) else {
                return Ok(all);
            };
            let foreign = || GitHubError::ForeignPage(self.connection.client.redacted(next));
            url = self.connection.own_url(next).ok_or_else(foreign)?;
        }
        Err(GitHubError::TooManyPages)
    }

    fn get(&self, url: &str) -> Result<Answer> {
        self.connection.send(Effect::Reads, "GET", url, None)
    }

    fn parse<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T> {
        Ok(self.connection.client.parse(answer)?)
    }
}

impl Comment {
    /// GitHub drops the space at a body's end.
    pub fn says(&self, body: &str) -> bool {
        self.body.as_ref().is_some_and(|own| own.trim_end() == body.trim_end())
    }
}
