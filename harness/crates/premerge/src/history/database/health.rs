//! Works out main's health and a test's timeline.

use std::cmp::Reverse;

use super::ancestry::{Ancestry, BATCH, RUNS, Run, Seen, Subject};
use super::test_set::TestSet;
use super::{Result, Transaction};
use crate::history::{
    Breakage, FailingTest, FlakyTest, FlakyTests, Health, HealthQuery, HistoryError,
    PlatformHealth, Policy, Symptom, TestRun, TimelineQuery,
};

impl Transaction<'_> {
    pub(in crate::history) fn health(&self, query: &HealthQuery) -> Result<Health> {
        let platforms = self.platforms(query.platform.as_deref())?.into_iter();
        let platforms = platforms.map(|name| self.platform_health(name, query.flaky_days));
        let quarantines = self.quarantines(query.platform.as_deref())?;
        Ok(Health { platforms: platforms.collect::<Result<_>>()?, quarantines })
    }

    /// Those with a run, or `only` if it is one of them.
    pub(super) fn platforms(&self, only: Option<&str>) -> Result<Vec<String>> {
        let select = "SELECT DISTINCT platform FROM runs ORDER BY platform";
        let all: Vec<String> = self.rows(select, [], |row| row.get(0))?;
        match only {
            None => Ok(all),
            Some(name) if all.iter().any(|known| known == name) => Ok(vec![name.to_owned()]),
            Some(name) => {
                let cause = format!("the history has no platform {name:?}; it has {all:?}");
                Err(HistoryError::Refused(cause).into())
            }
        }
    }

    /// From the newest recorded commit of a platform that has one.
    fn main_line(&self, platform: &str, flaky_days: u32) -> Result<Ancestry> {
        let (_, newest) = self.runs_by_commit(platform)?.swap_remove(0);
        self.ancestry(platform, &self.line_from(&[newest])?, flaky_days)
    }

    fn platform_health(&self, name: String, flaky_days: u32) -> Result<PlatformHealth> {
        let ancestry = self.main_line(&name, flaky_days)?;
        let mut suspects = TestSet::default();
        for run in ancestry.0.iter().flat_map(|commit| &commit.runs) {
            suspects.add_all(&run.passed_on_retry.0);
        }
        let failed = "SELECT DISTINCT test FROM runs JOIN failures ON run = id WHERE platform = ?";
        self.rows::<_, ()>(failed, [&name], |row| row.get(0).map(|test| suspects.insert(test)))?;
        let mut tests: Vec<(i64, String)> =
            self.rows("SELECT * FROM tests ORDER BY name", [], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })?;
        tests.retain(|(id, _)| suspects.contains(*id));
        let (mut broken, mut flaky) = (Vec::new(), Vec::new());
        for tests in tests.chunks(BATCH) {
            let subject = |(id, _): &(i64, String)| Subject { test: Some(*id), symptom: None };
            let all = self.results(&ancestry.0, &Vec::from_iter(tests.iter().map(subject)))?;
            for ((_, test), mut results) in tests.iter().zip(all) {
                // To the owner, a pass on a retry is a failure that went away.
                results.iter_mut().for_each(|seen| seen.same_failures += seen.passes_on_retry);
                let is_steady = Ancestry::is_steady(&results, &Ancestry::streak(&results));
                match (
                    self.as_broken(test, &ancestry, &results),
                    self.as_flaky(test, &ancestry, &results),
                ) {
                    (Some(test), Some(_)) if is_steady => broken.push(test),
                    (_, Some(test)) => flaky.push(test),
                    (test, None) => broken.extend(test),
                }
            }
        }
        broken.sort_by_key(|test| Reverse(test.since.first.distance));
        flaky.sort_by(|a, b| (b.failures * a.runs).cmp(&(a.failures * b.runs)));
        let newest = &ancestry.0[0];
        let recorded_at = newest.runs.iter().map(|run| run.recorded_at).max().unwrap_or(0) as u64;
        Ok(PlatformHealth { name, commit: newest.place.commit.clone(), recorded_at, broken, flaky })
    }

    fn as_broken(&self, name: &str, ancestry: &Ancestry, results: &[Seen]) -> Option<FailingTest> {
        let streak = Ancestry::streak(results);
        let first = *streak.last()?;
        let failures = streak.iter().map(|&at| results[at].same_failures as usize).sum();
        let (age, since) = (self.age(ancestry, first), ancestry.breakage(results, first));
        Some(FailingTest { name: name.to_owned(), failures, runs: failures, age, since })
    }

    fn as_flaky(&self, name: &str, ancestry: &Ancestry, results: &[Seen]) -> Option<FailingTest> {
        let flakiness = ancestry.flakiness(results);
        flakiness.by_history_alone()?;
        let first = results.iter().rposition(|seen| seen.same_failures > 0)?;
        Some(FailingTest {
            name: name.to_owned(),
            failures: flakiness.failures,
            runs: flakiness.runs,
            age: self.age(ancestry, first),
            // The passes before it may have been luck.
            since: Breakage { before: None, ..ancestry.breakage(results, first) },
        })
    }

    fn age(&self, ancestry: &Ancestry, commit: usize) -> u64 {
        let first = ancestry.0[commit].runs.iter().map(|run| run.recorded_at).min();
        (self.now - first.unwrap_or(self.now)).max(0) as u64
    }

    /// Those with one failure that comes and goes, on each platform.
    pub(in crate::history) fn flaky_tests(&self, _: &FlakyTests) -> Result<Vec<FlakyTest>> {
        let failed = "SELECT DISTINCT test, name, signature, nullif(source_digest, '') FROM runs
            JOIN failures ON run = runs.id JOIN tests ON test = tests.id WHERE platform = ? ORDER BY name";
        let mut flaky = Vec::new();
        for platform in self.platforms(None)? {
            let ancestry = self.main_line(&platform, Policy::DEFAULT.flaky_days)?;
            let failures: Vec<(i64, Symptom)> = self.rows(failed, [&platform], |row| {
                let (name, signature, digest) = (row.get(1)?, row.get(2)?, row.get(3)?);
                Ok((row.get(0)?, Symptom { name, signature, digest, ..Symptom::default() }))
            })?;
            for failures in failures.chunks(BATCH) {
                let subjects =
                    failures.iter().map(|(id, it)| Subject { test: Some(*id), symptom: Some(it) });
                let all = self.results(&ancestry.0, &Vec::from_iter(subjects))?;
                for ((_, symptom), results) in failures.iter().zip(all) {
                    let Some(reason) = ancestry.flakiness(&results).by_history_alone() else {
                        continue;
                    };
                    let (test_name, platform) = (symptom.name.clone(), platform.clone());
                    flaky.push(FlakyTest { test_name, platform, reason });
                }
            }
        }
        flaky.dedup_by(|a, b| (&a.test_name, &a.platform) == (&b.test_name, &b.platform));
        Ok(flaky)
    }

    pub(in crate::history) fn timeline(&self, query: &TimelineQuery) -> Result<Vec<TestRun>> {
        let (test, mut timeline) = (self.known_test(&query.test)?, Vec::new());
        let signatures = "SELECT signature FROM failures WHERE run = ? AND test = ?";
        for platform in self.platforms(query.platform.as_deref())? {
            for (id, commit) in self.runs_by_commit(&platform)?.into_iter().take(query.limit) {
                let run =
                    self.connection.query_row(&format!("{RUNS} WHERE id = ?"), [id], Run::read)?;
                timeline.push(TestRun {
                    platform: platform.clone(),
                    commit,
                    run: id,
                    recorded_at: run.recorded_at as u64,
                    passed: run.passed.contains(test),
                    passed_on_retry: run.passed_on_retry.contains(test),
                    unsupported: run.unsupported.is_some_and(|tests| tests.contains(test)),
                    failures: self.rows(signatures, [id, test], |row| row.get(0))?,
                });
            }
        }
        Ok(timeline)
    }

    /// The id of a test that the owner names.
    pub(super) fn known_test(&self, name: &str) -> Result<i64> {
        if let Some(id) = self.test_ids([name].into_iter())?[0] {
            return Ok(id);
        }
        // Comments spell a test's name in another way, which ends the same.
        let end = name.rsplit(['/', ' ']).next().unwrap_or(name);
        let select =
            "SELECT name FROM tests WHERE instr(name, ?) ORDER BY length(name), name LIMIT 5";
        let similar = self.rows(select, [end], |row| row.get(0))?;
        Err(HistoryError::UnknownTest { name: name.to_owned(), similar }.into())
    }
}
