//! Updates a failing test: on copies until the whole test passes, and only then in the user's files.

mod draft;
mod error;
mod expectations;
mod generator;
mod mirror;
mod named_files;
mod readers;
mod search;
mod workspace;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use error::UpdateError;
use readers::Readers;
use results::{FileEdit, Repair, TestCode, TestResult, Update};
use runner::run::{Attempt, FailedTest, Updater};
use search::Search;
use suite::discovery::Test;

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
        let mut search = Search::new(test, folder.path());
        let searched = search.edit_until_passing(failure);
        remarks.clone_from(&search.remarks);
        searched?;
        let update = search.into_update()?;
        let (suite, readers) = (&test.test.suite, self.readers.get_or_init(Readers::default));
        for edit in &update.edits {
            check_paths(edit, &[&*suite.source_root, &suite.exec_root, test.scratch.path()])?;
            if let Some(other) = readers.other_than(test.test, &edit.file) {
                return Err(UpdateError::ReadByAnother { file: edit.file.clone(), other });
            }
        }
        Ok(update)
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

/// A tool's output must not bring this machine's paths into a test.
fn check_paths(edit: &FileEdit, local_folders: &[&Path]) -> Result<(), UpdateError> {
    for folder in local_folders.iter().filter(|folder| folder.parent().is_some()) {
        let name = folder.as_os_str().as_encoded_bytes();
        let count = |contents| memchr::memmem::find_iter(contents, name).count();
        if count(&edit.after) > count(&edit.before) {
            return Err(UpdateError::LocalPath { file: edit.file.clone(), folder: folder.into() });
        }
    }
    Ok(())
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
