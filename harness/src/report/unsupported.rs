//! `--explain-unsupported`: the UNSUPPORTED tests, grouped by what ruled them out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use results::{TestCode, Unmet};
use runner::events::{Event, Record, Reporter};
use suite::discovery::Test;
use suite::features::Condition;
use system::{paths, text};

use super::screen::print;
use super::test_lines::heading;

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
        records.iter().filter(|record| record.result.code == TestCode::Unsupported).collect();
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
    // A Python format may have reasons of its own.
    let given = || {
        let text = result.text();
        plain(text.lines().next().unwrap_or("The test's format gives no reason").to_owned())
    };
    let about = |title: &str, condition: &str, line| Reason {
        title: format!("{title} {condition}"),
        line,
        hints: hints(test, condition),
    };
    let (requires, sources) = (&test.config.requires, &test.config.sources);
    let describe = |unmet: &Unmet| match unmet {
        Unmet::ConfigUnsupported => {
            plain(format!("{} sets unsupported", shown(sources.unsupported.as_ref())))
        }
        Unmet::ConfigRequires { condition } => {
            let position = requires.iter().position(|own| own.source == *condition);
            let file = shown(position.and_then(|position| sources.requires.get(position)));
            about(&format!("{file} requires"), condition, None)
        }
        Unmet::Requires { condition, line } => about("REQUIRES:", condition, *line),
        Unmet::Unsupported { condition, line } => about("UNSUPPORTED:", condition, *line),
        Unmet::CommandLine => plain("--unsupported names it".to_owned()),
        Unmet::LimitToFeatures => given(),
    };
    if result.unmet.is_empty() {
        vec![given()]
    } else {
        result.unmet.iter().map(describe).collect()
    }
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

fn shown(config_file: Option<&PathBuf>) -> String {
    config_file.map_or_else(|| "The config".to_owned(), |file| paths::shown(file))
}
