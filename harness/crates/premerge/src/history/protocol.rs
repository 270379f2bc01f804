//! What a history is told and asked. These are also the bodies of the server's routes.

use results::TestId;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;

/// How far back advice looks.
pub const MAX_ANCESTORS: usize = 1000;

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
    /// A test that passed on a rerun is in `passed` too.
    pub failures: Vec<Symptom>,
    /// None from a released client, and from `/upload`.
    #[serde(default)]
    pub details: Option<RunDetails>,
}

/// What a run tells besides its passes and failures.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunDetails {
    pub unsupported: Vec<String>,
    /// The tests that failed too often in a row for a flake.
    pub failed_reruns: Vec<String>,
    /// No result is missing, so a test without one no longer exists.
    pub is_whole: bool,
}

/// Asks which of these commits are main's: recorded, or a first parent of one that is.
#[derive(Debug, Serialize, Deserialize)]
pub struct OnMain {
    pub commits: Vec<String>,
}

/// The answer to a [`Record`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    /// False if the run was there already.
    pub stored: bool,
}

/// A change's results on one platform.
#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub platform: String,
    /// The base, its first parent, and so on. Recorded parents continue the list.
    pub ancestors: Vec<String>,
    pub policy: Policy,
    pub failures: Vec<Symptom>,
    #[serde(default)]
    pub unsupported: Vec<String>,
}

/// How old the evidence for advice may be.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Policy {
    /// How many commits before the base the nearest recorded one may be.
    pub max_distance: usize,
    /// How long a run is evidence of flakiness.
    pub flaky_days: u32,
}

/// A failure, as the history compares it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Symptom {
    pub name: String,
    pub signature: Option<String>,
    /// Of the test's source.
    #[serde(default)]
    pub digest: Option<String>,
    #[serde(default)]
    pub was_retried: bool,
    #[serde(default)]
    pub is_timeout: bool,
}

impl Policy {
    pub const DEFAULT: Self = Self { max_distance: 20, flaky_days: 14 };
}

impl Symptom {
    pub fn of(id: &TestId, failure: &Failure) -> Self {
        let (signature, digest) = (failure.signature.clone(), failure.digest.clone());
        let (was_retried, is_timeout) = (failure.was_retried, failure.is_timeout);
        Self { name: id.to_string(), signature, digest, was_retried, is_timeout }
    }
}
