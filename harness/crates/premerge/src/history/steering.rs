//! The owner's corrections to a history.

use serde::{Deserialize, Serialize};

/// Excuses the failures of a test that main has had too. It replaces an earlier one of the same
/// test and platform.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Quarantine {
    pub test: String,
    /// None for all.
    pub platform: Option<String>,
    /// Its last day in UTC, as YYYY-MM-DD.
    pub until: String,
    pub reason: String,
}

/// Lifts a test's quarantines. The answer lists them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unquarantine {
    pub test: String,
    /// None for each of them.
    pub platform: Option<String>,
}

/// Removes the runs that match all that is given, which must include a run or a commit.
#[derive(Debug, Serialize, Deserialize)]
pub struct Forget {
    pub run: Option<i64>,
    /// An id, or its start.
    pub commit: Option<String>,
    pub platform: Option<String>,
}

/// A run that has been removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct ForgottenRun {
    pub run: i64,
    pub commit: String,
    pub platform: String,
}

impl Quarantine {
    pub const HEADINGS: [&str; 4] = ["Until", "Platform", "Test", "Reason"];

    pub fn cells(&self) -> [String; 4] {
        let Self { test, platform, until, reason } = self.clone();
        [until, platform.unwrap_or_else(|| "all".to_owned()), test, reason]
    }
}
