//! A timeline of the workers, in Chrome's tracing format.

use std::io::{self, Write};

use serde_json::json;
use system::text;

use super::ascii_json;
use super::run::{Run, RunTest};
use crate::code::TestCode;

pub(super) fn write(run: &Run<'_>, out: &mut dyn Write) -> io::Result<()> {
    let origin = run.tests.iter().filter_map(|test| Some(test.result.span?.start)).min();
    let event = |RunTest { id, result, .. }: &RunTest<'_>| {
        let span = result.span.filter(|_| result.code != TestCode::Unsupported)?;
        Some(json!({
            "pid": span.worker + 1,
            "tid": 1,
            "ph": "X",
            "ts": span.start.duration_since(origin?).unwrap_or_default().as_micros() as u64,
            "dur": (span.seconds * 1e6) as u64,
            "name": text::printable(id.to_string()),
        }))
    };
    let events: Vec<_> = run.started_tests().filter_map(event).collect();
    ascii_json::write(&json!({ "traceEvents": events }), out)
}
