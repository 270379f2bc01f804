//! Edits copies of a test's files until it passes, each time by the first means that applies: the
//! config's updaters, the script in its NOTE line, or rlit's own edits.

use std::cmp::Reverse;

use results::{CommandResult, FileEdit, TestCode, TestResult};
use runner::run::{Attempt, FailedTest};
use suite::script;
use suite::shell::Dialect;

use super::error::{Place, UpdateError};
use super::workspace::Workspace;
use super::{config_updaters, expectations, generator};
use crate::expectations::Report;

/// What has made an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Editor {
    ConfigUpdater,
    Script,
    Rlit,
}

/// Each run has to get further into the test than the one before, so there is an end to them.
pub fn edit_until_passing(
    workspace: &mut Workspace<'_>,
    first: &Attempt,
) -> Result<Vec<FileEdit>, UpdateError> {
    let test = workspace.test;
    let mut scripts = generator::named_in(&test.plan.script.contents);
    let (mut editors, mut latest) = (Vec::new(), None);
    loop {
        let failure = latest.as_ref().unwrap_or(first);
        let editor = edit(workspace, failure, &mut scripts)?;
        editors.push(editor);
        let next = workspace.run_trial();
        let (before, after) = (progress(&failure.result), progress(&next.result));
        if !next.result.code.is_failure() {
            break;
        } else if next.result.code != TestCode::Fail {
            return Err(UpdateError::NoVerdict(next.result.code));
        } else if after <= before {
            let place = run_line(test, &next);
            return Err(match editor {
                Editor::Rlit if after < before => UpdateError::ConflictingRunLines(place),
                Editor::Rlit => UpdateError::UnstableOutput(place),
                Editor::ConfigUpdater | Editor::Script => UpdateError::StillFails(place),
            });
        }
        latest = Some(next);
    }
    let edits = workspace.edits()?;
    for edit in &edits {
        check_directives(edit, &editors)?;
        check_paths(test, edit)?;
    }
    Ok(edits)
}

/// `scripts` are those of the test's NOTE lines, until they have been tried.
fn edit(
    workspace: &mut Workspace<'_>,
    failure: &Attempt,
    scripts: &mut Vec<String>,
) -> Result<Editor, UpdateError> {
    let (test, failed) = (workspace.test, || failed_commands(&failure.result));
    if config_updaters::run(workspace, failed().any(|command| command.program() == "diff"))? {
        scripts.clear();
        return Ok(Editor::ConfigUpdater);
    } else if let Some(report) = report(workspace, failure) {
        edit_expectations(workspace, failure, report)?;
        return Ok(Editor::Rlit);
    } else if failed().all(CommandResult::is_filecheck)
        && generator::regenerate(workspace, &std::mem::take(scripts))?
    {
        return Ok(Editor::Script);
    }
    match &failure.mismatch {
        Some(call) => workspace.repair_checks(call).map(|()| Editor::Rlit),
        None if test.plan.dialect == Dialect::External => Err(UpdateError::ExternalShell),
        None => Err(UpdateError::NotAMismatch(run_line(test, failure))),
    }
}

fn report(workspace: &Workspace<'_>, failure: &Attempt) -> Option<Report> {
    Report::of(failure.result.output.failing_step()?, &workspace.trial_paths())
}

fn edit_expectations(
    workspace: &mut Workspace<'_>,
    failure: &Attempt,
    mut differences: Report,
) -> Result<(), UpdateError> {
    // The compiler has not seen the drafts, which may have moved lines.
    let (is_stale, place) = (workspace.has_drafts(), run_line(workspace.test, failure));
    let line = place.1;
    if is_stale {
        workspace.mirror()?;
    }
    if is_stale || differences.is_truncated {
        let again = report(workspace, &workspace.run_trial());
        differences = again.ok_or(UpdateError::UnstableOutput(place))?;
    }
    let edit = expectations::edit(workspace, &differences, line)?;
    // A trial has other paths and would fail, which would be the wrong reason to give.
    check_paths(workspace.test, &edit)?;
    Ok(workspace.mirror()?.write(&edit.file, &edit.after)?)
}

fn run_line(test: &FailedTest<'_>, attempt: &Attempt) -> Place {
    let line = attempt.result.output.failing_step().and_then(|step| step.line);
    Place(test.plan.script.paths.source.clone(), line.or(Some(1)))
}

/// A tool's output must not become a directive for lit. A config's updaters may change anything.
fn check_directives(edit: &FileEdit, editors: &[Editor]) -> Result<(), UpdateError> {
    let [old, new] = [&edit.before, &edit.after].map(|contents| script::parse(contents, false));
    let is_changed = old.is_ok_and(|old| !new.is_ok_and(|new| new.agrees_with(&old)));
    if !is_changed || editors.contains(&Editor::ConfigUpdater) {
        Ok(())
    } else if editors.contains(&Editor::Script) {
        Err(UpdateError::ChangesDirective(edit.file.clone()))
    } else {
        Err(UpdateError::NewDirective(edit.file.clone()))
    }
}

/// Nor may it bring this machine's paths into a test.
fn check_paths(test: &FailedTest<'_>, edit: &FileEdit) -> Result<(), UpdateError> {
    let suite = &test.test.suite;
    let local_folders = [&*suite.source_root, &suite.exec_root, test.scratch.path()];
    for folder in local_folders.into_iter().filter(|folder| folder.parent().is_some()) {
        let name = folder.as_os_str().as_encoded_bytes();
        let count = |contents| memchr::memmem::find_iter(contents, name).count();
        if count(&edit.after) > count(&edit.before) {
            return Err(UpdateError::LocalPath { file: edit.file.clone(), folder: folder.into() });
        }
    }
    Ok(())
}

/// Those of the last pipeline. The external shell does not tell.
fn failed_commands(result: &TestResult) -> impl Iterator<Item = &CommandResult> {
    let step = result.output.failing_step();
    let commands = step.and_then(|step| step.commands.get(step.last_pipeline_start()..));
    commands.unwrap_or_default().iter().filter(|command| command.status != 0)
}

/// How many RUN lines have started, how many commands the last of them has run, and how few of
/// those have failed.
fn progress(result: &TestResult) -> Option<(usize, usize, Reverse<usize>)> {
    let steps = &result.output.transcript()?.steps;
    Some((steps.len(), steps.last()?.commands.len(), Reverse(failed_commands(result).count())))
}
