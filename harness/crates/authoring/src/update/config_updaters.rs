//! Hands a failing test to the updaters of its `lit.cfg.py`.

use std::path::{Path, PathBuf};

use results::TestCode;
use runner::run::FailedTest;
use system::text;

use super::error::UpdateError;
use super::named_files::{self, stem_of};
use super::workspace::Workspace;
use crate::files;

/// A larger file that a RUN line names is a program or its input, and not expected output.
const MAX_COPIED: u64 = 16 << 20;

/// Whether one of them has taken the test.
pub fn run(workspace: &mut Workspace<'_>, fails_in_diff: bool) -> Result<bool, UpdateError> {
    let FailedTest { test, plan, settings, run_updaters, .. } = *workspace.test;
    // Running the test again under lit is slow, and lit's own updater takes nothing but `diff`.
    let Some(run_updaters) = run_updaters.filter(|_| settings.has_own_updaters || fails_in_diff)
    else {
        return Ok(false);
    };
    let (mirror, script) = (workspace.mirror()?, &plan.script);
    let named = named_files::files_of(&script.contents, &plan.lines, &script.paths);
    for file in named.into_iter().chain(named_after(&script.paths.source)) {
        if file.starts_with(&test.suite.source_root)
            && !file.starts_with(script.paths.output_folder())
            && file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_COPIED)
        {
            mirror.copy(&file, &files::read(&file)?)?;
        }
    }
    let result = run_updaters(&mirror.path_of(&test.suite.source_root));
    if result.code == TestCode::Unresolved {
        return Err(UpdateError::UpdaterBroke(Box::new(result)));
    }
    let Some(message) = result.updater_messages.iter().flatten().last() else { return Ok(false) };
    let remark = format!("The config's updater: {}", mirror.with_original_paths(message));
    workspace.remarks.push(remark);
    Ok(true)
}

/// The files beside a test that share its stem, as `a.golden` does with `a.c`.
fn named_after(test: &Path) -> impl Iterator<Item = PathBuf> {
    let stem =
        |file: &Path| stem_of(&text::from_os(file.file_name().unwrap_or_default())).to_owned();
    let entries = test.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let own = stem(test);
    entries.flatten().map(|entry| entry.path()).filter(move |file| stem(file) == own)
}
