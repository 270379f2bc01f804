//! A timeline of the workers, in Chrome's tracing format.

use std::io::{self, Write};

use runner::events::{Code, Record};
use serde_json::json;
use system::text;

use super::json::write_ascii;

pub fn write(out: &mut dyn Write, records: &[&Record]) -> io::Result<()> {
    let origin = records.iter().filter_map(|record| Some(record.result.span?.start)).min();
    let event = |record: &&Record| {
        let span = record.result.span.filter(|_| {
            !record.result.code.is_left_out() && record.result.code != Code::Unsupported
        })?;
        Some(json!({
            "pid": span.worker + 1,
            "tid": 1,
            "ph": "X",
            "ts": span.start.duration_since(origin?).unwrap_or_default().as_micros() as u64,
            "dur": (span.seconds * 1e6) as u64,
            "name": text::printable(record.test.name()),
        }))
    };
    write_ascii(
        out,
        &json!({ "traceEvents": records.iter().filter_map(event).collect::<Vec<_>>() }),
    )
}
