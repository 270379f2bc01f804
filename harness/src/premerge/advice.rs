//! Asks the history whether each failure is new, already failing or flaky, and tells it of main's runs.

use serde::{Deserialize, Serialize};

use super::Result;
use super::edits::Edits;
use super::history::{History, Query, Record};
use super::model::{Failure, Outcome, Platform};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    New,
    AlreadyFailing,
    Flaky,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advice {
    pub verdict: Verdict,
    /// The evidence, as plain text.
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

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Policy {
    /// How many commits before the base the nearest recorded one may be.
    pub max_distance: usize,
    /// How long a run is evidence of flakiness.
    pub flaky_days: u32,
}

impl Policy {
    pub const DEFAULT: Self = Self { max_distance: 20, flaky_days: 14 };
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

impl Symptom {
    pub fn of(name: &str, failure: &Failure) -> Self {
        let (signature, digest) = (failure.signature.clone(), failure.digest.clone());
        Self { name: name.to_owned(), signature, digest, was_retried: failure.was_retried }
    }
}

/// What a pull request was tested on, and what it changes.
pub struct Change {
    /// The base, its first parent, and so on.
    pub ancestors: Vec<String>,
    pub files: Option<Vec<String>>,
}

/// Gives each of the platform's failures its advice.
pub fn advise(platform: &mut Platform, history: &History, change: Change, policy: Policy) -> Result<()> {
    let failures = platform.failures().map(|(name, failure)| Symptom::of(name, failure)).collect();
    let all_advice = history.advise(&Query {
        platform: platform.name.clone(),
        ancestors: change.ancestors,
        policy,
        failures,
    })?;
    let edits = change.files.as_deref().map(Edits::new);
    let mut may_be_edited = false;
    for (failure, mut advice) in platform.failures_mut().zip(all_advice) {
        match edits.as_ref().map(|edits| edits.of(failure)) {
            _ if advice.is_new() => {}
            Some(Some(file)) => {
                advice = Advice::new_because(format!("It also fails on main, but this change edits {file}."))
            }
            Some(None) => {}
            None => may_be_edited |= failure.digest.is_none(),
        }
        failure.advice = Some(advice);
    }
    if may_be_edited {
        platform.notes.push("The files that this change edits are not known, so failures were compared by their output alone.".to_owned());
    }
    Ok(())
}

/// A platform's results as one run of `ancestors[0]`.
pub fn to_record(platform: &Platform, ancestors: Vec<String>) -> Record {
    let named = |is_wanted: fn(&Outcome) -> bool| {
        platform.cases.iter().filter(|case| is_wanted(&case.outcome)).map(|case| case.name.clone()).collect()
    };
    // A second run of one commit differs from the first at least in its times.
    let times = platform.cases.iter().map(|case| case.seconds).chain(platform.starts.iter().copied());
    Record {
        platform: platform.name.clone(),
        ancestors,
        run: times.map(f64::to_bits).fold(0, u64::wrapping_add).to_string(),
        passed: named(|outcome| matches!(outcome, Outcome::Passed)),
        passed_on_retry: named(|outcome| matches!(outcome, Outcome::PassedOnRetry)),
        failures: platform.failures().map(|(name, failure)| Symptom::of(name, failure)).collect(),
    }
}
