//! Makes a record for the history out of a platform's results on main.

use crate::git::Repository;
use crate::history::{MAX_ANCESTORS, Record, Symptom};
use crate::platform::{Incomplete, Platform, Severity};

/// Why results cannot be recorded as a run of one commit.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("git knows no commit {0:?}; give --commit a full id")]
    UnknownCommit(String),
    #[error("the results of {platform} are of {tested}, not of {given}")]
    OtherCommit { platform: String, tested: String, given: String },
    #[error("the results of {0} are of different commits")]
    SeveralCommits(String),
}

/// The results as one run of `revision`, or else of the commit that they name, or else of `HEAD`.
/// None if no test ran and no build step failed.
pub fn of_platform(
    platform: &Platform,
    repository: &Repository,
    revision: Option<&str>,
) -> Result<Option<Record>, RecordError> {
    let revision = revision.or(platform.commit.as_deref()).unwrap_or("HEAD");
    let unknown = || RecordError::UnknownCommit(revision.to_owned());
    let (name, commit) = (platform.name.clone(), repository.resolve(revision).ok_or_else(unknown)?);
    if let Some(tested) = platform.commit.clone().filter(|tested| *tested != commit) {
        return Err(RecordError::OtherCommit { platform: name, tested, given: commit });
    } else if platform.problems.contains(&Incomplete::SeveralCommits) {
        return Err(RecordError::SeveralCommits(name));
    } else if platform.steps_and_tests().all(|test| test.severity() == Severity::Skipped) {
        return Ok(None);
    }
    let mut ancestors = repository.first_parents(&commit, MAX_ANCESTORS);
    if ancestors.len() == 1 {
        ancestors.extend(platform.parents.first().cloned());
    }
    let names = |severity| {
        let tests = platform.tests.iter().filter(|test| test.severity() == severity);
        tests.map(|test| test.id.to_string()).collect()
    };
    // A second run of one commit differs from the first at least in its times.
    let times = platform.tests.iter().map(|test| &test.seconds).chain(&platform.starts);
    Ok(Some(Record {
        platform: name,
        ancestors,
        run: times.map(|time| time.to_bits()).fold(0, u64::wrapping_add).to_string(),
        passed: names(Severity::Passed),
        passed_on_retry: names(Severity::PassedOnRetry),
        failures: platform.failures().map(|(id, failure)| Symptom::of(id, failure)).collect(),
    }))
}
