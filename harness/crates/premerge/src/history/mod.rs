//! What main's tests did, by commit and platform: in a local database, or behind `rlit premerge serve`.

mod backup;
#[cfg(feature = "history")]
mod database;
#[cfg(not(feature = "history"))]
#[path = "no_database.rs"]
mod database;
mod error;
mod evidence;
mod health;
mod protocol;
mod request;
mod steering;

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use system::text;

pub(crate) use self::backup::{BACKUP_ROUTE, Snapshot};
pub use self::database::Database;
pub use self::error::HistoryError;
pub use self::evidence::{Answer, Breakage, Evidence, Flakiness, Flip, LastRun, Outcome, Place};
pub use self::health::{
    FailingTest, FlakyTest, FlakyTests, Health, HealthQuery, PlatformHealth, TestRun, TimelineQuery,
};
pub use self::protocol::{
    MAX_ANCESTORS, OnMain, Policy, Query, Record, RunDetails, Stored, Symptom,
};
pub use self::request::{Access, Request};
pub use self::steering::{Forget, ForgottenRun, Quarantine, Unquarantine};
use crate::http::{Client, HttpError, Token};

/// The environment variable with the token that a server's writers need.
pub const TOKEN_VARIABLE: &str = "RLIT_HISTORY_TOKEN";

/// Where a history is. Making one touches nothing.
pub enum History {
    File(PathBuf),
    /// A file that has been asked before.
    Open(Box<Database>),
    Server(String),
}

impl History {
    /// From a path or a URL.
    pub fn at(place: &str) -> Self {
        if place.starts_with("http://") || place.starts_with("https://") {
            Self::Server(place.trim_end_matches('/').to_owned())
        } else {
            Self::File(text::to_path(place))
        }
    }

    /// Makes a missing database. A server has its own rule of how many runs to `keep`.
    pub fn record(&mut self, record: &Record, keep: u32) -> Result<Stored, HistoryError> {
        match self {
            Self::File(path) => Database::create(path)?.record(record, keep),
            Self::Open(database) => database.record(record, keep),
            Self::Server(url) => call(url, "/v1/record", record, Access::Write),
        }
    }

    pub fn ask<R: Request>(&mut self, request: &R) -> Result<R::Answer, HistoryError> {
        match self {
            Self::File(path) => {
                *self = Self::Open(Box::new(Database::open(path)?));
                self.ask(request)
            }
            Self::Open(database) => database.ask(request),
            Self::Server(url) => call(url, R::ROUTE, request, R::ACCESS),
        }
    }
}

fn call<T: DeserializeOwned>(
    server: &str,
    route: &str,
    body: &impl Serialize,
    access: Access,
) -> Result<T, HistoryError> {
    let url = format!("{server}{route}");
    let token = Token::from_environment(&[TOKEN_VARIABLE]).filter(|_| access == Access::Write);
    let client = Client::new(&url, token)?;
    let body = serde_json::to_string(body).expect("the bodies have only strings as keys");
    client.parse(&client.send("POST", &url, Some(&body))?).map_err(|error| match error {
        HttpError::Refused { status: 404, .. } => HistoryError::OldServer(error),
        other => other.into(),
    })
}
