//! A stand-in for GitHub Enterprise on loopback, with the limits, paging and errors that GitHub documents.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, UNIX_EPOCH};

use oxhttp::model::{Request, Response};
use serde_json::{Value, json};

pub const TOKEN: &str = "ghs_stand-in-secret";
const BOT: &str = "github-actions[bot]";

#[derive(Default)]
pub struct State {
    /// Of pull request 7, from `someone:topic`.
    pub head: String,
    /// Each with its author. Its id is its position, and a deleted one is empty.
    pub comments: Vec<(String, String)>,
    pub writes: Vec<Instant>,
    /// What happens to the next writes, and to the next reads of the comments.
    pub faults: VecDeque<Fault>,
    pub read_faults: VecDeque<Fault>,
    /// A request came during a rate limit.
    pub came_back_early: bool,
    pub requests: usize,
    /// The App whose token it is, if not a workflow's.
    pub app: Option<&'static str>,
    pub lacks_graphql: bool,
    /// The server that the repository's old name redirects to.
    pub moved_to: Option<String>,
    /// Replaces the server in `Link` headers.
    pub link_base: Option<String>,
    wait_until: Option<Instant>,
    /// A comment that appears with the next write.
    delayed: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Fault {
    Status(u16),
    /// A status, and the seconds of its `retry-after`.
    RateLimit(u16, u64),
    /// The write succeeds, and is the last that the hour allows.
    UsesUpLimit,
    /// The connection closes with no answer, and the write is lost, done, or done late.
    DroppedBefore,
    DroppedAfter,
    DroppedAndLate,
}

/// Stands for no answer.
const DROPPED: u16 = 999;

pub struct GitHub {
    pub api: String,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub fn start(head: &str) -> Self {
        let state = Arc::new(Mutex::new(State { head: head.to_owned(), ..State::default() }));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = format!("http://{}/api/v3", listener.local_addr().unwrap());
        let (own_api, own_state) = (api.clone(), Arc::clone(&state));
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let stream = stream.unwrap();
                let response = own_state.lock().unwrap().answer(&own_api, &read_request(&stream));
                write_response(&stream, &response);
            }
        });
        Self { api, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn own_comments(&self) -> Vec<String> {
        self.state()
            .comments
            .iter()
            .filter(|(author, _)| author.ends_with("[bot]"))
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

/// By hand, since a server's library always answers, and this one must be able not to.
fn read_request(stream: &TcpStream) -> Request<String> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let words: Vec<&str> = head[0].split(' ').collect();
    let mut request = Request::builder().method(words[0]).uri(words[1]);
    let mut body = String::new();
    for (name, value) in head[1..].iter().filter_map(|line| line.split_once(": ")) {
        request = request.header(name, value);
        if name.eq_ignore_ascii_case("content-length") {
            reader.by_ref().take(value.parse().unwrap()).read_to_string(&mut body).unwrap();
        }
    }
    request.body(body).unwrap()
}

fn write_response(mut stream: &TcpStream, response: &Response<String>) {
    let (status, body) = (response.status(), response.body());
    if status != DROPPED {
        let mut head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n");
        for (name, value) in response.headers() {
            head += &format!("{name}: {}\r\n", value.to_str().unwrap());
        }
        _ = write!(stream, "{head}content-length: {}\r\n\r\n{body}", body.len());
    }
}

fn reply(status: u16, header: Option<(&str, String)>, body: Value) -> Response<String> {
    let response = header
        .into_iter()
        .fold(Response::builder(), |response, (name, value)| response.header(name, value));
    response.status(status).body(body.to_string()).unwrap()
}

fn error(status: u16, message: &str) -> Response<String> {
    reply(status, None, json!({ "message": message }))
}

impl State {
    fn answer(&mut self, api: &str, request: &Request<String>) -> Response<String> {
        self.requests += 1;
        let body = request.body();
        let authorization =
            request.headers().get("authorization").map_or("", |value| value.to_str().unwrap());
        if authorization != format!("Bearer {TOKEN}") {
            // Worse than GitHub, as a proxy might be.
            return error(401, &format!("Bad credentials: {authorization}"));
        } else if !request.headers().contains_key("user-agent") {
            return error(403, "Request forbidden by administrative rules");
        } else if request.headers().get("x-github-api-version").is_none_or(|it| it != "2022-11-28")
        {
            return error(400, "The API's version is not supported");
        }
        self.came_back_early |= self.wait_until.is_some_and(|until| Instant::now() < until);
        let query = request.uri().query().unwrap_or_default();
        let parameter = |name: &str| {
            query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        };
        let pull_request = json!({ "number": 7, "head": { "sha": self.head } });
        let path = request.uri().path().strip_prefix("/api/v3").unwrap_or(request.uri().path());
        if let (Some(server), Some(rest)) = (&self.moved_to, path.strip_prefix("/repos/o/r/")) {
            let status = if request.method() == "GET" { 301 } else { 307 };
            let place = format!("{server}/repositories/9/{rest}?{query}");
            return reply(
                status,
                Some(("location", place)),
                json!({ "message": "Moved Permanently" }),
            );
        }
        let by_name = path.replace("/repositories/9/", "/repos/o/r/");
        match (request.method().as_str(), by_name.as_str()) {
            ("POST", "/api/graphql") if !self.lacks_graphql && body.contains("viewer") => {
                reply(200, None, json!({ "data": { "viewer": { "login": self.login() } } }))
            }
            ("GET", "/user") => error(403, "Resource not accessible by integration"),
            ("GET", "/repos/o/r/pulls/7") => reply(200, None, pull_request),
            ("GET", "/repos/o/r/pulls") if parameter("head") == Some("someone%3Atopic") => {
                reply(200, None, json!([pull_request]))
            }
            ("GET", "/repos/o/r/pulls") => reply(200, None, json!([])),
            ("GET", "/repos/o/r/issues/7/comments") => {
                if let Some(refusal) = self.read_faults.pop_front().and_then(|it| self.refuse(it)) {
                    return refusal;
                }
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
            ("POST", "/repos/o/r/issues/7/comments") => self.write(None, body),
            (method @ ("PATCH" | "DELETE"), path) => {
                match path
                    .strip_prefix("/repos/o/r/issues/comments/")
                    .and_then(|id| id.parse::<usize>().ok())
                {
                    Some(id) if method == "DELETE" => {
                        self.comments[id] = Default::default();
                        Response::builder().status(204).body(String::new()).unwrap()
                    }
                    Some(id) if id < self.comments.len() => self.write(Some(id), body),
                    _ => error(404, "Not Found"),
                }
            }
            _ => error(404, "Not Found"),
        }
    }

    fn comment(&self, id: usize) -> Value {
        json!({ "id": id, "user": { "login": self.comments[id].0 }, "body": self.comments[id].1 })
    }

    fn login(&self) -> String {
        self.app.unwrap_or(BOT).to_owned()
    }

    /// None if the request goes through.
    fn refuse(&mut self, fault: Fault) -> Option<Response<String>> {
        match fault {
            Fault::RateLimit(status, seconds) => {
                self.wait_until = Some(Instant::now() + Duration::from_secs(seconds));
                let message = json!({ "message": "You have exceeded a secondary rate limit" });
                Some(reply(status, Some(("retry-after", seconds.to_string())), message))
            }
            Fault::Status(status) => Some(error(status, "Server Error")),
            Fault::DroppedBefore | Fault::DroppedAndLate => Some(error(DROPPED, "")),
            Fault::DroppedAfter | Fault::UsesUpLimit => None,
        }
    }

    /// As on GitHub, a token that can write can edit anyone's comment.
    fn write(&mut self, id: Option<usize>, json: &str) -> Response<String> {
        let json: Value = serde_json::from_str(json).unwrap();
        let body = json["body"].as_str().unwrap().trim_end().to_owned();
        if let Some(delayed) = self.delayed.take() {
            self.comments.push((self.login(), delayed));
        }
        let fault = self.faults.pop_front();
        self.delayed = matches!(fault, Some(Fault::DroppedAndLate)).then(|| body.clone());
        if let Some(refusal) = fault.and_then(|fault| self.refuse(fault)) {
            return refusal;
        } else if body.chars().count() > 65_536 {
            return error(422, "Body is too long (maximum is 65536 characters)");
        }
        self.writes.push(Instant::now());
        match id {
            Some(id) => self.comments[id].1 = body,
            None => self.comments.push((self.login(), body)),
        }
        let comment = self.comment(id.unwrap_or(self.comments.len() - 1));
        let mut response = reply(if id.is_some() { 200 } else { 201 }, None, comment);
        match fault {
            Some(Fault::DroppedAfter) => return error(DROPPED, ""),
            Some(Fault::UsesUpLimit) => {
                let reset = UNIX_EPOCH.elapsed().unwrap().as_secs() + 3000;
                response.headers_mut().insert("x-ratelimit-remaining", 0.into());
                response.headers_mut().insert("x-ratelimit-reset", reset.into());
            }
            _ => {}
        }
        response
    }
}
