//! lit's `-o` report.

use std::collections::BTreeMap;
use std::io::{self, Write};

use results::formats::RunStatus;
use runner::events::{Record, TestResult};
use serde::Serialize;
use serde_json::Value;
use system::text;

use super::LIT_VERSION;

#[derive(Serialize)]
struct Report<Entry> {
    #[serde(rename = "__version__")]
    version: [u32; 3],
    elapsed: f64,
    tests: Vec<Entry>,
    #[serde(skip_serializing_if = "RunStatus::is_complete")]
    rlit_incomplete: RunStatus,
}

#[derive(Serialize)]
struct Entry<'a> {
    code: &'a str,
    elapsed: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    metrics: BTreeMap<&'a String, &'a Value>,
    name: String,
    output: String,
}

pub fn write(
    out: &mut dyn Write,
    records: &[&Record],
    seconds: f64,
    status: RunStatus,
) -> io::Result<()> {
    fn entry(name: String, result: &TestResult) -> Entry<'_> {
        Entry {
            code: result.code.name(),
            elapsed: result.span.map(|span| span.seconds),
            metrics: result.metrics.iter().map(|(name, metric)| (name, &metric.value)).collect(),
            name: text::printable(name),
            output: result.text(),
        }
    }
    let mut tests = Vec::new();
    for Record { test, result } in records.iter().filter(|record| !record.result.code.is_left_out())
    {
        tests.extend(
            result
                .micro_results
                .iter()
                .map(|(name, micro)| entry(format!("{}:{name}", test.name()), micro)),
        );
        tests.push(entry(test.name(), result));
    }
    write_tests(out, tests, seconds, status)
}

/// The frame that this report shares with ResultDB's.
pub(super) fn write_tests(
    out: &mut dyn Write,
    tests: Vec<impl Serialize>,
    seconds: f64,
    status: RunStatus,
) -> io::Result<()> {
    write_ascii(
        out,
        &Report { version: LIT_VERSION, elapsed: seconds, tests, rlit_incomplete: status },
    )
}

/// As lit's are, so that a script can read the file whatever its locale.
pub(super) fn write_ascii(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    struct Escaping<'a>(&'a mut dyn Write);
    impl Write for Escaping<'_> {
        // serde_json writes whole characters.
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if bytes.is_ascii() {
                return self.0.write(bytes);
            }
            for unit in String::from_utf8_lossy(bytes).encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii() => self.0.write_all(&[byte])?,
                    _ => write!(self.0, "\\u{unit:04x}")?,
                }
            }
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            self.0.flush()
        }
    }
    serde_json::to_writer_pretty(Escaping(out), value)?;
    writeln!(out)
}
