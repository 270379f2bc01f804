//! What a history answers about a change's results. It states facts, and leaves the verdict to
//! the client, which has the repository.

use std::fmt;

use serde::{Deserialize, Serialize};
use system::text::counted;

use super::steering::Quarantine;

/// The answer to a [`Query`](super::Query).
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    /// Whether the platform has any run, at an ancestor or not.
    pub is_platform_known: bool,
    /// Whether it has a run at the base or before it.
    pub has_ancestor: bool,
    /// For each of the query's failures, in order.
    pub failures: Vec<Evidence>,
    /// For those of the query's unsupported tests that may have run at the base.
    pub last_runs: Vec<LastRun>,
}

/// A commit on the base's line of first parents.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub commit: String,
    /// From the base.
    pub distance: usize,
}

/// What main's runs say about one failure.
#[derive(Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// The nearest recorded ancestor of the base, less those that have lost this test's result.
    pub nearest: Option<Place>,
    /// At `nearest`.
    pub outcome: Outcome,
    /// How many recorded commits, from the nearest on, failed in this way and never passed.
    pub streak: usize,
    /// The streak is more than a flake explains.
    pub is_steady: bool,
    /// Where that streak began.
    pub breakage: Option<Breakage>,
    /// The distance of the nearest commit that passed.
    pub last_pass: Option<usize>,
    /// The next recorded commit after the base, if it lacks this failure and the base may too.
    pub mended_at: Option<String>,
    /// The nearest commit that failed in this way.
    pub last_seen: Option<Place>,
    pub flakiness: Flakiness,
    pub quarantine: Option<Quarantine>,
}

/// What a test did at one commit, compared with a failure of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    NotRun,
    Passed,
    PassedOnRetry,
    FailedAlike,
    FailedOtherwise,
    FailedWithOtherSource,
}

/// The commits among which a failure began.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Breakage {
    pub first: Place,
    /// The recorded commit before `first`, if it ran the test.
    pub before: Option<Place>,
}

/// The recent signs that a failure comes and goes, each kind with the nearest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Flakiness {
    pub failures: usize,
    pub runs: usize,
    /// Commits at which the test both passed and failed.
    pub both: Vec<Place>,
    pub flips: Vec<Flip>,
}

/// A failure between two passes, as the distances of the three commits from the base.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Flip {
    pub passed_after: usize,
    pub failed: usize,
    pub passed_before: usize,
}

/// A test that has run on main.
#[derive(Debug, Serialize, Deserialize)]
pub struct LastRun {
    /// An index into the query's `unsupported`.
    pub test: usize,
    /// If its nearest result is UNSUPPORTED too, how far that is from the base.
    pub unsupported_at: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.distance {
            0 => write!(out, "{:.10} (the base)", self.commit),
            far => write!(out, "{:.10} ({} before the base)", self.commit, counted(far, "commit")),
        }
    }
}

impl fmt::Display for Breakage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = &self.first.commit;
        match &self.before {
            Some(before) if before.distance == self.first.distance + 1 => {
                write!(out, "{first:.10}")
            }
            Some(before) => write!(out, "a commit in {:.10}..{first:.10}", before.commit),
            None => write!(out, "{first:.10} or earlier"),
        }
    }
}

impl Flakiness {
    /// How many failures, each between two passes, make a test flaky. A change that lands and is
    /// reverted twice makes two.
    pub const FLIPS: usize = 3;

    /// The evidence as a clause, if the history alone shows flakiness.
    pub fn by_history_alone(&self) -> Option<String> {
        (!self.both.is_empty() || self.flips.len() >= Self::FLIPS)
            .then(|| self.describe(self.both.first(), self.flips.len()))
    }

    /// The rate, and then `both` or else the number of `flips`, as a clause.
    pub fn describe(&self, both: Option<&Place>, flips: usize) -> String {
        let proof = match both {
            Some(place) => format!("both passed and failed at {:.10}", place.commit),
            None => format!("failed between two passes {flips} times"),
        };
        let Self { failures, runs, .. } = *self;
        let percent = percent(failures, runs);
        format!("it failed this way in {failures} of {runs} recent runs ({percent}%), and {proof}")
    }
}

/// Rounded, but never 0.
pub(super) fn percent(failures: usize, runs: usize) -> usize {
    ((100 * failures + runs / 2) / runs.max(1)).max(1)
}
