//! Updates a failing test: on copies until the whole test passes, and only then in the user's files.

mod config_updaters;
mod draft;
mod error;
mod expectations;
mod generator;
mod mirror;
mod named_files;
mod readers;
mod search;
pub mod summary;
mod workspace;

use std::sync::{Arc, OnceLock};

use error::UpdateError;
use readers::Readers;
use results::{FileEdit, Repair, TestCode, TestResult, Update};
use runner::run::{Attempt, FailedTest, Updater};
use suite::discovery::Test;
use workspace::Workspace;

use crate::files;

/// What is done with the edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UpdateMode {
    /// `--propose-updates`: they are added to the failure, and no file changes.
    Propose,
    /// `--update-tests`: they are made, and kept if the test then passes.
    Write,
}

/// Updates the failing tests of one run.
#[derive(Debug)]
pub struct TestUpdater {
    mode: UpdateMode,
    readers: OnceLock<Readers>,
}

impl TestUpdater {
    pub fn new(mode: UpdateMode) -> Self {
        Self { mode, readers: OnceLock::new() }
    }

    /// What is still worth saying if it fails is left in `remarks`.
    fn find_update(
        &self,
        test: &FailedTest<'_>,
        failure: &Attempt,
        remarks: &mut Vec<String>,
    ) -> Result<Update, UpdateError> {
        let triples = test.test.config.triples.len().max(test.settings.command_line.triples.len());
        if test.test.triple.is_some() && triples > 1 {
            return Err(UpdateError::SeveralTriples);
        }
        let folder = test.scratch.job_folder().map_err(UpdateError::Scratch)?;
        let mut workspace = Workspace::new(test, folder.path());
        let edits = search::edit_until_passing(&mut workspace, failure);
        *remarks = workspace.remarks;
        let (edits, readers) = (edits?, self.readers.get_or_init(Readers::default));
        for FileEdit { file, .. } in &edits {
            if let Some(other) = readers.other_than(test.test, file) {
                return Err(UpdateError::ReadByAnother { file: file.clone(), other });
            }
        }
        Ok(Update { edits, remarks: remarks.clone() })
    }
}

impl Updater for TestUpdater {
    fn prepare(&self, discovered: &[Arc<Test>]) {
        self.readers.get_or_init(|| Readers::new(discovered));
    }

    fn update(&self, test: &FailedTest<'_>, failure: Attempt) -> TestResult {
        let mut remarks = Vec::new();
        let outcome = self.find_update(test, &failure, &mut remarks).and_then(|update| {
            if self.mode == UpdateMode::Propose {
                return Ok((None, Repair::Proposed(update)));
            }
            let passed = write_and_rerun(test, &update.edits)?;
            Ok((Some(TestResult { code: TestCode::Fixed, ..passed }), Repair::Made(update)))
        });
        let (result, repair) = match outcome {
            Ok((fixed, repair)) => (fixed.unwrap_or(failure.result), repair),
            Err(UpdateError::UpdaterBroke(result)) => return *result,
            Err(error) => (failure.result, Repair::Refused { reason: error.to_string(), remarks }),
        };
        TestResult { repair: Some(Box::new(repair)), ..result }
    }
}

/// Gives the result of the edited test if it passes, and otherwise puts the files back.
fn write_and_rerun(test: &FailedTest<'_>, edits: &[FileEdit]) -> Result<TestResult, UpdateError> {
    let mut written = 0;
    let saved = edits.iter().try_for_each(|edit| {
        files::replace(&edit.file, &edit.before, &edit.after).map(|()| written += 1)
    });
    let error = match saved.map(|()| (test.rerun)(None).result) {
        Ok(result) if result.code == TestCode::Pass => return Ok(result),
        Ok(_) => UpdateError::FailedAgain,
        Err(error) => error.into(),
    };
    for edit in &edits[..written] {
        files::replace(&edit.file, &edit.after, &edit.before)?;
    }
    Err(error)
}
