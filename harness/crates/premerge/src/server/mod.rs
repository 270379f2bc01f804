//! Serves a history over HTTP: the routes of LLVM's advisor, and those of rlit's own client.

mod advisor;

use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use oxhttp::model::{Body, HeaderValue, Request, Response, StatusCode, header};
use results::formats::native::check_platform_name;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use system::text;

use crate::history::{Database, HistoryError, Record, TOKEN_VARIABLE};
use crate::http::Token;

const MAX_CONNECTIONS: usize = 64;
const IDLE_LIMIT: Duration = Duration::from_secs(20);

/// Why the server did not start, or stopped.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot listen on {address}: {}", text::cause(cause))]
    Listen { address: SocketAddr, cause: std::io::Error },
    #[error(transparent)]
    History(#[from] HistoryError),
}

/// What to serve, and where.
pub struct Options {
    pub database: PathBuf,
    pub address: SocketAddr,
    /// In bytes.
    pub max_body: u64,
    /// How many runs of each platform.
    pub keep: u32,
}

struct Service {
    options: Options,
    token: Option<Token>,
}

struct Refusal(StatusCode, String);

impl From<HistoryError> for Refusal {
    fn from(error: HistoryError) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

/// Tells `announce` where it listens and whether it takes writes, and serves until it is killed.
pub fn serve(options: Options, announce: impl FnOnce(SocketAddr, bool)) -> Result<(), ServeError> {
    Database::create(&options.database)?;
    let wanted = options.address;
    let cannot = |cause| ServeError::Listen { address: wanted, cause };
    // The server cannot say which port it was given for port 0, so one is found first.
    let address = TcpListener::bind(wanted).and_then(|probe| probe.local_addr()).map_err(cannot)?;
    let service = Service { options, token: Token::from_environment(&[TOKEN_VARIABLE]) };
    let takes_writes = service.token.is_some();
    let server = oxhttp::Server::new(move |request| service.respond(request))
        .bind(address)
        .with_global_timeout(IDLE_LIMIT)
        .with_max_concurrent_connections(MAX_CONNECTIONS)
        .spawn()
        .map_err(cannot)?;
    announce(address, takes_writes);
    server.join().map_err(cannot)
}

impl Service {
    fn respond(&self, request: &mut Request<Body>) -> Response<Body> {
        let (status, body) = match self.route(request) {
            Ok(Value::Null) => (StatusCode::NO_CONTENT, String::new()),
            Ok(value) => (StatusCode::OK, value.to_string()),
            Err(Refusal(status, message)) => (status, json!({ "message": message }).to_string()),
        };
        // One request a connection, so that idle clients hold no thread.
        request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        let mut response = Response::new(Body::from(body));
        *response.status_mut() = status;
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        response
            .headers_mut()
            .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }

    fn route(&self, request: &mut Request<Body>) -> Result<Value, Refusal> {
        let body = self.body(request)?;
        let database = || Database::open(&self.options.database);
        match (request.method().as_str(), request.uri().path()) {
            ("POST", "/v1/record") => {
                self.authorize(request)?;
                self.record(&parse(&body)?)
            }
            ("POST", "/v1/advice") => Ok(json!(database()?.advise(&parse(&body)?)?)),
            ("POST", "/upload") => {
                self.authorize(request)?;
                let record = parse::<advisor::Run>(&body)?.into_record().map_err(bad_request)?;
                record.map(|record| self.record(&record)).transpose().map(|_| Value::Null)
            }
            ("GET" | "POST", "/explain") => {
                let query = parse::<advisor::Run>(&body)?.into_query();
                Ok(advisor::explanations(&query, database()?.advise(&query)?))
            }
            ("GET", "/flaky_tests") => Ok(json!(database()?.flaky_tests()?)),
            (_, "/v1/record" | "/v1/advice" | "/upload" | "/explain" | "/flaky_tests") => {
                Err(Refusal(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "this route does not take that method".to_owned(),
                ))
            }
            _ => Err(Refusal(StatusCode::NOT_FOUND, "there is no such route".to_owned())),
        }
    }

    fn body(&self, request: &mut Request<Body>) -> Result<Vec<u8>, Refusal> {
        // Taken away, or the server would read all of it before it answers.
        let (body, limit) = (std::mem::take(request.body_mut()), self.options.max_body);
        let too_large = Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over the limit of {limit} bytes"),
        );
        if body.len().is_some_and(|declared| declared > limit) {
            return Err(too_large);
        }
        let mut bytes = Vec::new();
        body.take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| bad_request(text::cause(&error)))?;
        if bytes.len() as u64 > limit { Err(too_large) } else { Ok(bytes) }
    }

    fn authorize(&self, request: &Request<Body>) -> Result<(), Refusal> {
        let given =
            request.headers().get(header::AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
        match &self.token {
            Some(token) if token.is_in(given) => Ok(()),
            Some(_) => Err(Refusal(
                StatusCode::UNAUTHORIZED,
                format!("a write needs the server's {TOKEN_VARIABLE}"),
            )),
            None => Err(Refusal(
                StatusCode::FORBIDDEN,
                format!("this server has no {TOKEN_VARIABLE}, and takes no writes"),
            )),
        }
    }

    fn record(&self, record: &Record) -> Result<Value, Refusal> {
        check_platform_name(&record.platform).map_err(bad_request)?;
        let is_id = |id: &String| {
            (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        if record.ancestors.is_empty() || !record.ancestors.iter().all(is_id) {
            return Err(bad_request("a run needs the id of its commit"));
        }
        Ok(json!(Database::open(&self.options.database)?.record(record, self.options.keep)?))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(bad_request)
}

fn bad_request(cause: impl ToString) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, cause.to_string())
}
