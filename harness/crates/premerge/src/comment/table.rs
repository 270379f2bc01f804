//! The tables of the combined comment.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::markdown;
use super::summary::{title, verdicts};
use crate::platform::{Platform, Severity, TestSummary};
use crate::verdict::Verdict;

/// A row for each platform.
pub fn totals(platforms: &[Platform]) -> String {
    let mut table =
        "| Platform | Passed | Skipped | Failed | Result |\n|---|--:|--:|--:|---|\n".to_owned();
    for platform in platforms {
        let counts = platform.counts();
        let mut result = match platform {
            _ if platform.is_green() => ":white_check_mark: passed".to_owned(),
            _ if !platform.build_errors.is_empty() => ":x: the build failed".to_owned(),
            _ if !platform.problems.is_empty() => ":warning: incomplete".to_owned(),
            _ if platform.has_nothing_new() => ":large_orange_diamond: failed".to_owned(),
            _ if platform.failures().next().is_none() => ":x: tests stopped running".to_owned(),
            _ => ":x: failed".to_owned(),
        };
        result.extend(verdicts(platform).map(|verdicts| format!(": {verdicts}")));
        _ = writeln!(
            table,
            "| {} | {} | {} | {} | {result} |",
            title(platform),
            counts.passed,
            counts.skipped,
            counts.failed
        );
    }
    table
}

/// From the least to the most worrying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    NotRun,
    Skipped,
    Passed,
    Quarantined,
    Flaky,
    AlreadyFailing,
    Failed,
    New,
}

impl Cell {
    fn of(test: &TestSummary) -> Self {
        let advice = test.failure.as_ref().and_then(|failure| failure.advice.as_ref());
        match (test.severity(), advice.map(|advice| advice.verdict)) {
            (Severity::Skipped, _) => Self::Skipped,
            (Severity::Passed | Severity::PassedOnRetry, _) => Self::Passed,
            (Severity::Failed, None) => Self::Failed,
            (Severity::Failed, Some(Verdict::New)) => Self::New,
            (Severity::Failed, Some(Verdict::AlreadyFailing)) => Self::AlreadyFailing,
            (Severity::Failed, Some(Verdict::Flaky)) => Self::Flaky,
            (Severity::Failed, Some(Verdict::Quarantined)) => Self::Quarantined,
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Quarantined => "quarantined",
            Self::Flaky => "flaky",
            Self::AlreadyFailing => "already failing",
            Self::Failed => "**failed**",
            Self::New => "**new failure**",
        }
    }
}

/// A row for each test that fails somewhere.
pub struct Tests {
    heading: String,
    rows: Vec<String>,
}

impl Tests {
    pub fn of(platforms: &[Platform], only_new: bool) -> Self {
        let failing = platforms.iter().flat_map(Platform::failures);
        let failing = failing.filter(|(_, failure)| failure.is_new() || !only_new);
        let mut cells: BTreeMap<String, Vec<Cell>> =
            failing.map(|(id, _)| (id.to_string(), vec![Cell::NotRun; platforms.len()])).collect();
        for (column, platform) in platforms.iter().enumerate() {
            for test in platform.steps_and_tests() {
                if let Some(row) = cells.get_mut(&test.id.to_string()) {
                    row[column] = row[column].max(Cell::of(test));
                }
            }
        }
        let mut rows = Vec::from_iter(cells);
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.iter().max().copied()));
        let names: Vec<String> =
            platforms.iter().map(|platform| markdown::inline(&platform.name)).collect();
        let render = |(name, row): (String, Vec<Cell>)| {
            let failing: Vec<&str> = row
                .iter()
                .zip(&names)
                .filter(|(cell, _)| **cell > Cell::Passed)
                .map(|(_, name)| &**name)
                .collect();
            // "Only" is a claim about the others, which holds if the test passed there.
            let place = match (failing.len() == row.len(), row.contains(&Cell::Passed)) {
                (true, _) => "all platforms".to_owned(),
                (false, true) => failing.join(", ") + " only",
                (false, false) => failing.join(", "),
            };
            let row: Vec<&str> = row.into_iter().map(Cell::text).collect();
            format!("| {} | {} | {place} |\n", markdown::inline(&name), row.join(" | "))
        };
        let rows = rows.into_iter().map(render).collect();
        Self {
            heading: format!(
                "\n| Test | {} | Fails on |\n|---|{}---|\n",
                names.join(" | "),
                "---|".repeat(names.len())
            ),
            rows,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn render(&self, most: usize) -> String {
        let (shown, left_out) = self.rows.split_at(most.min(self.rows.len()));
        let mut table =
            if shown.is_empty() { String::new() } else { self.heading.clone() + &shown.concat() };
        table.extend((!left_out.is_empty()).then(|| format!("\nAnd {} more.\n", left_out.len())));
        table
    }
}
