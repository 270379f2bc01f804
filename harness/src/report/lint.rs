//! Findings as text for people, as JSON, and as GitHub's annotations.

use std::fmt::Write;
use std::path::Path;

use authoring::lint::{Finding, LintReport};
use results::annotation;
use serde_json::json;
use system::paths;
use system::text::{self, counted};

use crate::report::screen::{Screen, harmless, style};

const JSON_VERSION: u32 = 1;

pub fn plain(linted: &LintReport, screen: Screen) -> String {
    let mut output = String::new();
    for finding in &linted.findings {
        let Finding { line, column, problem, .. } = finding;
        let place = screen.paint(
            style::BOLD,
            &format!("{}:{line}:{column}:", harmless(&paths::shown(&finding.file))),
        );
        let rule = screen.paint(style::WARNING, &format!("{}:", problem.rule));
        let [before, marked, after] = finding.excerpt.each_ref().map(|part| harmless(part));
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat(console::measure_text_width(&before));
        let marks =
            screen.paint(style::CARETS, &"^".repeat(console::measure_text_width(&marked).max(1)));
        let label = screen.paint(style::NOTE, if problem.fix.is_some() { "fix:" } else { "help:" });
        _ = writeln!(output, "{place} {rule} {}", harmless(&problem.message));
        _ = writeln!(output, " {line} | {before}{marked}{after}\n {margin} | {indent}{marks}");
        _ = writeln!(output, " {margin} = {label} {}\n", harmless(&problem.help));
    }
    output + &summary(linted)
}

fn summary(LintReport { findings, files, fixed, .. }: &LintReport) -> String {
    let mut summary =
        format!("{} in {}", counted(findings.len(), "finding"), counted(*files, "file"));
    let fixable = findings.iter().filter(|finding| finding.problem.fix.is_some()).count();
    if *fixed > 0 {
        _ = write!(summary, ", after fixing {fixed}");
    } else if fixable > 0 {
        _ = write!(summary, "; --fix mends {fixable}");
    }
    summary + "\n"
}

pub fn json(linted: &LintReport) -> String {
    let describe = |finding: &Finding| {
        let Finding { line, column, problem, excerpt, .. } = finding;
        json!({
            "file": text::printable(paths::shown(&finding.file)),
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
    let findings: Vec<_> = linted.findings.iter().map(describe).collect();
    let report = json!({ "version": JSON_VERSION, "files": linted.files, "fixed": linted.fixed, "findings": findings });
    format!("{report:#}\n")
}

fn end_column(finding: &Finding) -> usize {
    finding.column + finding.excerpt[1].chars().count()
}

/// GitHub takes paths from the top of the repository, which `workspace` should be.
pub fn github(linted: &LintReport, workspace: &Path) -> String {
    let annotate = |finding: &Finding| {
        let Finding { file, line, column, problem, .. } = finding;
        let file = text::printable(text::from_os(file.strip_prefix(workspace).unwrap_or(file)));
        let properties = [
            ("file", file.replace(std::path::MAIN_SEPARATOR, "/")),
            ("line", line.to_string()),
            ("col", column.to_string()),
            ("endColumn", end_column(finding).to_string()),
            ("title", format!("rlit lint: {}", problem.rule)),
        ];
        let message = format!("{}\n{}", harmless(&problem.message), harmless(&problem.help));
        annotation::error(&properties, &message) + "\n"
    };
    linted.findings.iter().map(annotate).collect::<String>() + &summary(linted)
}
