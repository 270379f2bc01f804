//! What main's tests did, by commit and platform: in a local database, or behind `rlit premerge serve`.

#[cfg(feature = "history")]
mod database;
#[cfg(not(feature = "history"))]
#[path = "no_database.rs"]
mod database;
#[cfg(feature = "history")]
mod evidence;
#[cfg(feature = "history")]
mod judgement;

use std::path::PathBuf;

pub use database::Database;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use system::text;

use super::advice::{Advice, Policy, Symptom};
use super::http::{Client, Token};
use super::{Error, Result};

/// How far back advice looks.
pub const MAX_ANCESTORS: usize = 1000;
pub const TOKEN_VARIABLE: &str = "RLIT_HISTORY_TOKEN";

/// One run on main.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub platform: String,
    /// The commit, its first parent, and so on.
    pub ancestors: Vec<String>,
    /// Tells apart runs of one commit that have the same results.
    pub run: String,
    pub passed: Vec<String>,
    pub passed_on_retry: Vec<String>,
    pub failures: Vec<Symptom>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub platform: String,
    /// The base, its first parent, and so on. Recorded parents continue the list.
    pub ancestors: Vec<String>,
    pub policy: Policy,
    pub failures: Vec<Symptom>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    /// False if the run was there already.
    pub stored: bool,
}

#[derive(Debug, Serialize)]
pub struct FlakyTest {
    pub test_name: String,
    pub platform: String,
    pub reason: String,
}

pub enum History {
    File(PathBuf),
    Server(String),
}

impl History {
    pub fn at(place: &str) -> Self {
        match place.starts_with("http://") || place.starts_with("https://") {
            true => Self::Server(place.trim_end_matches('/').to_owned()),
            false => Self::File(text::to_path(place)),
        }
    }

    /// A server has its own rule of how many runs to `keep`.
    pub fn record(&self, record: &Record, keep: u32) -> Result<Stored> {
        match self {
            Self::File(path) => Database::create(path)?.record(record, keep),
            Self::Server(url) => {
                call(url, "/v1/record", record, Token::from_environment(&[TOKEN_VARIABLE]))
            }
        }
    }

    /// Advice for each of the query's failures, in order.
    pub fn advise(&self, query: &Query) -> Result<Vec<Advice>> {
        let advice: Vec<Advice> = match self {
            Self::File(path) => Database::open(path)?.advise(query)?,
            Self::Server(url) => call(url, "/v1/advice", query, None)?,
        };
        match advice.len() == query.failures.len() {
            true => Ok(advice),
            false => Err(Error("the history's answer does not fit the question".to_owned())),
        }
    }
}

fn call<T: DeserializeOwned>(
    server: &str,
    route: &str,
    body: &impl Serialize,
    token: Option<Token>,
) -> Result<T> {
    let (client, url) = (Client::new(server, token)?, format!("{server}{route}"));
    let body = serde_json::to_string(body).map_err(|error| Error(error.to_string()))?;
    let answer = client.send("POST", &url, Some(&body))?;
    serde_json::from_str(&answer.body)
        .ok()
        .filter(|_| answer.status == 200)
        .ok_or_else(|| client.refusal("POST", &url, &answer))
}
