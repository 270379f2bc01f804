//! Gathers what main's runs say about a change's failures and unsupported tests.

use std::collections::HashMap;

use super::ancestry::{Ancestry, BATCH, Commit, Seen, Subject};
use super::test_set::TestSet;
use super::{Result, Transaction};
use crate::history::{Answer, Evidence, LastRun, Outcome, Query};

impl Transaction<'_> {
    pub(in crate::history) fn evidence(&self, query: &Query) -> Result<Answer> {
        let load = |line: &[String]| self.ancestry(&query.platform, line, query.policy.flaky_days);
        let unsupported = self.test_ids(query.unsupported.iter().map(String::as_str))?;
        // Most changes have no failure, and the base alone tells which tests they stop.
        let mut ancestry = load(query.ancestors.get(..1).unwrap_or_default())?;
        let is_settled = ancestry.0.first().is_some_and(|base| {
            unsupported
                .iter()
                .flatten()
                .all(|&test| has_run(base, test, &TestSet::default()).is_some())
        });
        if !(is_settled && query.failures.is_empty()) {
            ancestry = load(&self.line_from(&query.ancestors)?)?;
        }
        let has_ancestor = !ancestry.0.is_empty();
        let any_run = "SELECT 1 FROM runs WHERE platform = ?";
        Ok(Answer {
            is_platform_known: has_ancestor
                || self.connection.prepare(any_run)?.exists([&query.platform])?,
            has_ancestor,
            failures: self.of_failures(query, &ancestry)?,
            last_runs: self.last_runs(&unsupported, &ancestry.0)?,
        })
    }

    fn of_failures(&self, query: &Query, ancestry: &Ancestry) -> Result<Vec<Evidence>> {
        let Query { platform, ancestors, policy, failures, .. } = query;
        let mut all = Vec::new();
        if failures.is_empty() {
            return Ok(all);
        }
        let mut next = Vec::new();
        let may_lack_base = |nearest: &Commit| {
            nearest.place.distance > 0 || nearest.runs.iter().any(|run| !run.is_whole)
        };
        if ancestry.0.first().is_some_and(may_lack_base)
            && let Some(commit) =
                self.next_recorded(platform, &ancestors[0], policy.max_distance)?
        {
            next = self.ancestry(platform, &[commit], policy.flaky_days)?.0;
        }
        let place = |commit: usize| ancestry.0[commit].place.clone();
        let quarantines = self.quarantines(Some(platform))?;
        let quarantines: HashMap<_, _> = quarantines.iter().map(|it| (&it.test, it)).collect();
        for symptoms in failures.chunks(BATCH) {
            let ids = self.test_ids(symptoms.iter().map(|symptom| symptom.name.as_str()))?;
            let subject = |(test, symptom)| Subject { test, symptom: Some(symptom) };
            let subjects: Vec<_> = ids.into_iter().zip(symptoms).map(subject).collect();
            let later = if next.is_empty() { Vec::new() } else { self.results(&next, &subjects)? };
            for (at, results) in self.results(&ancestry.0, &subjects)?.iter().enumerate() {
                let (nearest, streak) =
                    (results.iter().position(Seen::tells), Ancestry::streak(results));
                let last_seen = results.iter().position(|seen| seen.same_failures > 0);
                let is_mended =
                    |seen: &&Vec<Seen>| seen[0].has_run() && !seen[0].only_failed_alike();
                all.push(Evidence {
                    nearest: nearest.or((!results.is_empty()).then_some(0)).map(place),
                    outcome: nearest.map_or(Outcome::NotRun, |at| results[at].outcome()),
                    streak: streak.len(),
                    is_steady: Ancestry::is_steady(results, &streak),
                    breakage: streak.last().map(|&first| ancestry.breakage(results, first)),
                    mended_at: later
                        .get(at)
                        .filter(is_mended)
                        .map(|_| next[0].place.commit.clone()),
                    last_pass: results
                        .iter()
                        .position(|seen| seen.passes > 0)
                        .map(|at| place(at).distance),
                    last_seen: last_seen.map(place),
                    flakiness: ancestry.flakiness(results),
                    quarantine: quarantines.get(&symptoms[at].name).copied().cloned(),
                });
            }
        }
        Ok(all)
    }

    fn last_runs(&self, unsupported: &[Option<i64>], commits: &[Commit]) -> Result<Vec<LastRun>> {
        let mut open: Vec<(usize, i64)> =
            unsupported.iter().enumerate().filter_map(|(at, id)| Some((at, (*id)?))).collect();
        let (mut last_runs, mut unsupported_at) = (Vec::new(), Vec::new());
        for commit in commits {
            if open.is_empty() {
                break;
            }
            let mut failed = TestSet::default();
            for run in &commit.runs {
                let select = "SELECT test FROM failures WHERE run = ?";
                self.rows::<_, ()>(select, [run.id], |row| row.get(0).map(|id| failed.insert(id)))?;
            }
            open.retain(|&(at, test)| {
                let found = has_run(commit, test, &failed);
                match found {
                    Some(true) => last_runs.push(LastRun { test: at, unsupported_at: None }),
                    Some(false) => unsupported_at.push((at, test, commit.place.distance)),
                    None => {}
                }
                found.is_none()
            });
        }
        let mut ever_passed = TestSet::default();
        commits.iter().flat_map(|it| &it.runs).for_each(|run| ever_passed.add_all(&run.passed.0));
        for (at, test, distance) in unsupported_at {
            if distance > 0 && ever_passed.contains(test) {
                last_runs.push(LastRun { test: at, unsupported_at: Some(distance) });
            }
        }
        last_runs.sort_by_key(|run| run.test);
        Ok(last_runs)
    }
}

/// False if the test was unsupported at `commit`, and None if it has no result there.
fn has_run(commit: &Commit, test: i64, failed: &TestSet) -> Option<bool> {
    if failed.contains(test) || commit.runs.iter().any(|run| run.has_passed(test)) {
        return Some(true);
    }
    commit.runs.iter().any(|run| run.is_unsupported(test)).then_some(false)
}
