//! Reads what tests did at each recorded commit of one line of first parents.

use std::collections::{BTreeMap, HashMap};

use rusqlite::Row;

use super::test_set::TestSet;
use super::{Result, Transaction};
use crate::history::{Breakage, Flakiness, Flip, Outcome, Place, Symptom};

/// How many tests are looked up together, which bounds the memory that a request takes.
pub const BATCH: usize = 4096;
/// More signs of flakiness of one kind decide nothing.
const MAX_SIGNS: usize = 32;
/// The columns of a [`Run`].
pub const RUNS: &str = "SELECT id, commit_id, recorded_at, passed, passed_on_retry, unsupported,
    failed_reruns, is_whole FROM runs LEFT JOIN run_details ON run = id";

/// A stored run, less its failures.
pub struct Run {
    pub id: i64,
    pub recorded_at: i64,
    pub passed: TestSet,
    pub passed_on_retry: TestSet,
    /// None for a run that does not tell.
    pub unsupported: Option<TestSet>,
    pub failed_reruns: TestSet,
    pub is_whole: bool,
}

/// A recorded commit.
pub struct Commit {
    pub place: Place,
    pub runs: Vec<Run>,
    /// It is evidence of flakiness.
    pub is_recent: bool,
}

/// The recorded part of a line of commits, with the nearest first.
pub struct Ancestry(pub Vec<Commit>);

/// What one test did at one commit, over all of its runs.
#[derive(Debug, Default, Clone, Copy)]
pub struct Seen {
    /// Includes `passes_on_retry`.
    pub passes: u32,
    pub passes_on_retry: u32,
    pub same_failures: u32,
    pub other_failures: u32,
    /// It failed with another source than the one tested now.
    pub has_other_source: bool,
    pub has_failed_reruns: bool,
    /// A lack of results is no accident: a run was whole, or the test was unsupported.
    is_accounted_for: bool,
}

/// A test to look up, and the failure to compare with. Without one, every failure is the same.
pub struct Subject<'a> {
    pub test: Option<i64>,
    pub symptom: Option<&'a Symptom>,
}

impl Run {
    /// From a row of [`RUNS`].
    pub fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            recorded_at: row.get(2)?,
            passed: TestSet(row.get(3)?),
            passed_on_retry: TestSet(row.get(4)?),
            unsupported: row.get::<_, Option<Vec<u8>>>(5)?.map(TestSet),
            failed_reruns: TestSet(row.get::<_, Option<_>>(6)?.unwrap_or_default()),
            is_whole: row.get::<_, Option<bool>>(7)?.unwrap_or(true),
        })
    }

    pub fn has_passed(&self, test: i64) -> bool {
        self.passed.contains(test) || self.passed_on_retry.contains(test)
    }

    /// For a test with no result. A released run does not list these, so any may be.
    pub fn is_unsupported(&self, test: i64) -> bool {
        self.unsupported.as_ref().is_none_or(|all| all.contains(test))
    }
}

impl Seen {
    pub fn only_failed_alike(&self) -> bool {
        self.same_failures > 0 && self.passes == 0
    }

    pub fn has_run(&self) -> bool {
        self.passes + self.same_failures + self.other_failures > 0
    }

    /// False for a commit that counts as unrecorded for this test, as after a failed build.
    pub fn tells(&self) -> bool {
        self.has_run() || self.is_accounted_for
    }

    pub fn outcome(&self) -> Outcome {
        match self {
            _ if self.passes_on_retry > 0 => Outcome::PassedOnRetry,
            _ if self.passes > 0 => Outcome::Passed,
            _ if self.same_failures > 0 => Outcome::FailedAlike,
            _ if self.has_other_source => Outcome::FailedWithOtherSource,
            _ if self.other_failures > 0 => Outcome::FailedOtherwise,
            _ => Outcome::NotRun,
        }
    }

    fn add_failure(&mut self, symptom: Option<&Symptom>, signature: &str, digest: &str) {
        let is_same_source = symptom.is_none_or(|it| it.digest.as_deref().unwrap_or("") == digest);
        let is_alike =
            |it: &Symptom| !signature.is_empty() && it.signature.as_deref() == Some(signature);
        if is_same_source && symptom.is_none_or(is_alike) {
            self.same_failures += 1;
        } else {
            self.other_failures += 1;
            self.has_other_source |= !is_same_source;
        }
    }
}

impl Transaction<'_> {
    /// The recorded commits of `line`.
    pub(super) fn ancestry(
        &self,
        platform: &str,
        line: &[String],
        flaky_days: u32,
    ) -> Result<Ancestry> {
        // The nearest place counts for a commit that a client names twice.
        let distances: HashMap<&str, usize> =
            line.iter().enumerate().rev().map(|(at, commit)| (commit.as_str(), at)).collect();
        let mut by_distance = BTreeMap::<usize, Vec<Run>>::new();
        let bounds = [line.iter().min(), line.iter().max()].map(|id| id.map_or("", String::as_str));
        // The bounds spare a line of one commit from reading every run.
        let select = format!("{RUNS} WHERE platform = ? AND commit_id BETWEEN ? AND ?");
        let mut select = self.connection.prepare(&select)?;
        let mut rows = select.query([platform, bounds[0], bounds[1]])?;
        while let Some(row) = rows.next()? {
            if let Some(&distance) = distances.get(text(row, 1)?) {
                by_distance.entry(distance).or_default().push(Run::read(row)?);
            }
        }
        let recent_from = self.now - i64::from(flaky_days) * 24 * 3600;
        let commit = |(distance, runs): (usize, Vec<Run>)| Commit {
            place: Place { commit: line[distance].clone(), distance },
            is_recent: runs.iter().any(|run| run.recorded_at > recent_from),
            runs,
        };
        Ok(Ancestry(by_distance.into_iter().map(commit).collect()))
    }

    /// For each subject, what it did at each of `commits`.
    pub(super) fn results(
        &self,
        commits: &[Commit],
        subjects: &[Subject<'_>],
    ) -> Result<Vec<Vec<Seen>>> {
        let mut all = vec![vec![Seen::default(); commits.len()]; subjects.len()];
        let mut by_test = HashMap::<i64, Vec<usize>>::new();
        for (at, subject) in subjects.iter().enumerate() {
            let Some(test) = subject.test else { continue };
            by_test.entry(test).or_default().push(at);
            for (seen, commit) in all[at].iter_mut().zip(commits) {
                for run in &commit.runs {
                    let on_retry = u32::from(run.passed_on_retry.contains(test));
                    seen.passes += u32::from(run.passed.contains(test)) + on_retry;
                    seen.passes_on_retry += on_retry;
                    seen.has_failed_reruns |= run.failed_reruns.contains(test);
                    seen.is_accounted_for |= run.is_whole || run.is_unsupported(test);
                }
            }
        }
        let mut commit_of = HashMap::new();
        for (at, commit) in commits.iter().enumerate() {
            commit_of.extend(commit.runs.iter().map(|run| (run.id, at)));
        }
        // With `+`, SQLite reads each run's failures rather than seek every test in every run.
        let mut select = self.connection.prepare(&format!(
            "SELECT * FROM failures WHERE run IN ({}) AND +test IN ({})",
            listed(commit_of.keys()),
            listed(by_test.keys())
        ))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let commit = commit_of[&row.get(0)?];
            for &at in &by_test[&row.get(1)?] {
                all[at][commit].add_failure(subjects[at].symptom, text(row, 2)?, text(row, 3)?);
            }
        }
        Ok(all)
    }
}

impl Ancestry {
    /// The indices of the commits, from the nearest on, that only failed alike.
    pub fn streak(results: &[Seen]) -> Vec<usize> {
        let telling = (0..results.len()).filter(|&at| results[at].tells());
        telling.take_while(|&at| results[at].only_failed_alike()).collect()
    }

    /// Whether a streak is too long for a flake, or its nearest commit failed its reruns too.
    pub fn is_steady(results: &[Seen], streak: &[usize]) -> bool {
        streak.len() > 1 || streak.first().is_some_and(|&at| results[at].has_failed_reruns)
    }

    /// `first` is the index of the oldest commit that has the failure.
    pub fn breakage(&self, results: &[Seen], first: usize) -> Breakage {
        let before = (first + 1..results.len()).find(|&at| results[at].tells());
        Breakage {
            first: self.0[first].place.clone(),
            before: before.filter(|&at| results[at].has_run()).map(|at| self.0[at].place.clone()),
        }
    }

    pub fn flakiness(&self, results: &[Seen]) -> Flakiness {
        let all = self.0.iter().zip(results);
        let recent: Vec<_> =
            all.filter(|(commit, seen)| commit.is_recent && seen.has_run()).collect();
        let mut flakiness = Flakiness::default();
        for (at, (commit, seen)) in recent.iter().enumerate() {
            flakiness.failures += seen.same_failures as usize;
            flakiness.runs += (seen.passes + seen.same_failures + seen.other_failures) as usize;
            if seen.same_failures == 0 {
                continue;
            }
            flakiness.both.extend((seen.passes > 0).then(|| commit.place.clone()));
            let pass = |at: Option<usize>| {
                let (commit, seen) = recent.get(at?)?;
                (seen.passes > 0).then_some(commit.place.distance)
            };
            if let Some((passed_after, passed_before)) =
                pass(at.checked_sub(1)).zip(pass(Some(at + 1)))
            {
                flakiness.flips.push(Flip {
                    passed_after,
                    failed: commit.place.distance,
                    passed_before,
                });
            }
        }
        flakiness.both.truncate(MAX_SIGNS);
        flakiness.flips.truncate(MAX_SIGNS);
        flakiness
    }
}

fn text<'a>(row: &'a Row<'_>, column: usize) -> rusqlite::Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

fn listed<'a>(ids: impl Iterator<Item = &'a i64>) -> String {
    ids.map(i64::to_string).collect::<Vec<_>>().join(",")
}
