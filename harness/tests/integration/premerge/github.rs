//! A stand-in for GitHub Enterprise on loopback, with the limits, paging and errors that GitHub documents.

use std::collections::VecDeque;
use std::io::Read;
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use oxhttp::model::{Body, Request, Response};
use serde_json::{Value, json};

pub const TOKEN: &str = "ghs_stand-in-secret";
pub const BOT: &str = "github-actions[bot]";

#[derive(Default)]
pub struct State {
    /// Of pull request 7, from `someone:topic`.
    pub head: String,
    /// Each with its author. Its id is its position.
    pub comments: Vec<(String, String)>,
    pub writes: Vec<Instant>,
    /// The statuses of the next writes. 403 and 429 come with `retry-after`.
    pub refusals: VecDeque<u16>,
    pub came_back_early: bool,
    /// Replaces the server in `Link` headers.
    pub link_base: Option<String>,
    wait_until: Option<Instant>,
}

pub struct GitHub {
    pub api: String,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub fn start(head: &str) -> Self {
        let state = Arc::new(Mutex::new(State { head: head.to_owned(), ..State::default() }));
        // Another test may take the port between the two steps.
        loop {
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let api = format!("http://{address}/api/v3");
            let (own_api, own_state) = (api.clone(), Arc::clone(&state));
            let server = oxhttp::Server::new(move |request| {
                own_state.lock().unwrap().answer(&own_api, request)
            });
            if server.bind(address).spawn().is_ok() {
                return Self { api, state };
            }
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn own_comments(&self) -> Vec<String> {
        self.state()
            .comments
            .iter()
            .filter(|(author, _)| author == BOT)
            .map(|(_, body)| body.clone())
            .collect()
    }

    /// Gives the command what a workflow's step has.
    pub fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("GITHUB_API_URL", &self.api)
            .env("GITHUB_REPOSITORY", "o/r")
            .env("GITHUB_TOKEN", TOKEN)
    }
}

fn reply(status: u16, header: Option<(&str, String)>, body: Value) -> Response<Body> {
    let response = header
        .into_iter()
        .fold(Response::builder(), |response, (name, value)| response.header(name, value));
    response.status(status).body(Body::from(body.to_string())).unwrap()
}

fn error(status: u16, message: &str) -> Response<Body> {
    reply(status, None, json!({ "message": message }))
}

impl State {
    fn answer(&mut self, api: &str, request: &mut Request<Body>) -> Response<Body> {
        let mut body = String::new();
        request.body_mut().read_to_string(&mut body).unwrap();
        let authorization =
            request.headers().get("authorization").map_or("", |value| value.to_str().unwrap());
        if authorization != format!("Bearer {TOKEN}") {
            // Worse than GitHub, as a proxy might be.
            return error(401, &format!("Bad credentials: {authorization}"));
        } else if !request.headers().contains_key("user-agent") {
            return error(403, "Request forbidden by administrative rules");
        }
        self.came_back_early |= self.wait_until.is_some_and(|until| Instant::now() < until);
        let query = request.uri().query().unwrap_or_default();
        let parameter = |name: &str| {
            query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        };
        let pull_request = json!({ "number": 7, "head": { "sha": self.head } });
        let path = request.uri().path().strip_prefix("/api/v3").unwrap_or_default();
        match (request.method().as_str(), path) {
            ("GET", "/user") => error(403, "Resource not accessible by integration"),
            ("GET", "/repos/o/r/pulls/7") => reply(200, None, pull_request),
            ("GET", "/repos/o/r/pulls") if parameter("head") == Some("someone%3Atopic") => {
                reply(200, None, json!([pull_request]))
            }
            ("GET", "/repos/o/r/pulls") => reply(200, None, json!([])),
            ("GET", "/repos/o/r/issues/7/comments") => {
                let number = |name, default| {
                    parameter(name).map_or(default, |value| value.parse::<usize>().unwrap())
                };
                let (page, size) = (number("page", 1), number("per_page", 30).min(100));
                let base = self.link_base.as_deref().unwrap_or(api);
                let link = |page, rel| {
                    format!("<{base}{path}?per_page={size}&page={page}>; rel=\"{rel}\"")
                };
                let links = (page * size < self.comments.len())
                    .then(|| ("link", link(1, "first") + ", " + &link(page + 1, "next")));
                let ids = (0..self.comments.len()).skip((page - 1) * size).take(size);
                reply(200, links, ids.map(|id| self.comment(id)).collect())
            }
            ("POST", "/repos/o/r/issues/7/comments") => self.write(None, &body),
            ("PATCH", _) => {
                match path
                    .strip_prefix("/repos/o/r/issues/comments/")
                    .and_then(|id| id.parse().ok())
                {
                    Some(id) if id < self.comments.len() => self.write(Some(id), &body),
                    _ => error(404, "Not Found"),
                }
            }
            _ => error(404, "Not Found"),
        }
    }

    fn comment(&self, id: usize) -> Value {
        json!({ "id": id, "user": { "login": self.comments[id].0 }, "body": self.comments[id].1 })
    }

    /// As on GitHub, a token that can write can edit anyone's comment.
    fn write(&mut self, id: Option<usize>, json: &str) -> Response<Body> {
        let within =
            |seconds| self.writes.iter().filter(|at| at.elapsed().as_secs() < seconds).count();
        let is_too_fast = within(60) >= 80 || within(3600) >= 500;
        match self.refusals.pop_front().or(is_too_fast.then_some(429)) {
            Some(status @ (403 | 429)) => {
                self.wait_until = Some(Instant::now() + Duration::from_secs(1));
                let message = json!({ "message": "You have exceeded a secondary rate limit" });
                return reply(status, Some(("retry-after", "1".to_owned())), message);
            }
            Some(status) => return error(status, "Server Error"),
            None => {}
        }
        let body =
            serde_json::from_str::<Value>(json).unwrap()["body"].as_str().unwrap().to_owned();
        if body.chars().count() > 65_536 {
            return error(422, "Body is too long (maximum is 65536 characters)");
        }
        self.writes.push(Instant::now());
        match id {
            Some(id) => self.comments[id].1 = body,
            None => self.comments.push((BOT.to_owned(), body)),
        }
        reply(
            if id.is_some() { 200 } else { 201 },
            None,
            self.comment(id.unwrap_or(self.comments.len() - 1)),
        )
    }
}
