//! What the history says about one failure.

use serde::{Deserialize, Serialize};

/// Whether a failure is the change's. Comments list the verdicts in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    New,
    AlreadyFailing,
    Flaky,
    /// The project's owner has excused this kind of failure for a time.
    Quarantined,
}

/// A verdict and its evidence.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advice {
    pub verdict: Verdict,
    /// Plain text.
    pub reason: String,
}

impl Advice {
    pub fn is_new(&self) -> bool {
        self.verdict == Verdict::New
    }

    pub fn new_because(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::New, reason: reason.into() }
    }
}
