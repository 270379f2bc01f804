//! What `--watch` says before and after each round.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use results::TestCode;
use runner::events::Record;
use runner::watch::WatchStatus;
use system::paths;
use system::text::counted;

const MAX_CHANGED: usize = 3;
/// So that the list leaves the last failure's output on the screen.
const MAX_FAILURES: usize = 10;

/// Opens a round with the files that have caused it.
pub fn heading(changed: &BTreeSet<PathBuf>) -> String {
    let shown: Vec<_> = changed.iter().take(MAX_CHANGED).map(|path| paths::shown(path)).collect();
    match changed.len() - shown.len() {
        0 => format!("\n==== Changed: {}\n", shown.join(", ")),
        more => format!("\n==== Changed: {} and {more} more\n", shown.join(", ")),
    }
}

/// Counts one round's results.
pub fn tally(records: &[Record], seconds: f64) -> String {
    let mut counts = BTreeMap::<&TestCode, usize>::new();
    records.iter().for_each(|record| *counts.entry(&record.result.code).or_default() += 1);
    let counts: String =
        counts.iter().map(|(code, count)| format!(", {count} {}", code.name())).collect();
    format!("\nRan {} in {seconds:.2}s{counts}.\n", counted(records.len(), "test"))
}

/// Lists what still fails in all the watched tests.
pub fn status(failures: &[Record], status: Option<WatchStatus>) -> String {
    let Some(WatchStatus { total, due, .. }) = status else {
        return "No test can run until that is put right.\n".to_owned();
    };
    let not_run = if due > 0 { format!(" ({due} still to run)") } else { String::new() };
    let scope = counted(total, "test") + &not_run;
    if failures.is_empty() {
        return format!("No failures in {scope}.\n");
    }
    let mut text = format!("{} in {scope}:\n", counted(failures.len(), "failure"));
    let names: BTreeSet<_> =
        failures.iter().map(|it| (it.test.name(), it.result.code.name())).collect();
    text.extend(names.iter().take(MAX_FAILURES).map(|(name, code)| format!("  {code}: {name}\n")));
    if names.len() > MAX_FAILURES {
        text += &format!("  and {} more\n", names.len() - MAX_FAILURES);
    }
    text
}
