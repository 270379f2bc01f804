//! Says which tools `--tools-from` replaces, so that no run is taken for one of another build.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use runner::shell::UTILITIES;
use suite::config::{RunSettings, Settings};
use suite::diagnostics::Diagnostics;
use suite::discovery::Test;
use suite::plan::ToolUse;
use suite::shell::Word;
use system::{paths, text};

pub fn check_folder(settings: &Settings) -> Result<()> {
    let Some(build) = &settings.tools_from else { return Ok(()) };
    let folder = paths::shown(&build.programs);
    ensure!(build.programs.is_dir(), "--tools-from: {folder} is not a folder");
    Ok(())
}

/// It is an error if the other build has none of the tools that the tests run.
pub fn announce(tests: &[Arc<Test>], settings: &RunSettings, to: &Diagnostics) -> Result<()> {
    let Some(build) = &settings.command_line.tools_from else { return Ok(()) };
    let ToolUse { replaced, mut kept } = build.survey(tests.iter().map(|it| &**it), settings);
    let (folder, taken) = (paths::shown(&build.programs), names(&replaced));
    ensure!(!taken.is_empty(), "--tools-from: {folder} has none of the tools that these tests run");
    to.note(format_args!("from {folder}: {taken}"));
    // The system's `sed` and `python3` are of no build.
    let is_of_build = |it: &PathBuf| !["/bin", "/usr/bin"].iter().any(|dir| it.starts_with(dir));
    kept.retain(|tool| is_of_build(tool) && replaced.iter().any(|it| it.parent() == tool.parent()));
    let missing = names(&kept);
    if !missing.is_empty() {
        to.warning(format_args!("not in {folder}, so from the usual build: {missing}"));
    }
    Ok(())
}

/// Without `FileCheck` and its kin, which are not what is tested.
fn names(programs: &BTreeSet<PathBuf>) -> String {
    let words = programs.iter().map(|path| Word::plain(text::from_os(path)));
    let mut names: BTreeSet<_> = words.map(|word| word.program().to_owned()).collect();
    names.retain(|name| !UTILITIES.contains(&name.as_str()));
    Vec::from_iter(names).join(", ")
}
