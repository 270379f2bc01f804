//! Adds a run, and drops the runs of the oldest commits.

use std::collections::HashMap;

use results::formats::native::digest;
use rusqlite::params;

use super::test_set::TestSet;
use super::{Result, Transaction};
use crate::history::{HistoryError, Record, Stored};

impl Transaction<'_> {
    pub(super) fn record(&self, record: &Record, keep: u32) -> Result<Stored> {
        let commit = record.ancestors.first().ok_or(HistoryError::NoCommit)?;
        let digest = run_digest(record);
        self.link(&record.ancestors)?;
        let same = "SELECT 1 FROM runs WHERE platform = ? AND commit_id = ? AND digest = ?";
        let stored = !self.connection.prepare(same)?.exists([&record.platform, commit, &digest])?;
        if stored {
            self.insert(record, commit, &digest)?;
            self.prune(&record.platform, keep as usize)?;
        }
        Ok(Stored { stored })
    }

    fn insert(&self, record: &Record, commit: &str, digest: &str) -> Result<()> {
        let connection = self.connection;
        let mut ids: HashMap<String, i64> =
            self.rows("SELECT name, id FROM tests", [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut add_test = connection.prepare("INSERT INTO tests (name) VALUES (?)")?;
        let mut id_of = |name: &String| match ids.get(name) {
            Some(&id) => Ok(id),
            None => add_test.insert([name]).inspect(|&id| _ = ids.insert(name.clone(), id)),
        };
        let mut bits = |names: &[String]| -> Result<Vec<u8>> {
            let mut set = TestSet::default();
            names.iter().try_for_each(|name| id_of(name).map(|id| set.insert(id)))?;
            Ok(set.0)
        };
        let (passed, on_retry) = (bits(&record.passed)?, bits(&record.passed_on_retry)?);
        let mut add_run = connection.prepare("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
        let run =
            add_run.insert(params![record.platform, commit, digest, self.now, passed, on_retry])?;
        if let Some(details) = &record.details {
            let values = params![
                run,
                bits(&details.unsupported)?,
                bits(&details.failed_reruns)?,
                details.is_whole
            ];
            connection.execute("INSERT INTO run_details VALUES (?, ?, ?, ?)", values)?;
        }
        let mut add_failure = connection.prepare(
            "INSERT OR IGNORE INTO failures VALUES (?, ?, ifnull(?, ''), ifnull(?, ''))",
        )?;
        for failure in &record.failures {
            let test = id_of(&failure.name)?;
            add_failure.execute(params![run, test, failure.signature, failure.digest])?;
        }
        Ok(())
    }

    /// Drops all but `keep` runs, and then what only they needed.
    fn prune(&self, platform: &str, keep: usize) -> Result<()> {
        let count = "SELECT count(*) FROM runs WHERE platform = ?";
        if self.connection.query_row(count, [platform], |row| row.get::<_, i64>(0))? <= keep as i64
        {
            return Ok(());
        }
        for (run, _) in self.runs_by_commit(platform)?.into_iter().skip(keep) {
            self.connection.execute("DELETE FROM runs WHERE id = ?", [run])?;
        }
        let mut used = TestSet::default();
        let mut sets = self.connection.prepare(
            "SELECT passed FROM runs UNION ALL SELECT passed_on_retry FROM runs
             UNION ALL SELECT unsupported FROM run_details",
        )?;
        for set in sets.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
            used.add_all(&set?);
        }
        let ids = |select: &str| self.rows::<i64, Vec<_>>(select, [], |row| row.get(0));
        ids("SELECT test FROM failures")?.into_iter().for_each(|id| used.insert(id));
        let mut drop_test = self.connection.prepare("DELETE FROM tests WHERE id = ?")?;
        for id in ids("SELECT id FROM tests")?.into_iter().filter(|&id| !used.contains(id)) {
            drop_test.execute([id])?;
        }
        // Links between commits are few and small, so only the very old ones go.
        let old = "DELETE FROM commits WHERE rowid <= (SELECT max(rowid) FROM commits) - 100000";
        self.connection.execute(old, [])?;
        Ok(())
    }
}

/// The same for the same run, in whatever order its files were given.
fn run_digest(record: &Record) -> String {
    let failures = record.failures.iter().map(|failure| {
        format!("{} {}", failure.name, failure.signature.as_deref().unwrap_or_default())
    });
    let failures: Vec<String> = failures.collect();
    let sorted = [&record.passed, &record.passed_on_retry, &failures].map(|names| {
        let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
        names.sort_unstable();
        names.join("\n")
    });
    digest(format!("{}\0{}", record.run, sorted.join("\0")))
}
