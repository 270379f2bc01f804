//! Asks the history whether each failure is new, already failing or flaky, and tells it of main's runs.

use serde::{Deserialize, Serialize};

use super::Result;
use super::edits::Edits;
use super::git::Repository;
use super::history::{History, MAX_ANCESTORS, Query, Record};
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

/// What a pull request was tested on, and what it edits. git is asked for what is not given.
pub struct Change {
    pub repository: Repository,
    pub base: Option<String>,
    pub files: Option<Vec<String>>,
}

impl Change {
    fn base_for(&self, platform: &Platform) -> Option<String> {
        let repository = &self.repository;
        self.base.clone().or_else(|| match &platform.commit {
            Some(commit) => repository.base_of(commit, &platform.parents),
            None => {
                let head = repository.resolve("HEAD")?;
                repository.base_of(&head, &repository.parents(&head))
            }
        })
    }
}

/// Gives each failure its advice, or its platform a note that says why there is none.
pub fn advise_all(
    platforms: &mut [Platform],
    history: &History,
    change: &Change,
    policy: Policy,
) -> Result<()> {
    const NO_BASE: &str = "There is no advice, because the base commit is not known. Give --base.";
    const NO_HISTORY: &str =
        "There is no advice, because main's history could not be read. The job's log says why.";
    let mut outcome = Ok(());
    for platform in platforms.iter_mut().filter(|platform| platform.failures().next().is_some()) {
        let Some(base) = change.base_for(platform) else {
            platform.notes.push(NO_BASE.to_owned());
            continue;
        };
        // A history that is down once is not waited for again.
        outcome = outcome.and_then(|()| advise(platform, history, change, &base, policy));
        if outcome.is_err() {
            platform.notes.push(NO_HISTORY.to_owned());
        }
    }
    outcome
}

fn advise(
    platform: &mut Platform,
    history: &History,
    change: &Change,
    base: &str,
    policy: Policy,
) -> Result<()> {
    let Change { repository, files, .. } = change;
    let failures = platform.failures().map(|(name, failure)| Symptom::of(name, failure)).collect();
    let all_advice = history.advise(&Query {
        platform: platform.name.clone(),
        ancestors: repository.first_parents(base, MAX_ANCESTORS),
        policy,
        failures,
    })?;
    let files =
        files.clone().or_else(|| repository.changed_files(base, platform.commit.as_deref()));
    let edits = files.as_deref().map(Edits::new);
    let mut may_be_edited = false;
    for (failure, mut advice) in platform.failures_mut().zip(all_advice) {
        match edits.as_ref().map(|edits| edits.of(failure)) {
            _ if advice.is_new() => {}
            Some(Some(file)) => {
                advice = Advice::new_because(format!(
                    "It also fails on main, but this change edits {file}."
                ))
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
        platform
            .cases
            .iter()
            .filter(|case| is_wanted(&case.outcome))
            .map(|case| case.name.clone())
            .collect()
    };
    // A second run of one commit differs from the first at least in its times.
    let times =
        platform.cases.iter().map(|case| case.seconds).chain(platform.starts.iter().copied());
    Record {
        platform: platform.name.clone(),
        ancestors,
        run: times.map(f64::to_bits).fold(0, u64::wrapping_add).to_string(),
        passed: named(|outcome| matches!(outcome, Outcome::Passed)),
        passed_on_retry: named(|outcome| matches!(outcome, Outcome::PassedOnRetry)),
        failures: platform.failures().map(|(name, failure)| Symptom::of(name, failure)).collect(),
    }
}
