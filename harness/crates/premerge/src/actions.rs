//! What a step of GitHub Actions shows beside its log: a summary, and annotations.

use std::io::{self, Write};
use std::path::Path;

use results::annotation;

use super::log;
use super::model::Platform;

const SUMMARY_LIMIT: usize = 1 << 20;
/// GitHub drops a step's later ones.
const MAX_ANNOTATIONS: usize = 10;
const MAX_MESSAGE: usize = 2000;

/// Adds to the summary what `render` makes of the room that is left.
pub fn add_to_summary(path: &Path, render: impl FnOnce(usize) -> String) -> io::Result<()> {
    let mut file = std::fs::OpenOptions::new().create(true).append(true).open(path)?;
    let room = SUMMARY_LIMIT.saturating_sub(file.metadata()?.len() as usize);
    file.write_all(render(room).as_bytes())
}

/// A workflow command for each of the first new failures, on the line of its failing check.
pub fn annotations(platforms: &[Platform], workspace: &str) -> Vec<String> {
    let workspace = workspace.replace('\\', "/") + "/";
    let failures = platforms.iter().flat_map(|platform| {
        platform.failures().map(move |(name, failure)| (platform, name, failure))
    });
    let annotations =
        failures.filter(|(_, _, failure)| failure.is_new()).map(|(platform, name, failure)| {
            let mut properties = Vec::new();
            if let Some(location) = &failure.location {
                let file = location.file.replace('\\', "/");
                properties
                    .push(("file", file.strip_prefix(&workspace).unwrap_or(&file).to_owned()));
                properties.push(("line", location.line.to_string()));
            }
            properties.push(("title", format!("{name} failed on {}", platform.name)));
            let mut message =
                failure.cause.clone().unwrap_or_else(|| log::shorten(&failure.log, MAX_MESSAGE));
            message.extend(
                failure.reproduce.as_ref().map(|command| {
                    format!("\nTo reproduce: {}", log::prefix(command, MAX_MESSAGE))
                }),
            );
            annotation::error(&properties, &message)
        });
    annotations.take(MAX_ANNOTATIONS).collect()
}
