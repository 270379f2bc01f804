//! Gathers from the database what a test did at each recorded ancestor of a commit.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, Result};

use super::judgement::{self, CommitResults};
use super::protocol::{FlakyTest, MAX_ANCESTORS, Policy, Query, Symptom};
use super::test_set::TestSet;
use crate::verdict::Advice;

struct Run {
    id: i64,
    /// An index into the recorded commits.
    commit: usize,
    passed: TestSet,
    passed_on_retry: TestSet,
}

struct Commit {
    id: String,
    distance: usize,
    is_recent: bool,
}

/// The recorded part of one line of first parents, the nearest commit first.
struct Ancestry {
    commits: Vec<Commit>,
    runs: Vec<Run>,
}

impl Ancestry {
    fn load(
        connection: &Connection,
        platform: &str,
        given: &[String],
        policy: Policy,
        now: i64,
    ) -> Result<Self> {
        let mut ancestors = given[..given.len().min(MAX_ANCESTORS)].to_vec();
        let mut parent = connection.prepare("SELECT first_parent FROM commits WHERE id = ?")?;
        while ancestors.len() < MAX_ANCESTORS
            && let Some(oldest) = ancestors.last()
            && let Some(next) = parent.query_row([oldest], |row| row.get(0)).optional()?
        {
            ancestors.push(next);
        }
        let mut seen = HashSet::new();
        let recent_from = now - i64::from(policy.flaky_days) * 24 * 3600;
        let mut select = connection.prepare(
            "SELECT id, passed, passed_on_retry, recorded_at FROM runs WHERE platform = ? AND commit_id = ?",
        )?;
        let (mut commits, mut runs) = (Vec::new(), Vec::new());
        for (distance, id) in ancestors.iter().enumerate().take_while(|(_, id)| seen.insert(*id)) {
            let (mut rows, mut latest) = (select.query([platform, id])?, None::<i64>);
            while let Some(row) = rows.next()? {
                let (passed, passed_on_retry) = (TestSet(row.get(1)?), TestSet(row.get(2)?));
                runs.push(Run { id: row.get(0)?, commit: commits.len(), passed, passed_on_retry });
                latest = latest.max(Some(row.get(3)?));
            }
            commits.extend(latest.map(|latest| Commit {
                id: id.clone(),
                distance,
                is_recent: latest > recent_from,
            }));
        }
        Ok(Self { commits, runs })
    }

    /// For each symptom, its results at each commit.
    fn results(
        &self,
        connection: &Connection,
        symptoms: &[Symptom],
    ) -> Result<Vec<Vec<CommitResults<'_>>>> {
        let mut find = connection.prepare("SELECT id FROM tests WHERE name = ?")?;
        let (mut all, mut by_test) = (Vec::new(), HashMap::<i64, Vec<usize>>::new());
        for (at, symptom) in symptoms.iter().enumerate() {
            let mut results: Vec<_> = self.commits.iter().map(Commit::no_results).collect();
            if let Some(test) = find.query_row([&symptom.name], |row| row.get(0)).optional()? {
                by_test.entry(test).or_default().push(at);
                for run in &self.runs {
                    let on_retry = usize::from(run.passed_on_retry.contains(test));
                    results[run.commit].passes += usize::from(run.passed.contains(test)) + on_retry;
                    results[run.commit].passes_on_retry += on_retry;
                }
            }
            all.push(results);
        }
        let mut select = connection
            .prepare("SELECT test, signature, source_digest FROM failures WHERE run = ?")?;
        for run in &self.runs {
            let mut rows = select.query([run.id])?;
            while let Some(row) = rows.next()? {
                for &at in by_test.get(&row.get(0)?).into_iter().flatten() {
                    let (signature, digest) =
                        (row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str()?);
                    let is_same_source =
                        symptoms[at].digest.as_deref().unwrap_or_default() == digest;
                    let is_same = is_same_source
                        && !signature.is_empty()
                        && symptoms[at].signature.as_deref() == Some(signature);
                    let at_commit = &mut all[at][run.commit];
                    at_commit.same_failures += usize::from(is_same);
                    at_commit.other_failures += usize::from(!is_same);
                    at_commit.has_other_source |= !is_same_source;
                }
            }
        }
        Ok(all)
    }
}

impl Commit {
    fn no_results(&self) -> CommitResults<'_> {
        CommitResults {
            commit: &self.id,
            distance: self.distance,
            is_recent: self.is_recent,
            ..CommitResults::default()
        }
    }
}

/// How many symptoms are looked up together, which bounds the memory that a query takes.
const BATCH: usize = 4096;

/// `now` is in seconds since 1970.
pub fn advise(connection: &Connection, query: &Query, now: i64) -> Result<Vec<Advice>> {
    let ancestry =
        Ancestry::load(connection, &query.platform, &query.ancestors, query.policy, now)?;
    let mut all = Vec::new();
    for symptoms in query.failures.chunks(BATCH) {
        let results = ancestry.results(connection, symptoms)?;
        all.extend(
            symptoms
                .iter()
                .zip(results)
                .map(|(symptom, seen)| judgement::judge(symptom, &seen, query.policy)),
        );
    }
    Ok(all)
}

/// On each platform, as seen from its latest run.
pub fn flaky_tests(connection: &Connection, now: i64) -> Result<Vec<FlakyTest>> {
    let mut latest =
        connection.prepare("SELECT platform, commit_id, max(id) FROM runs GROUP BY platform")?;
    let mut failed = connection.prepare(
        "SELECT DISTINCT name, signature, nullif(source_digest, '') FROM runs
         JOIN failures ON run = runs.id JOIN tests ON test = tests.id WHERE platform = ? ORDER BY name",
    )?;
    let mut flaky = Vec::new();
    for row in latest.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
        let (platform, commit) = row?;
        let ancestry = Ancestry::load(connection, &platform, &[commit], Policy::DEFAULT, now)?;
        let symptom = |row: &rusqlite::Row<'_>| {
            Ok(Symptom {
                name: row.get(0)?,
                signature: row.get(1)?,
                digest: row.get(2)?,
                was_retried: false,
            })
        };
        let symptoms: Vec<Symptom> =
            failed.query_map([&platform], symptom)?.collect::<Result<_>>()?;
        let mut listed = BTreeSet::new();
        for symptoms in symptoms.chunks(BATCH) {
            for (symptom, seen) in symptoms.iter().zip(ancestry.results(connection, symptoms)?) {
                let reason = judgement::flakiness(&seen).filter(|_| listed.insert(&symptom.name));
                flaky.extend(reason.map(|reason| FlakyTest {
                    test_name: symptom.name.clone(),
                    platform: platform.clone(),
                    reason,
                }));
            }
        }
    }
    Ok(flaky)
}
