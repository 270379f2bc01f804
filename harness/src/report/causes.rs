//! The list that ends a run: its failures by cause, with one example of each.

use std::fmt::Write;

use authoring::explain;
use results::cause::{self, Cause};
use runner::events::Record;
use system::text::counted;

use super::failure::{self, Rerun};
use super::screen::{Screen, harmless, style};
use super::test_lines::heading;

/// Smaller groups have no example here. Theirs was shown when it failed.
const MAX_EXAMPLES: usize = 10;
const DEFAULT_COLUMNS: usize = 100;

/// Empty unless several tests have failed.
pub fn render(records: &[Record], rerun: &Rerun, screen: Screen) -> String {
    let mut failed: Vec<_> = records.iter().filter(|it| it.result.code.is_failure()).collect();
    if failed.len() < 2 {
        return String::new();
    }
    failed.sort_by(|a, b| a.test.listing_order(&b.test));
    let has_one_suite = failed.iter().all(|it| it.test.suite.id == failed[0].test.suite.id);
    let name = |Record { test, .. }: &Record| {
        harmless(&if has_one_suite { test.label() } else { test.name() })
    };
    let causes: Vec<_> = failed.iter().map(|record| Cause::of(&record.result)).collect();
    let groups = cause::group(failed.iter().copied().zip(&causes), |&(_, cause)| cause.as_ref());
    let (shared, alone) = groups.split_at(groups.partition_point(|members| members.len() > 1));

    let mut text = heading("Causes", groups.len());
    for (index, members) in shared.iter().enumerate() {
        let (example, _) = members[0];
        let title = cause::group_title(members.iter().filter_map(|(_, cause)| cause.as_ref()));
        let title = format!("{}: {}", counted(members.len(), "test"), harmless(&title));
        let has_example = index < MAX_EXAMPLES;
        if has_example {
            text += &failure::render(&title, example, "", rerun, screen);
            text.pop();
        } else {
            _ = writeln!(text, "{}", screen.paint(style::ERROR, &title));
        }
        let names = members.iter().skip(has_example.into()).map(|&(record, _)| name(record));
        text += &wrapped(if has_example { "Also:" } else { "Tests:" }, names, screen);
    }
    if !shared.is_empty() && !alone.is_empty() {
        let title = format!("{} like no other:", counted(alone.len(), "test"));
        _ = writeln!(text, "{}", screen.paint(style::ERROR, &title));
    }
    for &(record, cause) in alone.iter().flatten() {
        let name = screen.paint(style::NOTE, &format!("{}:", name(record)));
        _ = writeln!(text, "  {name} {}", title(record, cause));
    }
    text + if alone.is_empty() { "" } else { "\n" }
}

fn title(Record { result, .. }: &Record, cause: &Option<Cause>) -> String {
    harmless(&match (cause, explain::explain(result).and_then(|it| it.culprit)) {
        (Some(cause), _) => cause.title.clone(),
        (None, Some(failed)) => format!("{} {}", failed.program(), failure::ending(failed)),
        (None, None) => result.code.name().to_owned(),
    })
}

/// A paragraph of as many names to a line as fit.
pub(super) fn wrapped(label: &str, names: impl Iterator<Item = String>, screen: Screen) -> String {
    let (room, indent) = (screen.columns.unwrap_or(DEFAULT_COLUMNS), "  ".len() + label.len());
    let (mut text, mut column) = (format!("  {}", screen.paint(style::DIM, label)), indent);
    for name in names {
        let width = "  ".len() + console::measure_text_width(&name);
        if column > indent && column + width > room {
            _ = write!(text, "\n{:indent$}", "");
            column = indent;
        }
        text.extend(["  ", &name]);
        column += width;
    }
    text + "\n\n"
}
