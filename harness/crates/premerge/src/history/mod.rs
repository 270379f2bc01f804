//! What main's tests did, by commit and platform: in a local database, or behind `rlit premerge serve`.

#[cfg(feature = "history")]
mod database;
#[cfg(not(feature = "history"))]
#[path = "no_database.rs"]
mod database;
mod error;
#[cfg(feature = "history")]
mod evidence;
#[cfg(feature = "history")]
mod judgement;
mod protocol;
#[cfg(feature = "history")]
mod test_set;

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use system::text;

pub use self::database::Database;
pub use self::error::HistoryError;
pub use self::protocol::{FlakyTest, MAX_ANCESTORS, Policy, Query, Record, Stored, Symptom};
use crate::http::{Client, HttpError, Token};
use crate::verdict::Advice;

/// The environment variable with the token that a server's writers need.
pub const TOKEN_VARIABLE: &str = "RLIT_HISTORY_TOKEN";

/// Where a history is. Making one touches nothing.
pub enum History {
    File(PathBuf),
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
    pub fn record(&self, record: &Record, keep: u32) -> Result<Stored, HistoryError> {
        match self {
            Self::File(path) => Database::create(path)?.record(record, keep),
            Self::Server(url) => {
                let token = Token::from_environment(&[TOKEN_VARIABLE]);
                Ok(call(&format!("{url}/v1/record"), record, token)?)
            }
        }
    }

    /// Advice for each of the query's failures, in order.
    pub fn advise(&self, query: &Query) -> Result<Vec<Advice>, HistoryError> {
        let advice: Vec<Advice> = match self {
            Self::File(path) => Database::open(path)?.advise(query)?,
            Self::Server(url) => call(&format!("{url}/v1/advice"), query, None)?,
        };
        if advice.len() == query.failures.len() {
            Ok(advice)
        } else {
            Err(HistoryError::WrongAnswer)
        }
    }
}

fn call<T: DeserializeOwned>(
    url: &str,
    body: &impl Serialize,
    token: Option<Token>,
) -> Result<T, HttpError> {
    let client = Client::new(url, token)?;
    let body = serde_json::to_string(body).expect("the bodies have only strings as keys");
    client.parse(&client.send("POST", url, Some(&body))?)
}
