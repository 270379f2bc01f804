//! The SQLite file: opening it, bringing it up to date, and its transactions.
//!
//! Each write is one transaction with a rollback journal, so a killed writer leaves the earlier
//! runs whole, and the file can be copied alone whenever nobody writes.

mod ancestry;
mod commits;
mod evidence;
mod health;
mod recording;
mod steering;
mod test_set;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use results::formats::native::seconds_since_1970;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, TransactionBehavior};

use super::error::HistoryError;
use super::protocol::{Record, Stored};
use super::request::{Access, Request};

/// Of the work in a transaction.
pub type Result<T, E = Fault> = std::result::Result<T, E>;

const VERSION: i32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"rlit");
/// How long to wait for other writers.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

/// An open history file.
pub struct Database {
    connection: Connection,
    path: PathBuf,
    /// The file is known to have the tables of `additions.sql`.
    is_migrated: bool,
    /// Seconds since 1970, in place of the system's clock.
    pub(crate) fixed_time: Option<i64>,
}

/// The database at one moment. The modules beside this one add its methods.
pub struct Transaction<'a> {
    connection: &'a Connection,
    /// In seconds since 1970.
    now: i64,
}

/// Why a transaction was given up.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum Fault {
    /// It does not know the file's path yet.
    Sqlite(#[from] rusqlite::Error),
    Request(#[from] HistoryError),
}

impl Database {
    /// Refuses a file that is missing, or is not a history of this version.
    pub fn open(path: &Path) -> Result<Self, HistoryError> {
        if !path.exists() {
            return Err(HistoryError::Missing(path.to_owned()));
        }
        // For writing if possible, since a reader may have to undo what a killed writer began.
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?.checked()
    }

    /// Like `open`, but makes a missing or empty file a history.
    pub fn create(path: &Path) -> Result<Self, HistoryError> {
        let database =
            Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let is_empty = |connection: &Connection| -> Result<bool> {
            Ok(connection
                .query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))?)
        };
        if database.locked(Access::Read, is_empty)? {
            database.locked(Access::Write, |connection| {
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

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, HistoryError> {
        let connection = Connection::open_with_flags(path, flags).and_then(|connection| {
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536")?;
            Ok(connection)
        });
        let path = path.to_owned();
        match connection {
            Ok(connection) => Ok(Self { connection, path, is_migrated: false, fixed_time: None }),
            Err(cause) => Err(HistoryError::Sqlite { path, cause }),
        }
    }

    fn checked(self) -> Result<Self, HistoryError> {
        let identity = |connection: &Connection| {
            let pragma = |name| connection.pragma_query_value(None, name, |row| row.get(0));
            Ok((pragma("application_id")?, pragma("user_version")?))
        };
        match self.locked(Access::Read, identity)? {
            (APPLICATION_ID, VERSION) => Ok(self),
            (APPLICATION_ID, found) => {
                Err(HistoryError::Version { path: self.path, found, supported: VERSION })
            }
            _ => Err(HistoryError::NotAHistory(self.path)),
        }
    }

    /// Does `work` in one of SQLite's transactions, of which only a write is kept.
    fn locked<T>(
        &self,
        access: Access,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T, HistoryError> {
        let attempt = || {
            let behavior = match access {
                Access::Read => TransactionBehavior::Deferred,
                Access::Write => TransactionBehavior::Immediate,
            };
            let transaction = rusqlite::Transaction::new_unchecked(&self.connection, behavior)?;
            let value = work(&transaction)?;
            if access == Access::Write {
                transaction.commit()?;
            }
            Ok(value)
        };
        attempt().map_err(|fault| match fault {
            Fault::Sqlite(cause) => HistoryError::Sqlite { path: self.path.clone(), cause },
            Fault::Request(error) => error,
        })
    }

    /// Like `locked`, with every table there. The first write migrates a released file.
    fn transaction<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T, HistoryError> {
        let now = self.fixed_time.unwrap_or_else(|| seconds_since_1970(SystemTime::now()) as i64);
        let mut is_migrated = self.is_migrated;
        let outcome = self.locked(access, |connection| {
            is_migrated = is_migrated || has_additions(connection)?;
            if !is_migrated {
                let schema = if access == Access::Write { "main" } else { "temp" };
                connection
                    .execute_batch(&include_str!("additions.sql").replace("SCHEMA", schema))?;
                if access == Access::Write {
                    connection.execute_batch("CREATE INDEX children ON commits (first_parent)")?;
                }
            }
            work(&Transaction { connection, now })
        });
        self.is_migrated = is_migrated;
        outcome
    }

    /// Keeps `keep` runs of the record's platform, those of the newest commits.
    pub fn record(&mut self, record: &Record, keep: u32) -> Result<Stored, HistoryError> {
        self.transaction(Access::Write, |transaction| transaction.record(record, keep))
    }

    pub fn ask<R: Request>(&mut self, request: &R) -> Result<R::Answer, HistoryError> {
        self.transaction(R::ACCESS, |transaction| request.answer(transaction))
    }

    /// The bytes of a file that holds the same history.
    pub fn contents(&self) -> Result<Vec<u8>, HistoryError> {
        let folder = tempfile::tempdir()
            .map_err(|cause| HistoryError::Backup { path: std::env::temp_dir(), cause })?;
        let copy = folder.path().join("copy");
        self.connection
            .execute("VACUUM INTO ?", [copy.to_string_lossy()])
            .map_err(|cause| HistoryError::Sqlite { path: self.path.clone(), cause })?;
        std::fs::read(&copy).map_err(|cause| HistoryError::Backup { path: copy, cause })
    }
}

/// Not `table_exists`, which answers from the schema that the connection last read: another
/// process may have migrated the file since.
fn has_additions(connection: &Connection) -> Result<bool> {
    let select = "SELECT count(*) > 0 FROM main.sqlite_schema WHERE name = 'run_details'";
    Ok(connection.query_row(select, [], |row| row.get(0))?)
}

impl Transaction<'_> {
    fn rows<T, C: FromIterator<T>>(
        &self,
        select: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<C> {
        let mut statement = self.connection.prepare(select)?;
        Ok(statement.query_map(parameters, read)?.collect::<rusqlite::Result<C>>()?)
    }

    /// None for a name that no run has.
    fn test_ids<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<Vec<Option<i64>>> {
        let mut find = self.connection.prepare("SELECT id FROM tests WHERE name = ?")?;
        names.map(|name| Ok(find.query_row([name], |row| row.get(0)).optional()?)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::Quarantine;

    fn run_named(run: &str) -> Record {
        Record {
            platform: "P".to_owned(),
            ancestors: vec!["1".repeat(40)],
            run: run.to_owned(),
            passed: vec!["a".to_owned()],
            passed_on_retry: Vec::new(),
            failures: Vec::new(),
            details: None,
        }
    }

    /// Both have read the file's schema before the first one migrates it.
    fn opened_twice(folder: &Path) -> [Database; 2] {
        let path = folder.join("h.db");
        let mut both = [Database::create(&path).unwrap(), Database::create(&path).unwrap()];
        assert!(both[0].record(&run_named("first"), 10).unwrap().stored);
        both
    }

    #[test]
    fn a_writer_notices_that_another_has_migrated_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let [_, mut late] = opened_twice(folder.path());
        assert!(late.record(&run_named("second"), 10).unwrap().stored);
    }

    #[test]
    fn a_reader_notices_that_another_has_migrated_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let [mut writer, mut reader] = opened_twice(folder.path());
        let quarantine = Quarantine {
            test: "a".to_owned(),
            platform: None,
            until: "9999-01-01".to_owned(),
            reason: "flaky".to_owned(),
        };
        writer.ask(&quarantine).unwrap();
        let seen = reader.transaction(Access::Read, |transaction| transaction.quarantines(None));
        assert_eq!(seen.unwrap().len(), 1);
    }
}
