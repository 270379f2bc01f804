//! The edits that have been made to one test so far, none of them in the user's files.
//!
//! Edits of CHECK lines are drafts that only FileCheck sees. Any other edit needs a [`Mirror`].

use std::path::{Path, PathBuf};

use results::FileEdit;
use runner::run::{Attempt, FailedTest, Trial};
use runner::shell::{CheckCall, Drafts};
use suite::script::TestPaths;
use system::paths;

use super::draft::{self, Draft};
use super::error::UpdateError;
use super::mirror::Mirror;
use crate::files::{self, FileError};

pub struct Workspace<'a> {
    pub test: &'a FailedTest<'a>,
    pub folder: PathBuf,
    /// Which script or updater has run, and what it said.
    pub remarks: Vec<String>,
    drafts: Vec<Draft>,
    mirror: Option<Mirror<'a>>,
}

impl<'a> Workspace<'a> {
    /// `folder` is empty.
    pub fn new(test: &'a FailedTest<'a>, folder: &Path) -> Self {
        let (remarks, drafts, mirror) = Default::default();
        Self { test, folder: paths::real(folder), remarks, drafts, mirror }
    }

    pub fn has_drafts(&self) -> bool {
        !self.drafts.is_empty()
    }

    /// The mirror, with all edits so far.
    pub fn mirror(&mut self) -> Result<&mut Mirror<'a>, UpdateError> {
        let edits = self.merge_drafts()?;
        let mut mirror = match self.mirror.take() {
            Some(mirror) => mirror,
            None => {
                let contents = &self.test.plan.script.contents;
                Mirror::new(self.test.test, contents, self.folder.join("tree"))?
            }
        };
        for FileEdit { file, before, after } in edits {
            mirror.copy(&file, &before)?;
            mirror.write(&file, &after)?;
        }
        Ok(self.mirror.insert(mirror))
    }

    /// Until something in the mirror is edited, the test runs from its own folder.
    fn edited_mirror(&self) -> Option<&Mirror<'a>> {
        self.mirror.as_ref().filter(|mirror| !mirror.edits().is_ok_and(|edits| edits.is_empty()))
    }

    /// The paths that the test has in a trial run.
    pub fn trial_paths(&self) -> TestPaths {
        let paths = self.test.plan.script.paths.clone();
        match self.edited_mirror() {
            Some(mirror) => TestPaths { source: mirror.path_of(&paths.source), ..paths },
            None => paths,
        }
    }

    /// The test's file, without the drafts.
    pub fn contents(&self) -> Result<Vec<u8>, FileError> {
        let script = &self.test.plan.script;
        match &self.mirror {
            Some(mirror) => files::read(&mirror.path_of(&script.paths.source)),
            None => Ok(script.contents.clone()),
        }
    }

    /// The user's file for which a trial run has `path`, with links followed.
    pub fn original_of(&self, path: &Path) -> PathBuf {
        let original = self.mirror.as_ref().map(|mirror| mirror.original_of(path));
        paths::real(original.as_deref().unwrap_or(path))
    }

    pub fn run_trial(&self) -> Attempt {
        let copies = self.drafts.iter().map(|draft| (draft.check_file.clone(), draft.copy.clone()));
        let source_root = &self.test.test.suite.source_root;
        (self.test.rerun)(Some(&Trial {
            drafts: Drafts(copies.collect()),
            source_root: self.edited_mirror().map(|mirror| mirror.path_of(source_root)),
        }))
    }

    /// Edits the draft of the call's check file, which it makes if there is none yet.
    pub fn repair_checks(&mut self, call: &CheckCall) -> Result<(), UpdateError> {
        let call = call.case(self.test.tree.cancel_flag());
        let named = paths::real(&call.check_file());
        let index = self.drafts.iter().position(|draft| draft.copy == named);
        let index = index.unwrap_or(self.drafts.len());
        if index == self.drafts.len() {
            let (file, copy) = (self.original_of(&named), self.folder.join(index.to_string()));
            let paths = &self.test.plan.script.paths;
            self.drafts.push(Draft::new(named, file, copy, paths, &self.contents()?)?);
        }
        let draft = &mut self.drafts[index];
        let repaired = filecheck::internals::repair(&call, &draft.text);
        draft.text = repaired.map_err(|why| UpdateError::Refused(draft.place(why.line), why))?;
        let written = std::fs::write(&draft.copy, &draft.text);
        Ok(written.map_err(|error| FileError::Write(draft.copy.clone(), error))?)
    }

    fn merge_drafts(&mut self) -> Result<Vec<FileEdit>, UpdateError> {
        let drafts = std::mem::take(&mut self.drafts);
        draft::merge(&drafts, &self.test.plan.script.paths.source, &self.contents()?)
    }

    /// One edit for each of the user's files that has to change.
    pub fn edits(&mut self) -> Result<Vec<FileEdit>, UpdateError> {
        if self.mirror.is_some() { Ok(self.mirror()?.edits()?) } else { self.merge_drafts() }
    }
}
