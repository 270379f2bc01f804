//! `--explain-unsupported`: the UNSUPPORTED tests, grouped by what ruled them out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use runner::events::{Code, Event, Record, Reporter};
use suite::discovery::Test;
use suite::features::Condition;
use system::{paths, text};

use super::screen::print;
use super::test_lines::heading;

/// lit's words, which Python formats use too.
const RULED_OUT: &str = "Test does not support the following features and/or targets: ";
/// What `--unsupported` adds to a test's conditions, in rlit's ShTest and in a Python format.
const MARKERS: [&str; 2] = ["lit-unsupported-marker", "true"];

pub struct UnsupportedReasons;

impl Reporter for UnsupportedReasons {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::Finished { records, .. } => print(&render(records)),
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
struct Group {
    hints: BTreeSet<String>,
    tests: BTreeSet<String>,
}

struct Reason {
    title: String,
    /// Of the test's own directive.
    line: Option<usize>,
    hints: Vec<String>,
}

fn render(records: &[Record]) -> String {
    let unsupported: Vec<_> =
        records.iter().filter(|record| record.result.code == Code::Unsupported).collect();
    if unsupported.is_empty() {
        return String::new();
    }
    let mut groups = BTreeMap::<String, Group>::new();
    for record in &unsupported {
        for Reason { title, line, hints } in reasons(record) {
            let group = groups.entry(title).or_default();
            group.hints.extend(hints);
            group.tests.insert(
                record.test.name() + &line.map_or_else(String::new, |n| format!(" (line {n})")),
            );
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, group)| Reverse(group.tests.len()));
    let mut section = heading("Why Tests Are Unsupported", unsupported.len());
    for (title, Group { hints, tests }) in groups {
        _ = writeln!(section, "  {title} ({})", text::counted(tests.len(), "test"));
        section.extend(hints.iter().map(|hint| format!("    note: {hint}\n")));
        section.extend(tests.iter().map(|test| format!("    {test}\n")));
    }
    section + "\n"
}

fn reasons(Record { test, result }: &Record) -> Vec<Reason> {
    let plain = |title: String| Reason { title, line: None, hints: Vec::new() };
    let config = &test.config;
    let output = result.text();
    let first_line = output.lines().next().unwrap_or("The test's format gives no reason");
    if config.unsupported {
        vec![plain(format!("{} sets unsupported", shown(config.sources.unsupported.as_ref())))]
    } else if result.missing_features().next().is_some() {
        result.missing_features().map(|condition| required(test, condition)).collect()
    } else if let Some(conditions) = first_line.strip_prefix(RULED_OUT) {
        let ruled_out = |condition: &str| match line_of(test, "UNSUPPORTED:", condition) {
            None if MARKERS.contains(&condition) => plain("--unsupported names it".to_owned()),
            line => Reason {
                title: format!("UNSUPPORTED: {condition}"),
                line,
                hints: hints(test, condition),
            },
        };
        conditions.split(", ").map(ruled_out).collect()
    } else {
        vec![plain(first_line.to_owned())]
    }
}

fn required(test: &Test, condition: &str) -> Reason {
    let config = &test.config;
    let (title, line) = match config.requires.iter().position(|own| own.source == condition) {
        Some(at) => {
            (format!("{} requires {condition}", shown(config.sources.requires.get(at))), None)
        }
        None => (format!("REQUIRES: {condition}"), line_of(test, "REQUIRES:", condition)),
    };
    Reason { title, line, hints: hints(test, condition) }
}

/// What the config knows of the features in a condition.
fn hints(test: &Test, condition: &str) -> Vec<String> {
    let Ok(condition) = Condition::parse(condition) else { return Vec::new() };
    let (features, terms) = (&test.config.features, condition.terms());
    let hint = |term: &&str| match features.why_missing(term) {
        Some(why) => Some(format!("{term}: {why}")),
        None if term.starts_with("target=") => {
            let target = features.names().find_map(|name| name.strip_prefix("target="))?;
            Some(format!("the target is {target}"))
        }
        None if terms.len() > 1 && !term.contains("{{") && !features.has(term) => {
            Some(format!("{term} is not a feature here"))
        }
        None => None,
    };
    terms.iter().filter_map(hint).collect()
}

/// The directive that has the condition, or the start of it if it is continued.
fn line_of(test: &Test, keyword: &str, condition: &str) -> Option<usize> {
    let contents = text::decode(&std::fs::read(test.file()).ok()?);
    let starts_it = |part: &str| match text::trim(part).strip_suffix('\\') {
        Some(start) => !start.is_empty() && condition.starts_with(start),
        None => text::trim(part) == condition,
    };
    let has_it = |line: &str| {
        line.split_once(keyword).is_some_and(|(_, rest)| rest.split(',').any(starts_it))
    };
    contents.lines().position(has_it).map(|index| index + 1)
}

fn shown(config_file: Option<&PathBuf>) -> String {
    config_file.map_or_else(|| "The config".to_owned(), |file| paths::shown(file))
}
