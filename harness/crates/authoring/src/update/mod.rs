//! Updates a failing test's CHECK lines: on copies until the whole test passes, and only then in
//! the user's files. `filecheck` chooses each edit; both public functions are `runner` `Updater`s.

mod draft;
mod error;

use std::path::Path;

use draft::Draft;
use error::{Place, UpdateError};
use results::{FileEdit, Repair, TestCode, TestResult};
use runner::run::{Attempt, FailedTest};
use runner::shell::{CheckCall, Drafts};
use suite::script;
use suite::shell::Dialect;
use system::paths;

use crate::files::{self, FileError};

/// `--propose-updates`: adds the edits to the failure, and changes no file.
pub fn propose(test: &FailedTest<'_>, failure: Attempt) -> TestResult {
    match find_edits(test, &failure) {
        Ok(edits) => with_repair(failure.result, Repair::Proposed(edits)),
        Err(error) => with_repair(failure.result, Repair::Refused(error.to_string())),
    }
}

/// `--update-tests`: makes the edits, and keeps them if the test then passes.
pub fn write(test: &FailedTest<'_>, failure: Attempt) -> TestResult {
    let updated = find_edits(test, &failure).and_then(|edits| {
        let passed = write_and_rerun(test, &edits)?;
        Ok(with_repair(TestResult { code: TestCode::Fixed, ..passed }, Repair::Made(edits)))
    });
    updated.unwrap_or_else(|error| with_repair(failure.result, Repair::Refused(error.to_string())))
}

fn with_repair(result: TestResult, repair: Repair) -> TestResult {
    TestResult { repair: Some(Box::new(repair)), ..result }
}

fn find_edits(test: &FailedTest<'_>, failure: &Attempt) -> Result<Vec<FileEdit>, UpdateError> {
    let triples = test.test.config.triples.len().max(test.settings.command_line.triples.len());
    if test.plan.dialect != Dialect::Internal {
        return Err(UpdateError::ExternalShell);
    } else if test.test.triple.is_some() && triples > 1 {
        return Err(UpdateError::SeveralTriples);
    }
    let edits = draft::merge(&draft_until_passing(test, failure)?, &test.plan.script)?;
    let suite = &test.test.suite;
    let local_folders = [&*suite.source_root, &suite.exec_root, test.scratch.path()];
    edits.iter().try_for_each(|edit| check_edit(edit, &local_folders))?;
    Ok(edits)
}

/// Each run has to get further into the test than the one before, so there is an end to them.
fn draft_until_passing(test: &FailedTest<'_>, first: &Attempt) -> Result<Vec<Draft>, UpdateError> {
    let folder = test.scratch.job_folder().map_err(UpdateError::Scratch)?;
    let run_line = |attempt: &Attempt| {
        let line = attempt.result.output.failing_step().and_then(|step| step.line);
        Place(test.plan.script.paths.source.clone(), line.or(Some(1)))
    };
    let (mut drafts, mut latest) = (Vec::new(), None);
    loop {
        let failure = latest.as_ref().unwrap_or(first);
        let call = failure.mismatch.as_ref();
        let call = call.ok_or_else(|| UpdateError::NotAMismatch(run_line(failure)))?;
        repair(test, call, &mut drafts, folder.path())?;
        let copies = drafts.iter().map(|draft| (draft.check_file.clone(), draft.copy.clone()));
        let next = (test.rerun)(&Drafts(copies.collect()));
        let (before, after) = (progress(&failure.result), progress(&next.result));
        if !next.result.code.is_failure() {
            return Ok(drafts);
        } else if next.result.code != TestCode::Fail {
            return Err(UpdateError::NoVerdict(next.result.code));
        } else if after < before {
            return Err(UpdateError::ConflictingRunLines(run_line(&next)));
        } else if after == before {
            return Err(UpdateError::UnstableOutput(run_line(&next)));
        }
        latest = Some(next);
    }
}

/// How many RUN lines have started, and how many commands the last of them has run.
fn progress(result: &TestResult) -> Option<(usize, usize)> {
    let steps = &result.output.transcript()?.steps;
    Some((steps.len(), steps.last()?.commands.len()))
}

/// Edits the draft of the call's check file, which it makes in `folder` if there is none yet.
fn repair(
    test: &FailedTest<'_>,
    call: &CheckCall,
    drafts: &mut Vec<Draft>,
    folder: &Path,
) -> Result<(), UpdateError> {
    let call = call.case(test.cancel);
    let named = paths::real(&call.check_file());
    let index = drafts.iter().position(|draft| draft.copy == named).unwrap_or(drafts.len());
    if index == drafts.len() {
        let copy = paths::real(&folder.join(index.to_string()));
        drafts.push(Draft::new(named, copy, &test.plan.script)?);
    }
    let draft = &mut drafts[index];
    let repaired = filecheck::internals::repair(&call, &draft.text);
    draft.text = repaired.map_err(|why| UpdateError::Refused(draft.place(why.line), why))?;
    let written = std::fs::write(&draft.copy, &draft.text);
    Ok(written.map_err(|error| FileError::Write(draft.copy.clone(), error))?)
}

/// A tool's output must not become a directive for lit, nor bring this machine's paths into a test.
fn check_edit(edit: &FileEdit, local_folders: &[&Path]) -> Result<(), UpdateError> {
    let FileEdit { file, before, after } = edit;
    let [old, new] = [before, after].map(|contents| script::parse(contents, false));
    if old.is_ok_and(|old| !new.is_ok_and(|new| new.agrees_with(&old))) {
        return Err(UpdateError::NewDirective(file.clone()));
    }
    for folder in local_folders.iter().filter(|folder| folder.parent().is_some()) {
        let name = folder.as_os_str().as_encoded_bytes();
        let count = |contents| memchr::memmem::find_iter(contents, name).count();
        if count(after) > count(before) {
            return Err(UpdateError::LocalPath { file: file.clone(), folder: folder.into() });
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
    let error = match saved.map(|()| (test.rerun)(&Drafts::default()).result) {
        Ok(result) if result.code == TestCode::Pass => return Ok(result),
        Ok(_) => UpdateError::FailedAgain,
        Err(error) => error.into(),
    };
    for edit in &edits[..written] {
        files::replace(&edit.file, &edit.after, &edit.before)?;
    }
    Err(error)
}
