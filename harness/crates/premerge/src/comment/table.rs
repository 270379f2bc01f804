//! The tables of the combined comment.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{text, title, verdicts};
use crate::advice::Verdict;
use crate::model::{Outcome, Platform};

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
    Flaky,
    AlreadyFailing,
    Failed,
    New,
}

impl Cell {
    fn of(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Skipped => Self::Skipped,
            Outcome::Passed | Outcome::PassedOnRetry => Self::Passed,
            Outcome::Failed(failure) => {
                match failure.advice.as_ref().map(|advice| advice.verdict) {
                    None => Self::Failed,
                    Some(Verdict::New) => Self::New,
                    Some(Verdict::AlreadyFailing) => Self::AlreadyFailing,
                    Some(Verdict::Flaky) => Self::Flaky,
                }
            }
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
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
    pub fn of(platforms: &[Platform]) -> Self {
        let failing = platforms.iter().flat_map(Platform::failures);
        let mut cells: BTreeMap<&str, Vec<Cell>> =
            failing.map(|(name, _)| (name, vec![Cell::NotRun; platforms.len()])).collect();
        for (column, platform) in platforms.iter().enumerate() {
            for case in platform.cases.iter().chain(&platform.build_errors) {
                if let Some(row) = cells.get_mut(case.name.as_str()) {
                    row[column] = row[column].max(Cell::of(&case.outcome));
                }
            }
        }
        let mut rows = Vec::from_iter(cells);
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.iter().max().copied()));
        let names: Vec<String> =
            platforms.iter().map(|platform| text::inline(&platform.name)).collect();
        let render = |(name, row): (&str, Vec<Cell>)| {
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
            format!("| {} | {} | {place} |\n", text::inline(name), row.join(" | "))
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
