//! Findings as text for people, as JSON, and as GitHub's annotations.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::{Finding, Outcome};
use crate::premerge::actions;
use crate::text;

const JSON_VERSION: u32 = 1;

/// The path from `base`, if the file is below it.
fn shown_path(finding: &Finding, base: &Path) -> String {
    text::printable(text::from_os(finding.file.strip_prefix(base).unwrap_or(&finding.file)))
}

/// Spells out what a terminal would obey: control characters, and those that turn text around.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text::printable(text.to_owned()).chars() {
        match c {
            '\t' => shown.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_unicode()),
            _ if c.is_control() => shown.extend(c.escape_unicode()),
            _ => shown.push(c),
        }
    }
    shown
}

pub fn plain(outcome: &Outcome, base: &Path, in_colour: bool) -> String {
    let paint = |code: &str, text: &str| {
        if in_colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let mut output = String::new();
    for finding in &outcome.findings {
        let Finding { line, column, problem, .. } = finding;
        let place = paint("1", &format!("{}:{line}:{column}:", harmless(&shown_path(finding, base))));
        let rule = paint("1;33", &format!("{}:", problem.rule));
        let [before, marked, after] = finding.excerpt.each_ref().map(|part| harmless(part));
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat(before.chars().count());
        let marks = paint("1;32", &"^".repeat(marked.chars().count().max(1)));
        let label = paint("1;36", if problem.fix.is_some() { "fix:" } else { "help:" });
        _ = writeln!(output, "{place} {rule} {}", harmless(&problem.message));
        _ = writeln!(output, " {line} | {before}{marked}{after}\n {margin} | {indent}{marks}");
        _ = writeln!(output, " {margin} = {label} {}\n", harmless(&problem.help));
    }
    output + &summary(outcome)
}

fn summary(Outcome { findings, files, fixed, .. }: &Outcome) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut summary = format!("{} in {}", counted(findings.len(), "finding"), counted(*files, "file"));
    let fixable = findings.iter().filter(|finding| finding.problem.fix.is_some()).count();
    if *fixed > 0 {
        _ = write!(summary, ", after fixing {fixed}");
    } else if fixable > 0 {
        _ = write!(summary, "; --fix mends {fixable}");
    }
    summary + "\n"
}

pub fn json(outcome: &Outcome, base: &Path) -> String {
    let describe = |finding: &Finding| {
        let Finding { line, column, problem, excerpt, .. } = finding;
        json!({
            "file": shown_path(finding, base),
            "line": line,
            "column": column,
            "end_column": end_column(finding),
            "rule": problem.rule,
            "message": problem.message,
            "help": problem.help,
            "source": excerpt.concat(),
            "fix": problem.fix,
        })
    };
    let findings: Vec<_> = outcome.findings.iter().map(describe).collect();
    let report = json!({ "version": JSON_VERSION, "files": outcome.files, "fixed": outcome.fixed, "findings": findings });
    format!("{report:#}\n")
}

fn end_column(finding: &Finding) -> usize {
    finding.column + finding.excerpt[1].chars().count()
}

/// GitHub takes paths from the top of the repository, which `base` should be.
pub fn github(outcome: &Outcome, base: &Path) -> String {
    let annotation = |finding: &Finding| {
        let Finding { line, column, problem, .. } = finding;
        let file = actions::property(&shown_path(finding, base).replace(std::path::MAIN_SEPARATOR, "/"));
        let title = actions::property(&format!("rlit lint: {}", problem.rule));
        let message = actions::data(&format!("{}\n{}", harmless(&problem.message), harmless(&problem.help)));
        format!(
            "::error file={file},line={line},col={column},endColumn={},title={title}::{message}\n",
            end_column(finding)
        )
    };
    outcome.findings.iter().map(annotation).collect::<String>() + &summary(outcome)
}
