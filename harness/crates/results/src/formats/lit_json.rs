//! lit's `-o` report.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Write};

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use system::text;

use super::ascii_json;
use super::problem::Problem;
use super::report::{Report, ReportedTest, TestRunner};
use super::run::{Run, RunStatus};
use crate::code::TestCode;
use crate::id::TestId;
use crate::result::TestResult;

/// The lit whose reports these are.
const LIT_VERSION: [u32; 3] = [23, 1, 8];

/// The whole file. The ResultDB report has the same keys, with tests of another shape.
#[derive(Serialize, Deserialize)]
pub(super) struct Document<Test> {
    #[serde(rename = "__version__", skip_deserializing)]
    version: [u32; 3],
    #[serde(skip_deserializing)]
    elapsed: f64,
    tests: Vec<Test>,
    #[serde(default, skip_serializing_if = "RunStatus::is_complete")]
    rlit_incomplete: RunStatus,
}

#[derive(Serialize, Deserialize)]
struct JsonTest {
    code: String,
    elapsed: Option<f64>,
    #[serde(skip_deserializing, skip_serializing_if = "BTreeMap::is_empty")]
    metrics: BTreeMap<String, Value>,
    name: Text,
    output: Option<Text>,
}

/// A string that may hold control characters, or half of a surrogate pair, as Python writes a byte
/// that is not UTF-8.
#[derive(Serialize, Default)]
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Text::default())
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(String::from_utf8_lossy(bytes).into_owned()))
    }
}

impl<Test> Document<Test> {
    pub(super) fn new(tests: Vec<Test>, elapsed: f64, status: RunStatus) -> Self {
        Self { version: LIT_VERSION, elapsed, tests, rlit_incomplete: status }
    }
}

pub(super) fn write(run: &Run<'_>, out: &mut dyn Write) -> io::Result<()> {
    let entry = |name: String, result: &TestResult| JsonTest {
        code: result.code.name().to_owned(),
        elapsed: result.span.map(|span| span.seconds),
        metrics: result.metrics.iter().map(|(name, it)| (name.clone(), it.value.clone())).collect(),
        name: Text(text::printable(name)),
        output: Some(Text(match result.code {
            TestCode::Unaffected => TestCode::UNAFFECTED_MESSAGE.to_owned(),
            _ => result.text(),
        })),
    };
    let mut entries = Vec::new();
    for test in run.started_tests() {
        for (name, micro) in &test.result.micro_results {
            entries.push(entry(format!("{}:{name}", test.id), micro));
        }
        entries.push(entry(test.id.to_string(), test.result));
    }
    ascii_json::write(&Document::new(entries, run.seconds, run.status), out)
}

#[derive(Deserialize)]
#[serde(from = "JsonTest", bound = "T: From<ReportedTest>")]
struct Converted<T>(T);

impl<T: From<ReportedTest>> From<JsonTest> for Converted<T> {
    fn from(JsonTest { name, code, elapsed, output, .. }: JsonTest) -> Self {
        // The report does not say whether a suite's own code is a failure, so it is one.
        let mut code = TestCode::from_name_or_custom(&code, true);
        let output = output.unwrap_or_default().0;
        if code == TestCode::Skipped && output == TestCode::UNAFFECTED_MESSAGE {
            code = TestCode::Unaffected;
        }
        let mut test = ReportedTest::new(TestId::parse(&name.0), code, elapsed.unwrap_or(0.0));
        if test.result.code.is_failure() {
            test = test.with_output(&output);
            test.source.runner = TestRunner::Lit;
        }
        Self(test.into())
    }
}

pub(super) fn read<T: From<ReportedTest>>(
    reader: &mut dyn BufRead,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    // serde_json reads byte by byte, which only a `BufReader` of a known type makes quick.
    let document: Document<Converted<T>> = serde_json::from_reader(BufReader::new(reader))
        .map_err(|error| {
            if error.is_eof() {
                Problem::at(error.line(), "the file is truncated")
            } else {
                Problem::in_json(error.line(), &error)
            }
        })?;
    report.problems.extend(document.rlit_incomplete.problem());
    report.tests = document.tests.into_iter().map(|Converted(test)| test).collect();
    Ok(())
}
