//! Makes a record for the history out of a platform's results on main.

use results::TestCode;

use crate::base::uncommitted_edits;
use crate::commits::Commits;
use crate::history::{MAX_ANCESTORS, Record, RunDetails, Symptom};
use crate::platform::{Incomplete, Platform, Severity, TestSummary};

/// A test that fails three runs in ten fails this many in a row once in 400 times.
const RUNS_OF_A_BREAKAGE: usize = 5;

/// Why results cannot be recorded as a run of one commit.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("git knows no commit {0:?}; give --commit a full id")]
    UnknownCommit(String),
    #[error("the results of {platform} are of {tested}, not of {given}")]
    OtherCommit { platform: String, tested: String, given: String },
    #[error("the results of {0} are of different commits")]
    SeveralCommits(String),
    #[error(
        "the results of {platform} are of a tree with uncommitted edits, such as to {file}; if main's build always makes those, give --allow-edits"
    )]
    Edited { platform: String, file: String },
}

/// The results as one run of `revision`, or else of the commit that they name, or else of `HEAD`.
/// None if no test ran and no build step failed.
pub fn of_platform(
    platform: &Platform,
    repository: &dyn Commits,
    revision: Option<&str>,
    allows_edits: bool,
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
    if !allows_edits && let Some(file) = uncommitted_edits(platform, repository, &commit).pop() {
        return Err(RecordError::Edited { platform: name, file });
    }
    let mut ancestors = repository.first_parents(&commit, MAX_ANCESTORS);
    if ancestors.len() == 1 {
        ancestors.extend(platform.parents.first().cloned());
    }
    let names = |is_wanted: &dyn Fn(&TestSummary) -> bool| {
        platform
            .tests
            .iter()
            .filter(|test| is_wanted(test))
            .map(|test| test.id.to_string())
            .collect()
    };
    let has_passed = |test: &TestSummary| match test.severity() {
        Severity::Failed => platform.runs.tally(&test.id).passed > 0,
        other => other == Severity::Passed,
    };
    let failed_reruns = |test: &TestSummary| {
        test.failure.is_some()
            && !has_passed(test)
            && platform.runs.tally(&test.id).failed >= RUNS_OF_A_BREAKAGE
    };
    // A second run of one commit differs from the first at least in its times.
    let times = platform.tests.iter().map(|test| &test.seconds).chain(&platform.starts);
    Ok(Some(Record {
        platform: name,
        ancestors,
        run: times.map(|time| time.to_bits()).fold(0, u64::wrapping_add).to_string(),
        passed: names(&has_passed),
        passed_on_retry: names(&|test| test.severity() == Severity::PassedOnRetry),
        failures: platform.failures().map(|(id, failure)| Symptom::of(id, failure)).collect(),
        details: Some(RunDetails {
            failed_reruns: names(&failed_reruns),
            unsupported: names(&|test| test.code == TestCode::Unsupported),
            is_whole: platform.problems.is_empty() && !platform.has_unaffected_tests(),
        }),
    }))
}
