//! JUnit XML with lit's names and attributes, well-formed whatever the tests print.

use std::io::{self, Write};

use results::formats::RunStatus;
use runner::events::{Code, Record};
use system::text;

pub fn write(
    out: &mut dyn Write,
    mut records: Vec<&Record>,
    seconds: f64,
    status: RunStatus,
) -> io::Result<()> {
    records.sort_by(|a, b| a.test.listing_order(&b.test));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    write!(out, r#"<testsuites time="{seconds:.2}""#)?;
    if !status.is_complete() {
        let RunStatus { unfinished, errors, no_execute } = status;
        write!(
            out,
            r#" rlit-unfinished="{unfinished}" rlit-errors="{errors}" rlit-no-execute="{no_execute}""#
        )?;
    }
    writeln!(out, ">")?;
    for suite in records.chunk_by(|a, b| a.test.suite.id == b.test.suite.id) {
        let name = suite[0].test.suite.name().replace('.', "-");
        let failures = suite.iter().filter(|record| record.result.code.is_failure()).count();
        let skipped = suite.iter().filter_map(|record| skip_reason(record)).count();
        let time = suite.iter().fold(0.0, |time, record| time + record.result.seconds());
        let (shown, tests) = (attribute(&name), suite.len());
        writeln!(
            out,
            r#"<testsuite name="{shown}" tests="{tests}" failures="{failures}" skipped="{skipped}" time="{time:.2}">"#
        )?;
        suite.iter().try_for_each(|record| write_case(out, record, &name))?;
        writeln!(out, "</testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn write_case(out: &mut dyn Write, record: &Record, suite: &str) -> io::Result<()> {
    let Record { test, result } = record;
    let (class, name) = match test.folder_and_name() {
        Some((folder, name)) => (format!("{suite}.{}", folder.replace('.', "_")), name),
        None => (format!("{suite}.{suite}"), test.path.as_str()),
    };
    write!(
        out,
        r#"<testcase classname="{}" name="{}" time="{:.2}""#,
        attribute(&class),
        attribute(&test.with_triple(name.to_owned())),
        result.seconds()
    )?;
    let body = if result.code.is_failure() {
        // Cleaned first: taking a character out can make a `]]>`.
        format!(
            "<failure><![CDATA[{}]]></failure>",
            clean(&result.text()).replace("]]>", "]]]]><![CDATA[>")
        )
    } else if let Some(reason) = skip_reason(record) {
        format!(r#"<skipped message="{}"/>"#, attribute(&reason))
    } else if result.code == Code::Pass {
        return writeln!(out, "/>");
    } else {
        // FLAKYPASS and XFAIL are passes to JUnit. Every reader accepts this element.
        format!("<system-out>lit result: {}</system-out>", attribute(result.code.name()))
    };
    writeln!(out, ">\n  {body}\n</testcase>")
}

fn skip_reason(Record { result, .. }: &Record) -> Option<String> {
    Some(match result.code {
        Code::Excluded => "Test not selected (--filter, --max-tests)".to_owned(),
        Code::Skipped => "User interrupt".to_owned(),
        Code::Unsupported if result.missing_features().next().is_none() => {
            "Unsupported configuration".to_owned()
        }
        Code::Unsupported => {
            format!(
                "Missing required feature(s): {}",
                Vec::from_iter(result.missing_features()).join(", ")
            )
        }
        _ => return None,
    })
}

/// Without the characters that XML 1.0 forbids everywhere.
fn clean(text: &str) -> String {
    let is_allowed = |c: &char| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    text::printable(text.to_owned()).chars().filter(is_allowed).collect()
}

fn attribute(text: &str) -> String {
    quick_xml::escape::escape(clean(text))
        .replace('\n', "&#10;")
        .replace('\r', "&#13;")
        .replace('\t', "&#9;")
}
