//! Carries out the owner's corrections.

use rusqlite::Row;

use super::{Result, Transaction};
use crate::history::health::utc;
use crate::history::{Forget, ForgottenRun, HistoryError, Quarantine, Unquarantine};

const MAX_REASON: usize = 300;
/// As short as git makes an id.
const MIN_COMMIT_ID: usize = 7;
const QUARANTINE: &str = "test, nullif(platform, ''), until, reason";

fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(HistoryError::Refused(cause.into()).into())
}

fn read_quarantine(row: &Row<'_>) -> rusqlite::Result<Quarantine> {
    Ok(Quarantine {
        test: row.get(0)?,
        platform: row.get(1)?,
        until: row.get(2)?,
        reason: row.get(3)?,
    })
}

impl Transaction<'_> {
    fn today(&self) -> String {
        format!("{:.10}", utc(self.now as u64))
    }

    /// Those in force on `platform`, or anywhere. A test's own comes after one for all platforms.
    pub(super) fn quarantines(&self, platform: Option<&str>) -> Result<Vec<Quarantine>> {
        let select = format!(
            "SELECT {QUARANTINE} FROM quarantines
             WHERE until >= ? AND platform IN ('', ifnull(?, platform)) ORDER BY test, platform"
        );
        self.rows(&select, (self.today(), platform), read_quarantine)
    }

    pub(in crate::history) fn quarantine(&self, quarantine: &Quarantine) -> Result<Quarantine> {
        let Quarantine { test, platform, until, reason } = quarantine;
        if until.len() != 10 || humantime::parse_rfc3339(&format!("{until}T00:00:00Z")).is_err() {
            return refuse(format!("{until:?} is not a date such as {}", self.today()));
        } else if *until < self.today() {
            return refuse(format!("{until} has passed"));
        } else if reason.trim().is_empty()
            || reason.len() > MAX_REASON
            || reason.contains(char::is_control)
        {
            return refuse(format!("a reason is one line of 1 to {MAX_REASON} bytes"));
        }
        self.known_test(test)?;
        self.platforms(platform.as_deref())?;
        let add = "INSERT OR REPLACE INTO quarantines VALUES (?, ifnull(?, ''), ?, ?)";
        self.connection.execute(add, (test, platform, until, reason))?;
        Ok(quarantine.clone())
    }

    pub(in crate::history) fn unquarantine(
        &self,
        request: &Unquarantine,
    ) -> Result<Vec<Quarantine>> {
        let Unquarantine { test, platform } = request;
        let remove = format!(
            "DELETE FROM quarantines WHERE test = ? AND platform = ifnull(?, platform) RETURNING {QUARANTINE}"
        );
        let lifted: Vec<_> = self.rows(&remove, (test, platform), read_quarantine)?;
        if self.quarantines(platform.as_deref())?.iter().any(|left| left.test == *test) {
            return refuse(format!(
                "{test:?} is quarantined on all platforms; name none to lift that"
            ));
        } else if lifted.is_empty() {
            self.known_test(test)?;
            return refuse(format!("{test:?} is not quarantined"));
        }
        Ok(lifted)
    }

    pub(in crate::history) fn forget(&self, request: &Forget) -> Result<Vec<ForgottenRun>> {
        let Forget { run, commit, platform } = request;
        if commit.as_ref().map_or(run.is_none(), |start| start.len() < MIN_COMMIT_ID) {
            return refuse(format!("name a run, or a commit by {MIN_COMMIT_ID} digits or more"));
        }
        let remove =
            "DELETE FROM runs WHERE id = ifnull(?, id) AND instr(commit_id, ifnull(?, '')) = 1
            AND platform = ifnull(?, platform) RETURNING id, commit_id, platform";
        let runs: Vec<_> = self.rows(remove, (run, commit, platform), |row| {
            Ok(ForgottenRun { run: row.get(0)?, commit: row.get(1)?, platform: row.get(2)? })
        })?;
        let Some(first) = runs.first() else { return refuse("the history has no such run") };
        if runs.iter().any(|run| run.commit != first.commit) {
            return refuse("several commits start so; give more digits");
        }
        // The run may be a branch's, recorded by mistake.
        self.unlink(&first.commit)?;
        Ok(runs)
    }
}
