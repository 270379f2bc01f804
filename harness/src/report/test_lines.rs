//! lit's layout of a test's result line, of the sections below it, and of a list's heading.

use std::fmt::Write;

use results::TestResult;

const STARS: &str = "********************";
const HALF_STARS: &str = "**********";

/// The start of a list of `count` tests at the end of a run.
pub fn heading(title: &str, count: usize) -> String {
    format!("{STARS}\n{title} ({count}):\n")
}

/// Such as `PASS: s :: a.test (1 of 2)`, with its line end.
pub fn result_line(name: &str, result: &TestResult, done: usize, total: usize) -> String {
    let mut line = format!("{}: {name} ({done} of {total}", result.code.name());
    if result.attempts > 1 {
        _ = write!(line, ", {} of {} attempts", result.attempts, result.max_attempts);
    }
    line + ")\n"
}

/// The test's output if it is wanted, what updaters said, and the metrics.
pub fn sections(name: &str, result: &TestResult, shows_output: bool) -> String {
    let [mut output, mut updates, mut metrics, mut micro_results] = [const { String::new() }; 4];
    if shows_output {
        if result.code.is_failure() {
            _ = writeln!(output, "{STARS} TEST '{name}' FAILED {STARS}");
        }
        _ = writeln!(output, "{}", result.text());
    }
    for (attempt, message) in (1..).zip(&result.updater_messages) {
        let Some(message) = message else { continue };
        if result.attempts > 1 {
            _ = writeln!(updates, "[Attempt {attempt}]");
        }
        _ = writeln!(updates, "{message}");
    }
    if !result.metrics.is_empty() {
        _ = writeln!(metrics, "{HALF_STARS} TEST '{name}' RESULTS {HALF_STARS}");
    }
    for (name, metric) in &result.metrics {
        _ = writeln!(metrics, "{name}: {} ", metric.shown);
    }
    for (name, micro) in &result.micro_results {
        _ = writeln!(micro_results, "*** MICRO-TEST: {name}");
        for (name, metric) in &micro.metrics {
            _ = writeln!(micro_results, "    {name}:  {} ", metric.shown);
        }
    }
    let mut sections = vec![output, updates, metrics, micro_results];
    sections.retain(|section| !section.is_empty());
    if sections.is_empty() {
        return String::new();
    }
    sections.join(&format!("{HALF_STARS}\n")) + STARS + "\n"
}
