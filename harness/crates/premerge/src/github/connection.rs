//! Sends requests as GitHub asks: within its rate limits, and after a repository that has moved.

use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

use results::formats::native::seconds_since_1970;

use super::{GitHubError, Result};
use crate::http::{Answer, Client, HttpError, Token};

pub const ATTEMPTS: u32 = 4;
/// In seconds. A longer wait would only use up the job's time.
const MAX_WAIT: u64 = 120;
/// For a rate limit that does not say when it ends.
const USUAL_WAIT: u64 = 60;
const MAX_REDIRECTS: usize = 5;
/// This also keeps under 80 writes a minute.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
const HEADERS: [(&str, &str); 2] =
    [("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];

/// What a request does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Twice is the same as once.
    Changes,
    /// It is not sent again if it may have taken effect.
    Creates,
}

#[derive(Clone, Copy)]
struct Request<'a> {
    effect: Effect,
    method: &'a str,
    url: &'a str,
    json: Option<&'a str>,
}

pub struct Connection {
    pub client: Client,
    pub api: String,
    /// Nothing is sent before this, and no write before the next.
    next_request: Cell<Instant>,
    next_write: Cell<Instant>,
    /// The seconds of a wait that was too long. Nothing more is sent.
    refused_wait: Cell<Option<u64>>,
}

impl Connection {
    pub fn new(api: &str, token: Token) -> Result<Self> {
        Ok(Self {
            client: Client::new(api, Some(token))?.with_headers(&HEADERS),
            api: api.to_owned(),
            next_request: Instant::now().into(),
            next_write: Instant::now().into(),
            refused_wait: None.into(),
        })
    }

    /// The server's own address, without the API's path.
    fn origin(&self) -> &str {
        self.api.match_indices('/').nth(2).map_or(&self.api, |(at, _)| &self.api[..at])
    }

    /// The whole form of a URL that GitHub gave. None unless the token may go there.
    pub fn own_url(&self, url: &str) -> Option<String> {
        let url = if url.starts_with('/') { [self.origin(), url].concat() } else { url.to_owned() };
        url.strip_prefix(&self.api)?.starts_with('/').then_some(url)
    }

    /// Tries again after a rate limit, and unless the request creates, after a server's error or a
    /// dropped connection.
    pub fn send(
        &self,
        effect: Effect,
        method: &str,
        url: &str,
        json: Option<&str>,
    ) -> Result<Answer> {
        let mut attempt = 1;
        loop {
            let outcome = self.follow(Request { effect, method, url, json });
            let is_limited = outcome.as_ref().is_ok_and(is_rate_limit);
            let may_repeat = is_limited || effect != Effect::Creates && is_in_doubt(&outcome);
            if !may_repeat {
                return outcome;
            } else if attempt == ATTEMPTS {
                return Err(self.client.refusal(&outcome?).into());
            }
            self.back_off(attempt);
            attempt += 1;
        }
    }

    pub fn back_off(&self, attempt: u32) {
        self.hold(u64::from(attempt));
    }

    fn hold(&self, seconds: u64) {
        if seconds > MAX_WAIT {
            self.refused_wait.set(Some(seconds));
        } else {
            let until = Instant::now() + Duration::from_secs(seconds);
            self.next_request.set(until.max(self.next_request.get()));
        }
    }

    /// A redirect keeps the method and the body, since a write that became a GET would seem done.
    fn follow(&self, request: Request<'_>) -> Result<Answer> {
        let mut url = request.url.to_owned();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send_in_turn(Request { url: &url, ..request })?;
            let is_moved = matches!(answer.status, 301 | 302 | 307 | 308);
            let Some(place) = answer.header("location").filter(|_| is_moved) else {
                return Ok(answer);
            };
            let foreign = || GitHubError::ForeignRedirect(self.client.redacted(place));
            url = self.own_url(place).ok_or_else(foreign)?;
        }
        Err(GitHubError::TooManyRedirects)
    }

    fn send_in_turn(&self, Request { effect, method, url, json }: Request<'_>) -> Result<Answer> {
        if let Some(seconds) = self.refused_wait.get() {
            return Err(GitHubError::LongWait { seconds, limit: MAX_WAIT });
        }
        let mut turn = self.next_request.get();
        if effect != Effect::Reads {
            turn = turn.max(self.next_write.get());
        }
        std::thread::sleep(turn.saturating_duration_since(Instant::now()));
        let answer = self.client.send(method, url, json);
        if effect != Effect::Reads {
            self.next_write.set(Instant::now() + BETWEEN_WRITES);
        }
        let answer = answer?;
        self.hold(wait_after(&answer));
        Ok(answer)
    }
}

/// Whether the request may or may not have taken effect, and may succeed another time.
pub fn is_in_doubt(outcome: &Result<Answer>) -> bool {
    match outcome {
        Ok(answer) => answer.status >= 500,
        Err(error) => matches!(error, GitHubError::Http(HttpError::Transport { .. })),
    }
}

fn is_used_up(answer: &Answer) -> bool {
    answer.header("x-ratelimit-remaining") == Some("0")
}

fn is_rate_limit(answer: &Answer) -> bool {
    let is_about_rate = || {
        answer.header("retry-after").is_some()
            || is_used_up(answer)
            || answer.body.contains("rate limit")
    };
    answer.status == 429 || answer.status == 403 && is_about_rate()
}

/// The seconds for which GitHub wants no request. A success that uses up the limit asks that too.
fn wait_after(answer: &Answer) -> u64 {
    // What is no number of seconds may be any time at all.
    let asked =
        answer.header("retry-after").map(|text| text.trim().parse().unwrap_or(MAX_WAIT + 1));
    let reset = answer.header("x-ratelimit-reset").filter(|_| is_used_up(answer));
    let until_reset = reset.and_then(|time| time.trim().parse::<u64>().ok()).map(|time| {
        time.saturating_sub(seconds_since_1970(SystemTime::now()) as u64).saturating_add(1)
    });
    asked.max(until_reset).unwrap_or(if is_rate_limit(answer) { USUAL_WAIT } else { 0 })
}
