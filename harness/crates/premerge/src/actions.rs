//! GitHub Actions: what its environment says, and the summary and annotations that a step shows.

use std::fs::File;
use std::io::{self, Write};

use results::annotation;
use system::os::variable;
use system::output_file::{OutputFile, WriteError};
use system::text;

use crate::excerpt::prefix;
use crate::platform::Platform;

const SUMMARY_LIMIT: usize = 1 << 20;
/// GitHub drops a step's later ones.
const MAX_ANNOTATIONS: usize = 10;
const MAX_MESSAGE: usize = 2000;

/// Whether the workflow tests a pull request or a merge queue's entry, rather than main.
pub fn tests_a_change() -> bool {
    variable("GITHUB_EVENT_NAME")
        .is_some_and(|event| event.starts_with("pull_request") || event == "merge_group")
}

/// The page of the repository's issues.
pub fn issues_url() -> Option<String> {
    Some(format!("{}/{}/issues", variable("GITHUB_SERVER_URL")?, variable("GITHUB_REPOSITORY")?))
}

/// Adds to the step's summary, if it has one, what `render` makes of the bytes that are left.
pub fn add_to_summary(render: impl FnOnce(usize) -> String) -> Result<(), WriteError> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let summary = OutputFile(text::to_path(&path));
    let append = || -> io::Result<()> {
        let mut file = File::options().create(true).append(true).open(&summary.0)?;
        let room = SUMMARY_LIMIT.saturating_sub(file.metadata()?.len() as usize);
        file.write_all(render(room).as_bytes())
    };
    append().map_err(|error| summary.error(error))
}

/// A workflow command for each of the first new failures, on the line of its failing check. There
/// are none outside Actions.
pub fn annotations(platforms: &[Platform]) -> Vec<String> {
    let mut annotations = Vec::new();
    if variable("GITHUB_ACTIONS").is_none() {
        return annotations;
    }
    let workspace = variable("GITHUB_WORKSPACE").unwrap_or_default().replace('\\', "/") + "/";
    for platform in platforms {
        let new_failures = platform.failures().filter(|(_, failure)| failure.is_new());
        for (id, failure) in new_failures.take(MAX_ANNOTATIONS - annotations.len()) {
            let mut properties = Vec::new();
            if let Some(location) = &failure.location {
                let file = location.file.strip_prefix(&workspace).unwrap_or(&location.file);
                properties.extend([("file", file.to_owned()), ("line", location.line.to_string())]);
            }
            properties.push(("title", format!("{id} failed on {}", platform.name)));
            let cause = failure.cause.as_ref().map(|cause| cause.title.clone());
            let mut message = cause.unwrap_or_else(|| failure.excerpt.shortened(MAX_MESSAGE));
            if let Some(command) = &failure.reproduce {
                message.extend(["\nTo reproduce: ", prefix(command, MAX_MESSAGE)]);
            }
            annotations.push(annotation::error(&properties, &message));
        }
    }
    annotations
}
