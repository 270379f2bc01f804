//! Writes the Markdown of a comment, in the layout of LLVM's premerge advisor, within a size limit.

mod failures;
mod markdown;
mod stopped;
mod summary;
mod table;

use std::fmt::Write;

use self::failures::{Detail, Failures};
use self::markdown::marker;
use self::summary::{MAX_PROBLEMS, origin, remarks, summary, title};
use crate::excerpt::prefix;
use crate::platform::Platform;

/// GitHub's limit is 65,536 characters. The rest is for the line that `post` adds.
pub const COMMENT_LIMIT: usize = 65_536 - 160;
const COMBINED_NAME: &str = "All platforms";
/// Less of a log is of no use.
const MIN_LOG: usize = 600;
const MAX_LOG: usize = 1 << 16;
/// A lost feature can stop thousands of tests, whose names must leave room for failures.
const MAX_STOPPED: usize = 100;

/// How comments are written.
pub struct Style {
    /// One comment for all platforms, rather than one for each.
    pub is_combined: bool,
    /// Where to report failures that have nothing to do with the change.
    pub issues_url: Option<String>,
    /// The page of the run that tested.
    pub run_url: Option<String>,
    /// Failures that the history explains are counted, but not listed.
    pub only_new: bool,
}

/// A comment that is ready to post.
pub struct Draft {
    /// Of its platform.
    pub name: String,
    /// Its first line is its marker.
    pub body: String,
    is_needed: bool,
}

impl Draft {
    /// Whether it is posted even where there is no earlier comment to update.
    pub fn is_needed(&self) -> bool {
        self.is_needed
    }
}

/// The comments, each within `limit` bytes, which are never fewer than characters.
pub fn drafts(platforms: &[Platform], style: &Style, limit: usize) -> Vec<Draft> {
    let is_needed = |platform: &Platform| {
        if style.only_new {
            !platform.has_nothing_new() || !platform.stopped.is_empty()
        } else {
            platform.needs_comment()
        }
    };
    if style.is_combined {
        let (body, is_needed) =
            (combined(platforms, style, limit), platforms.iter().any(is_needed));
        return vec![Draft { name: COMBINED_NAME.to_owned(), body, is_needed }];
    }
    let draft = |platform: &Platform| Draft {
        name: platform.name.clone(),
        body: single(platform, style, limit),
        is_needed: is_needed(platform),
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
fn single(platform: &Platform, style: &Style, limit: usize) -> String {
    let head = format!(
        "{}\n# {} Test Results\n\n{}",
        marker(&platform.name),
        title(platform),
        summary(platform)
    );
    let failures = Failures::of(platform, style.only_new);
    let footer = footer(std::slice::from_ref(platform), style);
    fit(limit, failures.len() + platform.stopped.len(), |detail| {
        let stopped = stopped::render(platform, detail.names.min(MAX_STOPPED), "##");
        format!("{head}{stopped}{}{footer}", failures.render(detail, "##"))
    })
}

/// One comment for all platforms, with a table of the tests that fail on any.
fn combined(platforms: &[Platform], style: &Style, limit: usize) -> String {
    let head = format!("{}\n# Test Results\n\n{}", marker(COMBINED_NAME), table::totals(platforms));
    let tests = table::Tests::of(platforms, style.only_new);
    let footer = footer(platforms, style);
    let failures: Vec<Failures<'_>> =
        platforms.iter().map(|platform| Failures::of(platform, style.only_new)).collect();
    let remarks: Vec<String> = platforms
        .iter()
        .map(|platform| remarks(platform, MAX_PROBLEMS.div_ceil(platforms.len())))
        .collect();
    fit(limit, tests.len() + MAX_STOPPED, |detail| {
        let mut body = head.clone() + &tests.render(detail.names);
        for ((platform, failures), remarks) in platforms.iter().zip(&failures).zip(&remarks) {
            // The table has the names.
            let logs =
                if detail.logs > 0 { failures.render_logs(detail, "###") } else { String::new() };
            let stopped = stopped::render(platform, detail.names.min(MAX_STOPPED), "###");
            if !(remarks.is_empty() && stopped.is_empty() && logs.is_empty()) {
                _ = write!(body, "\n## {}\n{remarks}{stopped}{logs}", title(platform));
            }
        }
        body + &footer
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

fn footer(platforms: &[Platform], style: &Style) -> String {
    let report = match &style.issues_url {
        _ if platforms.iter().all(Platform::is_green) => String::new(),
        Some(url) => {
            format!(
                "\nIf a failure has nothing to do with your change, please report it at {url}.\n"
            )
        }
        None => "\nIf a failure has nothing to do with your change, please tell the maintainers.\n"
            .to_owned(),
    };
    report + &origin(platforms, style.run_url.as_deref())
}
