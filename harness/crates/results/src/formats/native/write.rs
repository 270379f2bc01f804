//! Writes the results file.

use std::io::{self, Write};

use serde::Serialize;
use system::text;

use super::schema::{
    End, FailureEntry, Header, Line, Plan, TestEntry, TestFiles, seconds_since_1970,
};
use crate::code::TestCode;
use crate::formats::run::RunStatus;
use crate::id::TestId;
use crate::output::Output;
use crate::result::TestResult;

/// Call `plan` once, `add` for each test, and then `end`. Each writes one whole line.
pub struct Writer<W> {
    out: W,
    started: f64,
    results: usize,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    pub fn new(out: W, header: &Header) -> io::Result<Self> {
        let mut writer = Self { out, started: header.started, results: 0 };
        writer.append(header)?;
        Ok(writer)
    }

    pub fn plan(&mut self, plan: Plan) -> io::Result<()> {
        self.append(&Line::Plan(plan))
    }

    /// Gives the result's number, by which a later one `replaces` it. `files` is called only for
    /// a failure and for an unsupported test.
    pub fn add(
        &mut self,
        id: &TestId,
        result: &TestResult,
        replaces: Option<usize>,
        files: impl FnOnce() -> TestFiles,
    ) -> io::Result<usize> {
        let rounded = |seconds: f64| (seconds * 1e4).round() / 1e4;
        let span = result.span.filter(|_| result.code != TestCode::Unsupported);
        let (failure, file) = match &result.code {
            TestCode::Unsupported => (None, Some(files().file)),
            code => (code.is_failure().then(|| Box::new(failure_entry(result, files()))), None),
        };
        let entry = TestEntry {
            name: id.to_string(),
            code: result.code.name().to_owned(),
            seconds: rounded(result.seconds()),
            at: span.map(|it| (rounded(seconds_since_1970(it.start) - self.started), it.worker)),
            failure,
            file,
            replaces,
            unaffected: result.code == TestCode::Unaffected,
        };
        self.results += 1;
        self.append(&Line::Test(entry)).map(|()| self.results - 1)
    }

    pub fn end(&mut self, seconds: f64, status: RunStatus) -> io::Result<()> {
        let RunStatus { unfinished, errors, .. } = status;
        self.append(&Line::End(End { seconds, results: self.results, unfinished, errors }))
    }

    fn append(&mut self, line: &impl Serialize) -> io::Result<()> {
        let line = text::printable(serde_json::to_string(line)? + "\n");
        self.out.write_all(line.as_bytes())
    }
}

fn failure_entry(result: &TestResult, files: TestFiles) -> FailureEntry {
    let has_notes = !result.notes.is_empty();
    let has_steps = has_notes || !matches!(result.output, Output::Text(_));
    FailureEntry {
        attempts: result.attempts,
        files,
        output: result.text(),
        steps: has_steps.then(|| serde_json::json!(result.output)),
        notes: has_notes.then(|| serde_json::json!(result.notes)),
    }
}
