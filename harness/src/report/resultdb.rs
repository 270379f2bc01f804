//! lit's report for LUCI's ResultDB.

use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use runner::events::{Code, Record, Span, TestResult};
use serde_json::{Value, json};
use system::text;

use super::json::write_tests;

pub fn write(out: &mut dyn Write, records: &[&Record], seconds: f64) -> io::Result<()> {
    let mut tests = Vec::new();
    for Record { test, result } in records.iter().filter(|record| !record.result.code.is_left_out())
    {
        tests.push(entry(test.name(), result, result.span));
        let micro_entry = |(name, micro): (&String, &TestResult)| {
            entry(format!("{}:{name}microres", test.name()), micro, micro.span.or(result.span))
        };
        tests.extend(result.micro_results.iter().map(micro_entry));
    }
    write_tests(out, tests, seconds, Default::default())
}

fn entry(name: String, result: &TestResult, span: Option<Span>) -> Value {
    let status = match result.code {
        Code::Pass | Code::Xpass | Code::FlakyPass | Code::Fixed => "PASS",
        Code::Fail | Code::Xfail => "FAIL",
        Code::Unsupported | Code::Skipped | Code::Excluded => "SKIP",
        Code::Unresolved | Code::Timeout => "ABORT",
        Code::Custom(_) if result.code.is_failure() => "FAIL",
        Code::Custom(_) => "PASS",
    };
    json!({
        "testId": text::printable(name),
        "start_time": timestamp(span.map_or(UNIX_EPOCH, |span| span.start)),
        "duration": format!("{:.9}s", span.map_or(0.0, |span| span.seconds)),
        "summary_html": r#"<p><text-artifact artifact-id="artifact-content-in-request"></p>"#,
        "artifacts": {
            "artifact-content-in-request": { "contents": base64::engine::general_purpose::STANDARD.encode(result.text()) },
        },
        "expected": !result.code.is_failure(),
        "status": status,
    })
}

fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time.max(UNIX_EPOCH)).to_string()
}
