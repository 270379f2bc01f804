//! How main's commits follow each other. Runs arrive in any order, so their numbers do not tell.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rusqlite::OptionalExtension;
use serde_json::json;

use super::{Result, Transaction};
use crate::history::{MAX_ANCESTORS, OnMain};

impl Transaction<'_> {
    /// Stores that each of `line` has the next as its first parent.
    pub(super) fn link(&self, line: &[String]) -> Result<()> {
        let mut link = self.connection.prepare("INSERT OR IGNORE INTO commits VALUES (?, ?)")?;
        for pair in line.windows(2).take(MAX_ANCESTORS) {
            link.execute([&pair[0], &pair[1]])?;
        }
        Ok(())
    }

    /// Takes `commit` off main, and then its ancestors, until a run or a later commit needs one.
    pub(super) fn unlink(&self, commit: &str) -> Result<()> {
        let mut unlink = self.connection.prepare(
            "DELETE FROM commits WHERE id = ?1
             AND NOT EXISTS (SELECT 1 FROM runs WHERE commit_id = ?1)
             AND NOT EXISTS (SELECT 1 FROM commits WHERE first_parent = ?1) RETURNING first_parent",
        )?;
        let mut next = Some(commit.to_owned());
        while let Some(commit) = next {
            next = unlink.query_row([commit], |row| row.get(0)).optional()?;
        }
        Ok(())
    }

    pub(in crate::history) fn on_main(&self, OnMain { commits }: &OnMain) -> Result<Vec<String>> {
        let select = "SELECT value FROM json_each(?)
            WHERE value IN (SELECT id FROM commits) OR value IN (SELECT first_parent FROM commits)
            OR value IN (SELECT commit_id FROM runs)";
        self.rows(select, [json!(commits).to_string()], |row| row.get(0))
    }

    /// `start`, which is a commit and some of its first parents, and then the stored ones.
    pub(super) fn line_from(&self, start: &[String]) -> Result<Vec<String>> {
        let mut line = start[..start.len().min(MAX_ANCESTORS)].to_vec();
        let mut parent =
            self.connection.prepare("SELECT first_parent FROM commits WHERE id = ?")?;
        while line.len() < MAX_ANCESTORS
            && let Some(oldest) = line.last()
            && let Some(next) = parent.query_row([oldest], |row| row.get(0)).optional()?
        {
            line.push(next);
        }
        Ok(line)
    }

    /// The first commit after `commit`, and within `limit` of it, that `platform` has a run of.
    pub(super) fn next_recorded(
        &self,
        platform: &str,
        commit: &str,
        limit: usize,
    ) -> Result<Option<String>> {
        let select = "WITH RECURSIVE later (id, distance) AS (
                SELECT ?2, 0 UNION
                SELECT commits.id, distance + 1 FROM commits JOIN later ON first_parent = later.id
                WHERE distance < ?3)
            SELECT commit_id FROM later JOIN runs ON platform = ?1 AND commit_id = later.id
            WHERE distance > 0 ORDER BY distance LIMIT 1";
        let parameters = (platform, commit, limit.min(MAX_ANCESTORS) as i64);
        Ok(self.connection.query_row(select, parameters, |row| row.get(0)).optional()?)
    }

    /// Each run of `platform` and its commit, with the newest commit first. A commit is as old as
    /// the first run of it or of any descendant, which also orders the commits of two branches.
    pub(super) fn runs_by_commit(&self, platform: &str) -> Result<Vec<(i64, String)>> {
        let select = "SELECT id, commit_id FROM runs WHERE platform = ? ORDER BY id";
        let mut runs: Vec<(i64, String)> =
            self.rows(select, [platform], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let parents: HashMap<String, String> =
            self.rows("SELECT * FROM commits", [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let (mut ages, mut seen) = (HashMap::new(), HashSet::new());
        for (run, commit) in &runs {
            let line = std::iter::successors(Some(commit), |&commit| parents.get(commit));
            for (distance, commit) in line.take_while(|&commit| seen.insert(commit)).enumerate() {
                ages.insert(commit.clone(), (Reverse(*run), distance));
            }
        }
        runs.sort_by_key(|(run, commit)| (ages[commit], Reverse(*run)));
        Ok(runs)
    }
}
