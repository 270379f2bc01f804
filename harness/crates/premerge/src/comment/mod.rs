//! Writes the Markdown of a comment, in the layout of LLVM's premerge advisor, within a size limit.

mod failures;
mod table;
mod text;

use std::fmt::Write;

use self::failures::{Detail, Failures};
use self::text::marker;
use super::advice::Verdict;
use super::counted;
use super::model::Platform;

/// GitHub's limit is 65,536 characters. The rest is for the line that `post` adds.
pub const COMMENT_LIMIT: usize = 65_536 - 160;
pub const COMBINED_NAME: &str = "All platforms";
const MAX_PROBLEMS: usize = 10;
/// Less of a log is of no use.
const MIN_LOG: usize = 600;
const MAX_LOG: usize = 1 << 16;

pub struct Style {
    /// Bytes, which are never fewer than characters.
    pub limit: usize,
    /// Where to report failures that have nothing to do with the change.
    pub issues_url: Option<String>,
}

/// One platform's comment.
pub fn single(platform: &Platform, style: &Style) -> String {
    let head = format!(
        "{}\n# {} Test Results\n\n{}",
        marker(&platform.name),
        title(platform),
        summary(platform)
    );
    let (failures, foot) = (Failures::of(platform), footer(platform.is_green(), style));
    fit(style.limit, failures.len(), |detail| {
        format!("{head}{}{foot}", failures.render(detail, "##"))
    })
}

/// One comment for all platforms, with a table of the tests that fail on any.
pub fn combined(platforms: &[Platform], style: &Style) -> String {
    let head = format!("{}\n# Test Results\n\n{}", marker(COMBINED_NAME), table::totals(platforms));
    let (tests, foot) =
        (table::Tests::of(platforms), footer(platforms.iter().all(Platform::is_green), style));
    let failures: Vec<Failures<'_>> = platforms.iter().map(Failures::of).collect();
    let remarks: Vec<String> = platforms
        .iter()
        .map(|platform| remarks(platform, MAX_PROBLEMS.div_ceil(platforms.len())))
        .collect();
    fit(style.limit, tests.len(), |detail| {
        let mut body = head.clone() + &tests.render(detail.names);
        for ((platform, failures), remarks) in platforms.iter().zip(&failures).zip(&remarks) {
            // The table has the names.
            let logs =
                if detail.logs > 0 { failures.render_logs(detail, "###") } else { String::new() };
            if !(remarks.is_empty() && logs.is_empty()) {
                _ = write!(body, "\n## {}\n{remarks}{logs}", title(platform));
            }
        }
        body + &foot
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
            super::log::prefix(&render(Detail { log_size: 0, logs: 0, names: 0 }), limit).to_owned()
        })
}

fn title(platform: &Platform) -> String {
    let name = platform.name.to_lowercase();
    let logos = [
        ("gpu", "zap"),
        ("cuda", "zap"),
        ("windows", "window"),
        ("mac", "apple"),
        ("linux", "penguin"),
    ];
    let logo =
        logos.iter().find(|(word, _)| name.contains(word)).map_or("computer", |(_, logo)| logo);
    format!(":{logo}: {}", text::inline(&platform.name))
}

fn summary(platform: &Platform) -> String {
    let counts = platform.counts();
    let mut summary = String::new();
    for (count, what) in
        [(counts.passed, "passed"), (counts.skipped, "skipped"), (counts.failed, "failed")]
    {
        summary.extend((count > 0).then(|| format!("* {} {what}\n", counted(count, "test"))));
    }
    if counts.passed_on_retry > 0 {
        _ = writeln!(
            summary,
            "* {} passed only on a retry",
            counted(counts.passed_on_retry, "test")
        );
    }
    if !platform.build_errors.is_empty() {
        _ = writeln!(summary, "* {} failed", counted(platform.build_errors.len(), "build step"));
    }
    summary
        .extend(verdicts(platform).map(|verdicts| format!("\nCompared with main: {verdicts}.\n")));
    summary += &remarks(platform, MAX_PROBLEMS);
    if platform.is_green() {
        summary += "\n:white_check_mark: The build succeeded and all tests passed.\n";
    }
    summary.trim_start().to_owned()
}

/// Such as "**1 new**, 2 already failing".
fn verdicts(platform: &Platform) -> Option<String> {
    let all: Vec<Verdict> = platform
        .failures()
        .map(|(_, failure)| Some(failure.advice.as_ref()?.verdict))
        .collect::<Option<_>>()?;
    let count = |verdict| all.iter().filter(|&&other| other == verdict).count();
    let mut parts = vec![format!("**{} new**", count(Verdict::New))];
    for (verdict, label) in
        [(Verdict::AlreadyFailing, "already failing"), (Verdict::Flaky, "flaky")]
    {
        parts.extend((count(verdict) > 0).then(|| format!("{} {label}", count(verdict))));
    }
    (!all.is_empty()).then(|| parts.join(", "))
}

fn remarks(platform: &Platform, max_problems: usize) -> String {
    let mut remarks = String::new();
    for problem in platform.problems.iter().take(max_problems) {
        _ = writeln!(
            remarks,
            "\n:warning: **Incomplete:** {}",
            text::inline(super::log::prefix(problem, 400))
        );
    }
    if let Some(more) = platform.problems.len().checked_sub(max_problems).filter(|&more| more > 0) {
        _ = writeln!(remarks, "\n:warning: And {}.", counted(more, "more problem"));
    }
    remarks.extend(
        platform
            .notes
            .iter()
            .map(|note| format!("\n:information_source: {}\n", text::inline(note))),
    );
    remarks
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
