//! Reads the results file, and tells whether it holds a whole run.

use std::io::BufRead;

use serde::Deserialize;
use serde_json::from_value;

use super::schema::{
    End, FailureEntry, Header, Line, TestEntry, VERSION, check_platform_name, is_commit_id,
};
use crate::code::TestCode;
use crate::formats::lines::{next_line, plain_text};
use crate::formats::problem::Problem;
use crate::formats::report::{Report, ReportedTest, Slot, TestRunner, TestSource, output_hash};
use crate::id::TestId;
use crate::output::Output;
use crate::result::TestResult;

pub(crate) fn read<T: From<ReportedTest>>(
    reader: &mut dyn BufRead,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    let mut line = Vec::new();
    next_line(reader, &mut line)?;
    let header = report.header.insert(header(&line)?);
    // All that a file from before the plan's `no_execute` has.
    if header.flags.iter().any(|flag| flag == "--no-execute") {
        return Err(Problem::NoExecute);
    }
    let (mut planned, mut end, mut number) = (None, None, 1);
    // For each `test` line, its place in the report.
    let mut places = Vec::new();
    while next_line(reader, &mut line)? {
        number += 1;
        if end.is_some() {
            return Err(Problem::at(number, "there is more after the run's end"));
        }
        match serde_json::from_slice(&line) {
            Ok(Line::Plan(plan)) if plan.no_execute => return Err(Problem::NoExecute),
            Ok(Line::Plan(plan)) => (planned, report.shard) = (Some(plan.tests), plan.shard),
            Ok(Line::Test(entry)) => {
                match entry.replaces.map(|earlier| places.get(earlier).copied()) {
                    None => {
                        places.push(report.tests.len());
                        report.tests.push(test(entry, header).into());
                    }
                    Some(Some(place)) => {
                        places.push(place);
                        report.tests[place] = test(entry, header).into();
                    }
                    Some(None) => return Err(Problem::at(number, "it replaces no earlier result")),
                }
            }
            Ok(Line::End(last)) => end = Some(last),
            // The run was killed as it wrote this line.
            Err(_) if !line.ends_with(b"\n") => break,
            Err(error) => return Err(Problem::in_json(number, &error)),
        }
    }
    let (planned, found) = (planned.ok_or(Problem::NotStarted)?, report.tests.len());
    let End { results, unfinished, errors, .. } =
        end.ok_or(Problem::Truncated { found, planned })?;
    if unfinished > 0 {
        Err(Problem::Stopped { unfinished, planned: Some(planned) })
    } else if errors > 0 {
        Err(Problem::Errors(errors))
    } else if results != places.len() {
        Err(Problem::MissingResults { found: places.len(), written: results })
    } else {
        Ok(())
    }
}

fn header(line: &[u8]) -> Result<Header, Problem> {
    /// Read first, since a later version's other keys may have other types.
    #[derive(Deserialize)]
    struct Version {
        rlit_results: u32,
    }
    let bad_json = |error| Problem::in_json(1, &error);
    let version = serde_json::from_slice::<Version>(line).map_err(bad_json)?.rlit_results;
    if version != VERSION {
        let cause =
            format!("the file has version {version}, and this rlit reads version {VERSION}");
        return Err(Problem::at(1, cause));
    }
    let header: Header = serde_json::from_slice(line).map_err(bad_json)?;
    for name in header.platform.iter().chain([&header.host]) {
        check_platform_name(name).map_err(|error| Problem::at(1, error))?;
    }
    if !header.commit.iter().chain(&header.parents).all(|commit| is_commit_id(commit)) {
        return Err(Problem::at(1, "a commit is not a full hexadecimal id"));
    }
    Ok(header)
}

fn test(
    TestEntry { name, code, seconds, at, failure, file, unaffected, .. }: TestEntry,
    header: &Header,
) -> ReportedTest {
    let mut code = TestCode::from_name_or_custom(&code, failure.is_some());
    // A line that contradicts itself is no pass.
    if failure.is_some() && !code.is_failure() {
        code = TestCode::Fail;
    } else if unaffected && code == TestCode::Skipped {
        code = TestCode::Unaffected;
    }
    let mut test = ReportedTest::new(TestId::parse(&name), code, seconds);
    test.slot = at.map(|(start, worker)| Slot { worker, start });
    if !test.result.code.is_failure() {
        if file.is_some() {
            (test.source.file, test.source.repository) = (file, header.root.clone());
        }
        return test;
    }
    let mut failure = *failure.unwrap_or_default();
    match recorded_result(&mut failure, &test.result.code) {
        Some(result) => (test.result, test.output_hash) = (result, output_hash(&failure.output)),
        None => test = test.with_output(&failure.output),
    }
    test.result.attempts = failure.attempts;
    let files = failure.files;
    test.source = TestSource {
        runner: TestRunner::Rlit([header.flags.clone(), files.select].concat()),
        file: Some(files.file),
        digest: files.digest,
        source_root: files.source_root,
        exec_root: files.exec_root,
        repository: header.root.clone(),
        ..TestSource::default()
    };
    test
}

/// The recorded steps and notes, if they give the failure's plain text. That text is what every
/// version of rlit compares, so it decides where the two differ.
fn recorded_result(failure: &mut FailureEntry, code: &TestCode) -> Option<TestResult> {
    let steps: Output = from_value(failure.steps.take()?).ok()?;
    let mut result = TestResult::new(code.clone(), steps);
    result.notes = failure.notes.take().map_or(Ok(Vec::new()), from_value).ok()?;
    (result.text() == plain_text(&failure.output)).then_some(result)
}
