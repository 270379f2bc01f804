//! What `--watch` says before and after each round.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use runner::events::{Code, Record};
use system::paths;
use system::text::counted;

pub const PROMPT: &str = "Watching for changes; Ctrl-C ends.\n";
const MAX_CAUSES: usize = 3;
/// So that the list leaves the last failure's output on the screen.
const MAX_FAILURES: usize = 10;

pub fn heading(changed: &BTreeSet<PathBuf>) -> String {
    let shown: Vec<_> = changed.iter().take(MAX_CAUSES).map(|path| paths::shown(path)).collect();
    match changed.len() - shown.len() {
        0 => format!("\n==== Changed: {}\n", shown.join(", ")),
        more => format!("\n==== Changed: {} and {more} more\n", shown.join(", ")),
    }
}

pub fn tally(records: &[Record], seconds: f64) -> String {
    let mut counts = BTreeMap::<&Code, usize>::new();
    records.iter().for_each(|record| *counts.entry(&record.result.code).or_default() += 1);
    let counts = counts.iter().map(|(code, count)| format!(", {count} {}", code.name()));
    format!(
        "\nRan {} in {seconds:.2}s{}.\n",
        counted(records.len(), "test"),
        counts.collect::<String>()
    )
}

/// `due` tests have yet to run since their last change.
pub fn status(failures: &[Record], total: usize, due: usize) -> String {
    let not_run = if due > 0 { format!(" ({due} still to run)") } else { String::new() };
    if failures.is_empty() {
        return format!("No failures in {}{not_run}.\n", counted(total, "test"));
    }
    let mut status =
        format!("{} in {}{not_run}:\n", counted(failures.len(), "failure"), counted(total, "test"));
    let names: BTreeSet<_> =
        failures.iter().map(|it| (it.test.name(), it.result.code.name())).collect();
    status
        .extend(names.iter().take(MAX_FAILURES).map(|(name, code)| format!("  {code}: {name}\n")));
    if names.len() > MAX_FAILURES {
        _ = writeln!(status, "  and {} more", names.len() - MAX_FAILURES);
    }
    status
}
