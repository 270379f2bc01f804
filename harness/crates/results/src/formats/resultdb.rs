//! lit's report for LUCI's ResultDB.

use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use system::text;

use super::ascii_json;
use super::lit_json::Document;
use super::run::{Run, RunStatus, RunTest};
use crate::code::TestCode;
use crate::result::{Span, TestResult};

pub(super) fn write(run: &Run<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut entries = Vec::new();
    for RunTest { id, result, .. } in run.started_tests() {
        entries.push(entry(id.to_string(), result, result.span));
        for (name, micro) in &result.micro_results {
            entries.push(entry(format!("{id}:{name}microres"), micro, micro.span.or(result.span)));
        }
    }
    ascii_json::write(&Document::new(entries, run.seconds, RunStatus::default()), out)
}

fn entry(name: String, result: &TestResult, span: Option<Span>) -> Value {
    let status = match result.code {
        TestCode::Pass | TestCode::Xpass | TestCode::FlakyPass | TestCode::Fixed => "PASS",
        TestCode::Fail | TestCode::Xfail => "FAIL",
        TestCode::Unsupported | TestCode::Skipped | TestCode::Excluded | TestCode::Unaffected => {
            "SKIP"
        }
        TestCode::Unresolved | TestCode::Timeout => "ABORT",
        TestCode::Custom(_) if result.code.is_failure() => "FAIL",
        TestCode::Custom(_) => "PASS",
    };
    json!({
        "testId": text::printable(name),
        "start_time": timestamp(span.map_or(UNIX_EPOCH, |span| span.start)),
        "duration": format!("{:.9}s", span.map_or(0.0, |span| span.seconds)),
        "summary_html": r#"<p><text-artifact artifact-id="artifact-content-in-request"></p>"#,
        "artifacts": {
            "artifact-content-in-request": { "contents": BASE64_STANDARD.encode(result.text()) },
        },
        "expected": !result.code.is_failure(),
        "status": status,
    })
}

fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time.max(UNIX_EPOCH)).to_string()
}
