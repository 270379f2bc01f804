//! Writes the Markdown of a comment, in the layout of LLVM's premerge advisor, within a size limit.

mod failures;
mod markdown;
mod summary;
mod table;

use std::fmt::Write;

use self::failures::{Detail, Failures};
use self::markdown::marker;
use self::summary::{MAX_PROBLEMS, remarks, summary, title};
use crate::excerpt::prefix;
use crate::platform::Platform;

/// GitHub's limit is 65,536 characters. The rest is for the line that `post` adds.
pub const COMMENT_LIMIT: usize = 65_536 - 160;
const COMBINED_NAME: &str = "All platforms";
/// Less of a log is of no use.
const MIN_LOG: usize = 600;
const MAX_LOG: usize = 1 << 16;

/// How comments are written.
pub struct Style {
    /// One comment for all platforms, rather than one for each.
    pub is_combined: bool,
    /// Where to report failures that have nothing to do with the change.
    pub issues_url: Option<String>,
}

/// A comment that is ready to post.
pub struct Draft {
    /// Of its platform.
    pub name: String,
    /// Its first line is its marker.
    pub body: String,
    /// The opposite of [`Draft::is_needed`].
    pub is_green: bool,
}

impl Draft {
    /// Whether it is posted even where there is no earlier comment to update.
    pub fn is_needed(&self) -> bool {
        !self.is_green
    }
}

/// The comments, each within `limit` bytes, which are never fewer than characters.
pub fn drafts(platforms: &[Platform], style: &Style, limit: usize) -> Vec<Draft> {
    if style.is_combined {
        let is_green = platforms.iter().all(Platform::is_green);
        let body = combined(platforms, &footer(is_green, style), limit);
        return vec![Draft { name: COMBINED_NAME.to_owned(), body, is_green }];
    }
    let draft = |platform: &Platform| {
        let is_green = platform.is_green();
        let body = single(platform, &footer(is_green, style), limit);
        Draft { name: platform.name.clone(), body, is_green }
    };
    platforms.iter().map(draft).collect()
}

/// The comments as one text, with an empty line between two.
pub fn joined(drafts: &[Draft]) -> String {
    drafts.iter().map(|draft| draft.body.as_str()).collect::<Vec<_>>().join("\n")
}

/// All comments as one text, which shares `limit` bytes among them.
pub fn joined_within(platforms: &[Platform], style: &Style, limit: usize) -> String {
    let count = if style.is_combined { 1 } else { platforms.len().max(1) };
    joined(&drafts(platforms, style, (limit / count).saturating_sub(1)))
}

/// One platform's comment.
fn single(platform: &Platform, footer: &str, limit: usize) -> String {
    let head = format!(
        "{}\n# {} Test Results\n\n{}",
        marker(&platform.name),
        title(platform),
        summary(platform)
    );
    let failures = Failures::of(platform);
    fit(limit, failures.len(), |detail| format!("{head}{}{footer}", failures.render(detail, "##")))
}

/// One comment for all platforms, with a table of the tests that fail on any.
fn combined(platforms: &[Platform], footer: &str, limit: usize) -> String {
    let head = format!("{}\n# Test Results\n\n{}", marker(COMBINED_NAME), table::totals(platforms));
    let tests = table::Tests::of(platforms);
    let failures: Vec<Failures<'_>> = platforms.iter().map(Failures::of).collect();
    let remarks: Vec<String> = platforms
        .iter()
        .map(|platform| remarks(platform, MAX_PROBLEMS.div_ceil(platforms.len())))
        .collect();
    fit(limit, tests.len(), |detail| {
        let mut body = head.clone() + &tests.render(detail.names);
        for ((platform, failures), remarks) in platforms.iter().zip(&failures).zip(&remarks) {
            // The table has the names.
            let logs =
                if detail.logs > 0 { failures.render_logs(detail, "###") } else { String::new() };
            if !(remarks.is_empty() && logs.is_empty()) {
                _ = write!(body, "\n## {}\n{remarks}{logs}", title(platform));
            }
        }
        body + footer
    })
}

/// Shortens the logs first, then shows fewer of them, and drops names last.
fn fit(limit: usize, names: usize, render: impl Fn(Detail) -> String) -> String {
    // The largest amount in the range that fits, if any does.
    let largest = |(mut low, mut high): (usize, usize), detail: &dyn Fn(usize) -> Detail| {
        let attempt =
            |amount| Some(render(detail(amount))).filter(|comment| comment.len() <= limit);
        let mut best = attempt(low)?;
        while low < high {
            let middle = (low + high).div_ceil(2);
            match attempt(middle) {
                Some(comment) => (low, best) = (middle, comment),
                None => high = middle - 1,
            }
        }
        Some(best)
    };
    let all = usize::MAX;
    largest((MIN_LOG, MAX_LOG), &|log_size| Detail { log_size, logs: all, names: all })
        .or_else(|| largest((0, names), &|logs| Detail { log_size: 2 * MIN_LOG, logs, names: all }))
        .or_else(|| largest((0, names), &|names| Detail { log_size: 0, logs: 0, names }))
        .unwrap_or_else(|| {
            prefix(&render(Detail { log_size: 0, logs: 0, names: 0 }), limit).to_owned()
        })
}

fn footer(is_green: bool, style: &Style) -> String {
    match &style.issues_url {
        _ if is_green => String::new(),
        Some(url) => {
            format!(
                "\nIf a failure has nothing to do with your change, please report it at {url}.\n"
            )
        }
        None => "\nIf a failure has nothing to do with your change, please tell the maintainers.\n"
            .to_owned(),
    }
}
