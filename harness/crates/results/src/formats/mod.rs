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

pub use lines::plain_text;
pub use problem::Problem;
pub use report::{InputFormat, Report, ReportedTest, Slot, TestRunner, TestSource};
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
    let mut report = Report::default();
    if let Err(problem) = read_into(file, &mut report) {
        report.problems.push(problem);
    }
    if report.problems.contains(&Problem::NoExecute) {
        report.tests.clear();
    }
    report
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
