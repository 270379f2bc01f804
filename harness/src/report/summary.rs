//! The lists and counts that end a run.

use std::collections::BTreeMap;
use std::fmt::Write;

use results::{GpuCheck, TestCode};
use runner::events::Record;
use system::{paths, text};

use super::test_lines::heading;
use super::triple_table;

pub struct SummaryOptions<'a> {
    /// Only failures are counted.
    pub terse: bool,
    pub relative_paths: bool,
    pub shown_codes: &'a [TestCode],
    /// The failures by cause, if they are wanted.
    pub causes: &'a str,
}

pub fn render(records: &[Record], seconds: f64, options: &SummaryOptions<'_>) -> String {
    let mut by_code = BTreeMap::<&TestCode, Vec<&Record>>::new();
    for record in records {
        by_code.entry(&record.result.code).or_default().push(record);
    }
    let mut summary = String::new();
    let here = std::env::current_dir().unwrap_or_default();
    for (code, group) in by_code
        .iter_mut()
        .filter(|(code, _)| code.is_failure() || options.shown_codes.contains(code))
    {
        group.sort_by_cached_key(|record| record.test.name());
        summary += &heading(&format!("{} Tests", code.label()), group.len());
        for Record { test, .. } in group {
            let name = if options.relative_paths {
                test.with_triple(text::from_os(paths::relative(&test.file(), &here)))
            } else {
                test.name()
            };
            _ = writeln!(summary, "  {name}");
        }
        summary.push('\n');
    }
    summary += options.causes;
    summary += &triple_table::render(records, options.terse);
    if !options.terse {
        summary +=
            &missing_features(by_code.get(&TestCode::Unsupported).map_or(&[], Vec::as_slice));
        _ = writeln!(summary, "\nTesting Time: {seconds:.2}s");
    }
    _ = writeln!(summary, "\nTotal Discovered Tests: {}", records.len());
    by_code.retain(|code, _| !options.terse || code.is_failure());
    let label_width = by_code.keys().map(|code| code.label().chars().count()).max().unwrap_or(0);
    let count_width =
        by_code.values().map(|group| group.len().to_string().len()).max().unwrap_or(0);
    for (code, group) in by_code {
        let share = group.len() as f64 / records.len() as f64 * 100.0;
        _ = writeln!(
            summary,
            "  {:label_width$}: {:count_width$} ({share:.2}%)",
            code.label(),
            group.len()
        );
    }
    summary + &gpu_check(records)
}

/// How many tests `--gpu-check` has really checked, and why not the others.
fn gpu_check(records: &[Record]) -> String {
    let outcomes: Vec<GpuCheck> = records.iter().filter_map(|it| it.result.gpu_check).collect();
    if outcomes.is_empty() {
        return String::new();
    }
    let checked = outcomes.iter().filter(|outcome| outcome.is_checked()).count();
    let mut section =
        format!("\nGPU check: {checked} of {} checked\n", text::counted(outcomes.len(), "test"));
    for (outcome, label) in [
        (GpuCheck::Failed, "With findings"),
        (GpuCheck::NoCuda, "Never used a device"),
        (GpuCheck::OtherChecker, "Used another checker"),
        (GpuCheck::ListedUnchecked, "Listed as unchecked"),
        (GpuCheck::NotChecked, "Could not be checked"),
    ] {
        if let count @ 1.. = outcomes.iter().filter(|&&other| other == outcome).count() {
            _ = writeln!(section, "  {label}: {count}");
        }
    }
    section
}

/// What would let the unsupported tests run, where their config can say.
fn missing_features(unsupported: &[&Record]) -> String {
    let mut counts = BTreeMap::<(&str, &str), usize>::new();
    for Record { test, result } in unsupported {
        let terms = result
            .missing_features()
            .flat_map(|condition| condition.split([' ', '(', ')', '&', '|']));
        for explained in
            terms.filter_map(|term| Some((term, test.config.features.why_missing(term)?)))
        {
            *counts.entry(explained).or_default() += 1;
        }
    }
    let mut section =
        if counts.is_empty() { String::new() } else { "\nMissing features:\n".to_owned() };
    for ((feature, why), count) in counts {
        _ = writeln!(section, "  {feature} ({}): {why}", text::counted(count, "test"));
    }
    section
}
