//! What a comment says about a platform as a whole.

use std::fmt::Write;

use indexmap::IndexSet;
use system::text::counted;

use super::markdown;
use crate::excerpt::prefix;
use crate::platform::Platform;
use crate::verdict::Verdict;

/// How many problems one comment lists.
pub const MAX_PROBLEMS: usize = 10;

/// The name, after an emoji.
pub fn title(platform: &Platform) -> String {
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
    format!(":{logo}: {}", markdown::inline(&platform.name))
}

/// A paragraph that names the commit that was tested and links to the run, if either is known.
pub fn origin(platforms: &[Platform], run_url: Option<&str>) -> String {
    let mut commits = IndexSet::new();
    for platform in platforms {
        let Some(commit) = &platform.commit else { continue };
        let mut tested = format!("{commit:.10}");
        // A pull request's page does not show the merge commit that was made to test it.
        if let [first, second] = &platform.parents[..] {
            _ = write!(tested, " (a merge of {second:.10} into {first:.10})");
        }
        if platform.runs.edits.as_ref().is_some_and(|files| !files.is_empty()) {
            tested += " with uncommitted edits";
        }
        commits.insert(tested);
    }
    let commits = Vec::from_iter(commits.into_iter().take(MAX_PROBLEMS)).join(" and ");
    match (commits.is_empty(), run_url.map(|url| markdown::link("this run", url))) {
        (true, None) => String::new(),
        (true, Some(run)) => format!("\nTested in {run}.\n"),
        (false, None) => format!("\nTested at {commits}.\n"),
        (false, Some(run)) => format!("\nTested at {commits} in {run}.\n"),
    }
}

/// The counts and remarks at the top of a comment.
pub fn summary(platform: &Platform) -> String {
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
    if platform.is_green() && platform.has_unaffected_tests() {
        summary += "\n:white_check_mark: The build succeeded and the affected tests passed.\n";
    } else if platform.is_green() {
        summary += "\n:white_check_mark: The build succeeded and all tests passed.\n";
    }
    summary.trim_start().to_owned()
}

/// Such as "**1 new**, 2 already failing". None without advice.
pub fn verdicts(platform: &Platform) -> Option<String> {
    let all: Vec<Verdict> = platform
        .failures()
        .map(|(_, failure)| Some(failure.advice.as_ref()?.verdict))
        .collect::<Option<_>>()?;
    let count = |verdict| all.iter().filter(|&&other| other == verdict).count();
    let mut parts = vec![format!("**{} new**", count(Verdict::New))];
    for (verdict, label) in [
        (Verdict::AlreadyFailing, "already failing"),
        (Verdict::Flaky, "flaky"),
        (Verdict::Quarantined, "quarantined"),
    ] {
        parts.extend((count(verdict) > 0).then(|| format!("{} {label}", count(verdict))));
    }
    (!all.is_empty()).then(|| parts.join(", "))
}

/// A paragraph for each problem and each note.
pub fn remarks(platform: &Platform, max_problems: usize) -> String {
    let mut remarks = String::new();
    for problem in platform.problems.iter().take(max_problems) {
        _ = writeln!(
            remarks,
            "\n:warning: **Incomplete:** {}",
            markdown::inline(prefix(&problem.to_string(), 400))
        );
    }
    if let Some(more) = platform.problems.len().checked_sub(max_problems).filter(|&more| more > 0) {
        _ = writeln!(remarks, "\n:warning: And {}.", counted(more, "more problem"));
    }
    remarks.extend(
        platform
            .notes
            .iter()
            .map(|note| format!("\n:information_source: {}\n", markdown::inline(note))),
    );
    remarks
}
