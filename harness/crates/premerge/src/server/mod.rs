//! Serves a history over HTTP: the routes of LLVM's advisor, and those of rlit's own client.

mod advisor;
mod page;

use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant, SystemTime};

use oxhttp::model::{Body, HeaderValue, Request, Response, StatusCode, header};
use results::formats::native::check_platform_name;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::text;

use crate::excerpt::prefix;
use crate::history::{
    self, Access, BACKUP_ROUTE, Database, FlakyTests, Forget, HealthQuery, HistoryError, OnMain,
    Policy, Quarantine, Query, Record, Request as _, Snapshot, Stored, TOKEN_VARIABLE,
    TimelineQuery, Unquarantine,
};
use crate::http::Token;
use crate::verdict::Advice;

const MAX_CONNECTIONS: usize = 64;
const IDLE_LIMIT: Duration = Duration::from_secs(20);
const MAX_UNWRITTEN_LINES: usize = 10_000;
/// The most bytes of each part of a line that a client can choose.
const MAX_LOGGED: usize = 200;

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
    log: mpsc::SyncSender<String>,
    /// The copy that a client is fetching.
    backup: Mutex<Option<Snapshot>>,
}

/// Takes the request and its body.
type Handler = fn(&Service, &Request<Body>, &[u8]) -> Result<Reply, Refusal>;

struct Refusal(StatusCode, String);

impl From<HistoryError> for Refusal {
    fn from(error: HistoryError) -> Self {
        match error {
            HistoryError::UnknownTest { .. } | HistoryError::Refused(_) => bad_request(error),
            _ => Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }
}

/// What a route gives.
enum Reply {
    Nothing,
    Json(Value),
    Page(String),
}

/// The body of the backup's route.
#[derive(Deserialize)]
struct PieceWanted {
    offset: usize,
}

/// Tells `announce` where it listens and whether it takes writes, and serves until it is killed.
/// `log` gets a line for each request.
pub fn serve(
    options: Options,
    announce: impl FnOnce(SocketAddr, bool),
    log: impl Fn(String),
) -> Result<(), ServeError> {
    Database::create(&options.database)?;
    let wanted = options.address;
    let cannot = |cause| ServeError::Listen { address: wanted, cause };
    // The server cannot say which port it was given for port 0, so one is found first.
    let address = TcpListener::bind(wanted).and_then(|probe| probe.local_addr()).map_err(cannot)?;
    let (sender, lines) = mpsc::sync_channel(MAX_UNWRITTEN_LINES);
    let token = Token::from_environment(&[TOKEN_VARIABLE]);
    let takes_writes = token.is_some();
    let service = Service { options, token, log: sender, backup: Mutex::new(None) };
    let server = oxhttp::Server::new(move |request| service.respond(request))
        .bind(address)
        .with_global_timeout(IDLE_LIMIT)
        .with_max_concurrent_connections(MAX_CONNECTIONS)
        .spawn()
        .map_err(cannot)?;
    announce(address, takes_writes);
    lines.into_iter().for_each(log);
    server.join().map_err(cannot)
}

impl Service {
    fn respond(&self, request: &mut Request<Body>) -> Response<Body> {
        const JSON: &str = "application/json";
        let (start, mut cause) = (Instant::now(), String::new());
        let (status, kind, body) = match self.route(request) {
            Ok(Reply::Nothing) => (StatusCode::NO_CONTENT, JSON, String::new()),
            Ok(Reply::Json(value)) => (StatusCode::OK, JSON, value.to_string()),
            Ok(Reply::Page(page)) => (StatusCode::OK, "text/html; charset=utf-8", page),
            Err(Refusal(status, message)) => {
                cause = format!(": {}", prefix(&message, MAX_LOGGED));
                (status, JSON, json!({ "message": message }).to_string())
            }
        };
        // A log that nobody reads must not stop the server, so a line may be dropped.
        _ = self.log.try_send(format!(
            "{} {} {} {} {} ms{cause}",
            humantime::format_rfc3339_seconds(SystemTime::now()),
            prefix(request.method().as_str(), MAX_LOGGED),
            prefix(request.uri().path(), MAX_LOGGED),
            status.as_u16(),
            start.elapsed().as_millis()
        ));
        // One request a connection, so that idle clients hold no thread.
        request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        let mut response = Response::new(Body::from(body));
        *response.status_mut() = status;
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
        response
    }

    fn route(&self, request: &mut Request<Body>) -> Result<Reply, Refusal> {
        let body = self.body(request)?;
        let (methods, handle): (&[&str], Handler) = match request.uri().path() {
            "/" => (&["GET"], Self::page),
            "/health" => (&["GET"], Self::check),
            "/upload" => (&["POST"], Self::upload),
            "/explain" => (&["GET", "POST"], Self::explain),
            FlakyTests::ROUTE => (&["GET"], |it, _, _| json(it.database()?.ask(&FlakyTests)?)),
            "/v1/record" => (&["POST"], Self::record),
            "/v1/advice" => (&["POST"], |it, _, body| json(it.advise(&parse(body)?)?)),
            OnMain::ROUTE => (&["POST"], Self::answer::<OnMain>),
            Query::ROUTE => (&["POST"], Self::answer::<Query>),
            HealthQuery::ROUTE => (&["POST"], Self::answer::<HealthQuery>),
            TimelineQuery::ROUTE => (&["POST"], Self::answer::<TimelineQuery>),
            Quarantine::ROUTE => (&["POST"], Self::answer::<Quarantine>),
            Unquarantine::ROUTE => (&["POST"], Self::answer::<Unquarantine>),
            Forget::ROUTE => (&["POST"], Self::answer::<Forget>),
            BACKUP_ROUTE => (&["POST"], Self::back_up),
            _ => return Err(Refusal(StatusCode::NOT_FOUND, "there is no such route".to_owned())),
        };
        if !methods.contains(&request.method().as_str()) {
            let cause = "this route does not take that method".to_owned();
            return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, cause));
        }
        handle(self, request, &body)
    }

    fn database(&self) -> Result<Database, HistoryError> {
        Database::open(&self.options.database)
    }

    fn answer<R: history::Request>(
        &self,
        request: &Request<Body>,
        body: &[u8],
    ) -> Result<Reply, Refusal> {
        if R::ACCESS == Access::Write {
            self.authorize(request)?;
        }
        json(self.database()?.ask(&parse::<R>(body)?)?)
    }

    fn page(&self, _: &Request<Body>, _: &[u8]) -> Result<Reply, Refusal> {
        let query = HealthQuery { platform: None, flaky_days: Policy::DEFAULT.flaky_days };
        Ok(Reply::Page(page::render(&self.database()?.ask(&query)?)))
    }

    /// Whether the server can read its database.
    fn check(&self, _: &Request<Body>, _: &[u8]) -> Result<Reply, Refusal> {
        let read = self.database().and_then(|mut it| it.ask(&OnMain { commits: Vec::new() }));
        read.map_err(|error| Refusal(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
        json(json!({ "status": "ok" }))
    }

    fn advise(&self, query: &Query) -> Result<Vec<Advice>, Refusal> {
        Ok(advisor::advise(query, &self.database()?.ask(query)?))
    }

    fn explain(&self, _: &Request<Body>, body: &[u8]) -> Result<Reply, Refusal> {
        let query = parse::<advisor::Run>(body)?.into_query();
        json(advisor::explanations(&query, self.advise(&query)?))
    }

    fn upload(&self, request: &Request<Body>, body: &[u8]) -> Result<Reply, Refusal> {
        self.authorize(request)?;
        let record = parse::<advisor::Run>(body)?.into_record().map_err(bad_request)?;
        record.map(|record| self.store(&record)).transpose().map(|_| Reply::Nothing)
    }

    fn record(&self, request: &Request<Body>, body: &[u8]) -> Result<Reply, Refusal> {
        self.authorize(request)?;
        json(self.store(&parse(body)?)?)
    }

    /// Takes a snapshot for the first piece, and holds it until the last.
    fn back_up(&self, request: &Request<Body>, body: &[u8]) -> Result<Reply, Refusal> {
        self.authorize(request)?;
        let PieceWanted { offset } = parse(body)?;
        let mut held = self.backup.lock().unwrap_or_else(PoisonError::into_inner);
        let snapshot = match held.take() {
            Some(snapshot) if offset > 0 => snapshot,
            _ => Snapshot::of(&self.database()?)?,
        };
        let piece = snapshot.piece(offset);
        *held = (!piece.is_last).then_some(snapshot);
        json(piece)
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

    fn store(&self, record: &Record) -> Result<Stored, Refusal> {
        check_platform_name(&record.platform).map_err(bad_request)?;
        let is_id = |id: &String| {
            (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        if record.ancestors.is_empty() || !record.ancestors.iter().all(is_id) {
            return Err(bad_request("a run needs the id of its commit"));
        }
        Ok(self.database()?.record(record, self.options.keep)?)
    }
}

fn json(answer: impl Serialize) -> Result<Reply, Refusal> {
    Ok(Reply::Json(json!(answer)))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(bad_request)
}

fn bad_request(cause: impl ToString) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, cause.to_string())
}
