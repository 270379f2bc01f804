//! What a history is told and asked. These are also the bodies of the server's `/v1` routes.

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
    pub failures: Vec<Symptom>,
}

/// The answer to a [`Record`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    /// False if the run was there already.
    pub stored: bool,
}

/// A change's failures on one platform. The answer has advice for each, in order.
#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub platform: String,
    /// The base, its first parent, and so on. Recorded parents continue the list.
    pub ancestors: Vec<String>,
    pub policy: Policy,
    pub failures: Vec<Symptom>,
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
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Symptom {
    pub name: String,
    pub signature: Option<String>,
    /// Of the test's source.
    #[serde(default)]
    pub digest: Option<String>,
    #[serde(default)]
    pub was_retried: bool,
}

/// An entry of `/flaky_tests`.
#[derive(Debug, Serialize)]
pub struct FlakyTest {
    pub test_name: String,
    pub platform: String,
    pub reason: String,
}

impl Policy {
    pub const DEFAULT: Self = Self { max_distance: 20, flaky_days: 14 };
}

impl Symptom {
    pub fn of(id: &TestId, failure: &Failure) -> Self {
        let (signature, digest) = (failure.signature.clone(), failure.digest.clone());
        Self { name: id.to_string(), signature, digest, was_retried: failure.was_retried }
    }
}
