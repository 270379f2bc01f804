//! Updates a failing test's CHECK lines: on copies until the whole test passes, and only then for real.

mod draft;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use draft::Draft;
use suite::script::{self, TestPaths};
use system::replace::replace_file;
use system::{paths, text};

use super::Updating;
use crate::events::{Code, FileEdit, Repair, TestResult};
use crate::shell::{Drafts, FailedCommand, FailedLine};

/// A test's result, and the evidence if it failed.
pub type Outcome = (TestResult, Option<FailedLine>);

pub struct Updater<'a> {
    pub paths: &'a TestPaths,
    /// The test's file as it was run.
    pub contents: &'a [u8],
    /// Folders whose names mean nothing on another machine.
    pub local_folders: &'a [&'a Path],
    /// Where the copies go.
    pub scratch: &'a Path,
    pub cancel: &'a AtomicBool,
    /// Runs the test from its file, with these copies.
    pub run: &'a dyn Fn(&Drafts) -> Outcome,
}

impl Updater<'_> {
    /// With the updated test's result, if the files were written.
    pub fn update(
        &self,
        failed: FailedLine,
        updating: Updating,
    ) -> Result<(Repair, Option<TestResult>), String> {
        let edits = draft::merge(&self.draft_until_passing(failed)?, self.paths, self.contents)?;
        edits.iter().try_for_each(|edit| self.vet(edit))?;
        if updating == Updating::Propose {
            return Ok((Repair::Proposed(edits), None));
        }
        let mut written = 0;
        let result = edits.iter().try_for_each(|edit| {
            save(&edit.file, &edit.before, &edit.after).map(|()| written += 1)
        });
        let result = result.and_then(|()| match (self.run)(&Drafts::default()).0 {
            result if result.code == Code::Pass => Ok(TestResult { code: Code::Fixed, ..result }),
            _ => Err("the edited test failed again: its output varies, or depends on its own text"
                .to_owned()),
        });
        if result.is_err() {
            edits[..written]
                .iter()
                .try_for_each(|edit| save(&edit.file, &edit.after, &edit.before))?;
        }
        Ok((Repair::Made(edits), Some(result?)))
    }

    /// Each round has to get further into the test than the one before, so there is an end to them.
    fn draft_until_passing(&self, mut failed: FailedLine) -> Result<Vec<Draft>, String> {
        let mut drafts: Vec<Draft> = Vec::new();
        loop {
            self.repair(&failed, &mut drafts)?;
            let copies = drafts.iter().map(|draft| (draft.check_file.clone(), draft.copy.clone()));
            failed = match (self.run)(&Drafts(copies.collect())) {
                (result, _) if !result.code.is_failure() => return Ok(drafts),
                (_, Some(next)) if next.pipelines > failed.pipelines => next,
                (_, Some(next)) if next.pipelines < failed.pipelines => {
                    return Err(self.at_run_line(
                        &next,
                        "this RUN line and a later one need different checks",
                    ));
                }
                (_, Some(next)) => {
                    return Err(self.at_run_line(&next, "the output differs from run to run"));
                }
                (result, None) => {
                    return Err(format!("with edited checks, the test is {}", result.code.name()));
                }
            };
        }
    }

    fn repair(&self, failed: &FailedLine, drafts: &mut Vec<Draft>) -> Result<(), String> {
        let [FailedCommand { mismatch: Some(call), .. }] = &failed.commands[..] else {
            return Err(self.at_run_line(
                failed,
                "the failure is not a mismatch in the built-in FileCheck alone",
            ));
        };
        let case = call.case(self.cancel);
        let named = paths::real(&case.check_file());
        let index = drafts.iter().position(|draft| draft.copy == named).unwrap_or(drafts.len());
        if index == drafts.len() {
            let copy = paths::real(&self.scratch.join(index.to_string()));
            drafts.push(Draft::new(named, copy, self.paths, self.contents)?);
        }
        let draft = &mut drafts[index];
        let repaired = filecheck::internals::repair(&case, &draft.text);
        draft.text =
            repaired.map_err(|refusal| format!("{}: {refusal}", draft.place(refusal.line)))?;
        fs::write(&draft.copy, &draft.text).map_err(|error| trouble("write", &draft.copy, &error))
    }

    /// A tool's output must not become a directive for lit, nor bring this machine's paths into the test.
    fn vet(&self, FileEdit { file, before, after }: &FileEdit) -> Result<(), String> {
        let file = paths::shown(file);
        let [old, new] = [before, after].map(|contents| script::parse(contents, false));
        if old.is_ok_and(|old| !new.is_ok_and(|new| new.agrees_with(&old))) {
            return Err(format!("{file}: the new output would be read as a directive such as RUN"));
        }
        let gains = |folder: &&&Path| {
            let [old, new] = [before, after].map(|contents| {
                memchr::memmem::find_iter(contents, folder.as_os_str().as_encoded_bytes()).count()
            });
            new > old && folder.parent().is_some()
        };
        match self.local_folders.iter().find(gains) {
            Some(folder) => {
                Err(format!("{file}: a check would hold the local path {}", folder.display()))
            }
            None => Ok(()),
        }
    }

    fn at_run_line(&self, failed: &FailedLine, why: &str) -> String {
        format!("{}:{}: {why}", paths::shown(&self.paths.source), failed.line.unwrap_or(1))
    }
}

/// Loses nothing that someone has saved since `expected` was read.
fn save(file: &Path, expected: &[u8], contents: &[u8]) -> Result<(), String> {
    if fs::read(file).map_err(|error| trouble("read", file, &error))? != expected {
        return Err(format!("{} has changed meanwhile", paths::shown(file)));
    }
    replace_file(file, contents).map_err(|error| trouble("write", file, &error))
}

fn trouble(verb: &str, file: &Path, error: &io::Error) -> String {
    format!("cannot {verb} {}: {}", paths::shown(file), text::cause(error))
}
