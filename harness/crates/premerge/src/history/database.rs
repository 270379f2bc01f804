//! The SQLite file: opening it, adding a run, and forgetting old ones.
//!
//! Each write is one transaction with a rollback journal, so a killed writer leaves the earlier
//! runs whole, and the file can be copied alone whenever nobody writes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use results::formats::native::{digest, seconds_since_1970};
use rusqlite::{Connection, OpenFlags, TransactionBehavior, params};

use super::error::HistoryError;
use super::evidence;
use super::protocol::{FlakyTest, MAX_ANCESTORS, Query, Record, Stored};
use super::test_set::TestSet;
use crate::verdict::Advice;

type Result<T> = std::result::Result<T, HistoryError>;

const VERSION: i32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"rlit");
/// How long to wait for other writers.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

/// An open history file.
pub struct Database {
    connection: Connection,
    path: PathBuf,
}

fn now() -> i64 {
    seconds_since_1970(SystemTime::now()) as i64
}

impl Database {
    /// Refuses a file that is missing, or is not a history of this version.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(HistoryError::Missing(path.to_owned()));
        }
        // For writing if possible, since a reader may have to undo what a killed writer began.
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?.checked()
    }

    /// Like `open`, but makes a missing or empty file a history.
    pub fn create(path: &Path) -> Result<Self> {
        let mut database =
            Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let is_empty = |connection: &Connection| {
            connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))
        };
        if database.transaction(TransactionBehavior::Deferred, is_empty)? {
            database.transaction(TransactionBehavior::Immediate, |connection| {
                // Another writer may have come first.
                if is_empty(connection)? {
                    connection.execute_batch(include_str!("schema.sql"))?;
                    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
                    connection.pragma_update(None, "user_version", VERSION)?;
                }
                Ok(())
            })?;
        }
        database.checked()
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, flags).and_then(|connection| {
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536")?;
            Ok(connection)
        });
        match connection {
            Ok(connection) => Ok(Self { connection, path: path.to_owned() }),
            Err(cause) => Err(HistoryError::Sqlite { path: path.to_owned(), cause }),
        }
    }

    fn checked(mut self) -> Result<Self> {
        match self.transaction(TransactionBehavior::Deferred, identity)? {
            (APPLICATION_ID, VERSION) => Ok(self),
            (APPLICATION_ID, found) => {
                Err(HistoryError::Version { path: self.path, found, supported: VERSION })
            }
            _ => Err(HistoryError::NotAHistory(self.path)),
        }
    }

    fn transaction<T>(
        &mut self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let outcome = self.connection.transaction_with_behavior(behavior).and_then(|transaction| {
            let value = work(&transaction)?;
            transaction.commit().map(|()| value)
        });
        outcome.map_err(|cause| HistoryError::Sqlite { path: self.path.clone(), cause })
    }

    /// Keeps the `keep` latest runs of the record's platform.
    pub fn record(&mut self, record: &Record, keep: u32) -> Result<Stored> {
        let commit = record.ancestors.first().ok_or(HistoryError::NoCommit)?;
        let digest = run_digest(record);
        self.transaction(TransactionBehavior::Immediate, |connection| {
            let mut link = connection.prepare("INSERT OR IGNORE INTO commits VALUES (?, ?)")?;
            for pair in record.ancestors.windows(2).take(MAX_ANCESTORS) {
                link.execute([&pair[0], &pair[1]])?;
            }
            let mut same = connection.prepare(
                "SELECT 1 FROM runs WHERE platform = ? AND commit_id = ? AND digest = ?",
            )?;
            let stored = !same.exists([&record.platform, commit, &digest])?;
            if stored {
                insert(connection, record, commit, &digest)?;
                forget(connection, &record.platform, keep)?;
            }
            Ok(Stored { stored })
        })
    }

    /// Advice for each of the query's failures, in order.
    pub fn advise(&mut self, query: &Query) -> Result<Vec<Advice>> {
        self.transaction(TransactionBehavior::Deferred, |connection| {
            evidence::advise(connection, query, now())
        })
    }

    /// On each platform, as seen from its latest run.
    pub fn flaky_tests(&mut self) -> Result<Vec<FlakyTest>> {
        self.transaction(TransactionBehavior::Deferred, |connection| {
            evidence::flaky_tests(connection, now())
        })
    }
}

fn identity(connection: &Connection) -> rusqlite::Result<(i32, i32)> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get(0));
    Ok((pragma("application_id")?, pragma("user_version")?))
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

fn insert(
    connection: &Connection,
    record: &Record,
    commit: &str,
    digest: &str,
) -> rusqlite::Result<()> {
    let mut all_tests = connection.prepare("SELECT name, id FROM tests")?;
    let mut ids: HashMap<String, i64> = all_tests
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<rusqlite::Result<_>>()?;
    let mut add_test = connection.prepare("INSERT INTO tests (name) VALUES (?)")?;
    let mut id_of = |name: &String| match ids.get(name) {
        Some(&id) => Ok(id),
        None => add_test.insert([name]).inspect(|&id| _ = ids.insert(name.clone(), id)),
    };
    let mut sets = [TestSet::default(), TestSet::default()];
    for (set, names) in sets.iter_mut().zip([&record.passed, &record.passed_on_retry]) {
        names.iter().try_for_each(|name| id_of(name).map(|id| set.insert(id)))?;
    }
    let mut add_run = connection.prepare("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
    let run =
        add_run.insert(params![record.platform, commit, digest, now(), sets[0].0, sets[1].0])?;
    let mut add_failure = connection
        .prepare("INSERT OR IGNORE INTO failures VALUES (?, ?, ifnull(?, ''), ifnull(?, ''))")?;
    for failure in &record.failures {
        add_failure.execute(params![
            run,
            id_of(&failure.name)?,
            failure.signature,
            failure.digest
        ])?;
    }
    Ok(())
}

/// Drops the oldest runs, and then what only they needed.
fn forget(connection: &Connection, platform: &str, keep: u32) -> rusqlite::Result<()> {
    let old = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE platform = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
    if connection.execute(old, params![platform, keep])? == 0 {
        return Ok(());
    }
    let mut used = TestSet::default();
    let mut sets =
        connection.prepare("SELECT passed FROM runs UNION ALL SELECT passed_on_retry FROM runs")?;
    for set in sets.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
        used.add_all(&set?);
    }
    let ids = |select: &str| {
        connection
            .prepare(select)?
            .query_map([], |row| row.get(0))?
            .collect::<rusqlite::Result<Vec<i64>>>()
    };
    ids("SELECT test FROM failures")?.into_iter().for_each(|id| used.insert(id));
    let mut drop_test = connection.prepare("DELETE FROM tests WHERE id = ?")?;
    for id in ids("SELECT id FROM tests")?.into_iter().filter(|&id| !used.contains(id)) {
        drop_test.execute([id])?;
    }
    // Links between commits are few and small, so only the very old ones go.
    connection
        .execute("DELETE FROM commits WHERE rowid <= (SELECT max(rowid) FROM commits) - 100000", [])
        .map(drop)
}
