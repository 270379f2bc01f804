//! What a report says about its run as a whole.

use serde::{Deserialize, Serialize};
use system::text::counted;

/// How a run fell short of testing all that it selected. The default is a complete run.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStatus {
    /// Selected tests that have no result.
    pub unfinished: usize,
    /// Errors that belong to no test.
    pub errors: usize,
    /// `--no-execute` or a config switched execution off, so that no command ran.
    pub no_execute: bool,
}

impl RunStatus {
    /// Whether the results are all that there is to know of the run.
    pub fn is_complete(&self) -> bool {
        *self == Self::default()
    }

    pub fn problem(&self) -> Option<String> {
        if self.no_execute {
            Some(
                "the run had --no-execute or a config's noExecute, so its passes mean nothing"
                    .into(),
            )
        } else if self.unfinished > 0 {
            Some(format!(
                "the run was cut short, and {} did not finish",
                counted(self.unfinished, "test")
            ))
        } else {
            (self.errors > 0)
                .then(|| format!("the run had {} outside its tests", counted(self.errors, "error")))
        }
    }
}
