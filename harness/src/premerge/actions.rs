//! What a step of GitHub Actions shows beside its log: a summary, and annotations.

use std::io::{self, Write};
use std::path::Path;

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

/// Escapes the message of a workflow command.
pub fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// Escapes a workflow command's `file`, `title` or the like.
pub fn property(text: &str) -> String {
    data(log::prefix(text, 500)).replace(':', "%3A").replace(',', "%2C")
}

/// A workflow command for each of the first new failures, on the line of its failing check.
pub fn annotations(platforms: &[Platform], workspace: &str) -> Vec<String> {
    let workspace = workspace.replace('\\', "/") + "/";
    let failures = platforms
        .iter()
        .flat_map(|platform| platform.failures().map(move |(name, failure)| (platform, name, failure)));
    let annotations = failures.filter(|(_, _, failure)| failure.is_new()).map(|(platform, name, failure)| {
        let place = failure.location.as_ref().map_or_else(String::new, |location| {
            let file = location.file.replace('\\', "/");
            format!(
                "file={},line={},",
                property(file.strip_prefix(&workspace).unwrap_or(&file)),
                location.line
            )
        });
        let mut message = failure.cause.clone().unwrap_or_else(|| log::shorten(&failure.log, MAX_MESSAGE));
        message.extend(
            failure
                .reproduce
                .as_ref()
                .map(|command| format!("\nTo reproduce: {}", log::prefix(command, MAX_MESSAGE))),
        );
        format!(
            "::error {place}title={}::{}",
            property(&format!("{name} failed on {}", platform.name)),
            data(&message)
        )
    });
    annotations.take(MAX_ANNOTATIONS).collect()
}
