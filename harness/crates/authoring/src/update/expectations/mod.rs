//! Edits expected diagnostics to say what the compiler says now.

mod choice;
mod lines;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use choice::CheckerRun;
pub use choice::ExpectationRefusal;
use results::FileEdit;
use suite::script::RunLine;
use system::paths;

use super::draft::TestPart;
use super::error::{Place, UpdateError};
use super::workspace::Workspace;
use crate::expectations::{Checker, Report, SourceLine};
use crate::files;

/// The edit that a report calls for. It comes from the RUN line at `run_line`, in a run without drafts.
pub fn edit(
    workspace: &Workspace<'_>,
    report: &Report,
    run_line: Option<usize>,
) -> Result<FileEdit, UpdateError> {
    let (plan, before) = (workspace.test.plan, workspace.contents()?);
    let mut parts = BTreeMap::new();
    for SourceLine { file, .. } in report.differences.iter().flat_map(|it| it.places()) {
        parts.entry(file).or_insert_with(|| part_of_test(workspace, file, &before));
    }
    let run = CheckerRun {
        checker: report.checker,
        differences: &report.differences,
        prefixes: &prefixes(&plan.lines, run_line, report.checker),
        own_line: &|place| Some(parts.get(&place.file)?.as_ref()?.line_in_test(place.line)),
    };
    let file = plan.script.paths.source.clone();
    match run.update(&before) {
        Ok(after) => Ok(FileEdit { file, before, after }),
        Err((line, why)) => Err(UpdateError::Expectation(Place(file, line), why)),
    }
}

/// None unless `file` is the test's own, which has `contents`, or has been cut from it.
fn part_of_test(workspace: &Workspace<'_>, file: &Path, contents: &[u8]) -> Option<TestPart> {
    let (paths, original) = (&workspace.test.plan.script.paths, workspace.original_of(file));
    if original == paths::real(&paths.source) {
        return Some(TestPart::whole(contents));
    }
    let is_made_by_test = original.starts_with(paths::real(paths.output_folder()));
    TestPart::find(&files::read(file).ok().filter(|_| is_made_by_test)?, contents)
}

/// Those of a RUN line's `-verify=a,b`. The one that the fewest other lines share comes first.
fn prefixes(lines: &[RunLine], run_line: Option<usize>, checker: Checker) -> Vec<String> {
    let of_line = |line: &RunLine| {
        let flags = line.calls().flat_map(|call| call.words).map(|word| word.text.as_str());
        let lists = flags.filter_map(|flag| match flag {
            "-verify" => Some("expected"),
            _ => flag.strip_prefix("-verify="),
        });
        lists.flat_map(|list| list.split(',')).map(str::to_owned).collect::<Vec<_>>()
    };
    let failing = lines.iter().filter(|line| line.line == run_line);
    let mut prefixes: Vec<_> = failing.flat_map(of_line).collect();
    if prefixes.is_empty() || checker != Checker::Clang {
        return vec!["expected".to_owned()];
    }
    let all: Vec<_> = lines.iter().flat_map(of_line).collect();
    prefixes.sort_by_key(|prefix| all.iter().filter(|other| *other == prefix).count());
    prefixes
}
