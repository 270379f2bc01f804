//! The file formats that hold results. Each module writes one format, and reads it if rlit can.
//!
//! A finished [`Run`] is written by [`write()`], and the `--results` file by [`native::Writer`] as
//! each test ends. [`read`] makes a [`Report`] of any file that it knows.

mod ascii_json;
pub mod junit;
mod lines;
mod lit_json;
pub mod native;
mod ninja;
mod problem;
mod report;
mod resultdb;
mod run;
mod time_trace;

use std::io::{self, BufRead, BufReader, Read, Write};

use crate::output::Output;

pub use lines::plain_text;
pub use problem::Problem;
pub use report::{
    BuildLog, InputFormat, Report, ReportedTest, Slot, TestRunner, TestSource, is_death,
};
pub use run::{Run, RunStatus, RunTest};

/// How much of a file is read to tell its format.
const START_SIZE: usize = 64 << 10;

/// A report that is written whole, when the run ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutputFormat {
    LitJson,
    Junit,
    ResultDb,
    TimeTrace,
}

/// Writes all of one report.
pub fn write(format: OutputFormat, run: &Run<'_>, out: &mut dyn Write) -> io::Result<()> {
    match format {
        OutputFormat::LitJson => lit_json::write(run, out),
        OutputFormat::Junit => junit::write(run, out),
        OutputFormat::ResultDb => resultdb::write(run, out),
        OutputFormat::TimeTrace => time_trace::write(run, out),
    }
}

/// Whether a file that begins with `start` is plainly one that rlit's report flags write.
pub fn is_report(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    [native::MARK, "<testsuites", "\"__version__\"", "\"traceEvents\""]
        .iter()
        .any(|mark| start.contains(mark))
}

/// Reads a file of any [`InputFormat`]. What cannot be read is one of the report's problems, and
/// the tests before it are kept.
///
/// Each test becomes a `T` as soon as it is read, so only one whole log need be in memory.
pub fn read<T: From<ReportedTest>>(file: impl Read) -> Report<T> {
    let mut report = Report::<Checked<T>>::default();
    if let Err(problem) = read_into(file, &mut report) {
        report.problems.push(problem);
    }
    report.problems.extend(report.tests.iter_mut().find_map(|test| test.gap.take().map(|it| *it)));
    if report.problems.contains(&Problem::NoExecute) {
        report.tests.clear();
    }
    let Report { format, header, shard, tests, problems, exit_codes, build_log } = report;
    let tests = tests.into_iter().map(|checked| checked.test).collect();
    Report { format, header, shard, tests, problems, exit_codes, build_log }
}

/// A test, and what is missing because of it in whichever format it comes.
struct Checked<T> {
    test: T,
    gap: Option<Box<Problem>>,
}

impl<T: From<ReportedTest>> From<ReportedTest> for Checked<T> {
    fn from(test: ReportedTest) -> Self {
        // A GoogleTest program that dies writes no report, so none of its shard's tests has a result.
        let has_died = matches!(&test.result.output, Output::Program(run) if run.is_shard
            && ["shard JSON", "Reached timeout of "].iter().any(|mark| run.text.contains(mark)));
        let gap = has_died.then(|| Box::new(Problem::OutsideTests(test.id.to_string())));
        Self { test: test.into(), gap }
    }
}

fn read_into<T: From<ReportedTest>>(
    file: impl Read,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(file);
    let mut start = Vec::new();
    (&mut text).take(START_SIZE as u64).read_to_end(&mut start)?;
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let format = match start.trim_ascii_start().first() {
        None => return Err(Problem::Empty),
        Some(b'{') if String::from_utf8_lossy(first_line).contains(native::MARK) => {
            InputFormat::Native
        }
        Some(b'{') => InputFormat::LitJson,
        Some(b'<') => InputFormat::Junit,
        Some(_) => InputFormat::NinjaLog,
    };
    report.format = Some(format);
    let reader: &mut dyn BufRead = &mut BufReader::with_capacity(START_SIZE, start.chain(text));
    match format {
        InputFormat::Native => native::read(reader, report),
        InputFormat::LitJson => lit_json::read(reader, report),
        InputFormat::Junit => junit::read(reader, report),
        InputFormat::NinjaLog => ninja::read(reader, report),
    }
}

#[cfg(test)]
mod tests;
