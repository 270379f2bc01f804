//! A pure function from one process's trace to its findings, in one pass.

mod contexts;
mod ledger;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use ledger::Ledger;
use system::cuda_trace::{self, HEADER, Record};
use system::text;

use crate::finding::{Finding, ProcessFindings};

/// Well above the longest record that the tracer writes.
const MAX_LINE: u64 = 16 << 10;

/// What is wrong with a line of a trace.
#[derive(Debug, thiserror::Error)]
enum TraceError {
    #[error("{}", text::cause(.0))]
    Read(#[from] io::Error),
    #[error("the line is over the limit of 16 KiB")]
    TooLong,
    #[error("the last record is cut short")]
    Unfinished,
    #[error("the line is not UTF-8")]
    NotUtf8,
    #[error("a trace that this rlit reads starts with `{HEADER}`")]
    WrongHeader,
    /// With the parser's message, which borrows the line.
    #[error("{0}")]
    BadRecord(String),
}

/// `name` is for messages. When `is_strict`, memory that only a reset released is a leak.
pub fn judge(name: &str, trace: impl BufRead, is_strict: bool) -> ProcessFindings {
    let mut reader = TraceReader { ledger: Ledger::new(is_strict), ..TraceReader::default() };
    let not_checked = match reader.read(trace) {
        Err(cause) => Some(format!("{name}:{}: {cause}", reader.line)),
        Ok(()) if reader.blind.is_some() => reader.blind,
        Ok(()) if !reader.is_ready => Some("the trace has no handshake".to_owned()),
        Ok(()) if !reader.has_ended => Some(
            "the trace has no end: the process was killed, called _exit, or is still running"
                .to_owned(),
        ),
        Ok(()) => None,
    };
    let is_idle = reader.ledger.is_empty();
    let findings = reader.ledger.close(not_checked.is_none()).into_findings(&reader.sites);
    let lack_of_device = || findings.iter().find_map(Finding::lack_of_device).filter(|_| is_idle);
    let not_checked = not_checked.or_else(lack_of_device);
    ProcessFindings { program: reader.program, not_checked, findings, is_idle }
}

#[derive(Default)]
struct TraceReader {
    /// The number of the line that is being read.
    line: u64,
    ledger: Ledger,
    sites: HashMap<u64, String>,
    program: Option<String>,
    blind: Option<String>,
    is_ready: bool,
    has_ended: bool,
}

impl TraceReader {
    fn read(&mut self, mut trace: impl BufRead) -> Result<(), TraceError> {
        let mut bytes = Vec::new();
        loop {
            self.line += 1;
            bytes.clear();
            let length = trace.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes)?;
            let line = match bytes.strip_suffix(b"\n") {
                Some(line) => str::from_utf8(line).map_err(|_| TraceError::NotUtf8)?,
                None if length == 0 => return Ok(()),
                None if length as u64 == MAX_LINE => return Err(TraceError::TooLong),
                None => return Err(TraceError::Unfinished),
            };
            self.apply(line.trim_end_matches('\r'))?;
        }
    }

    /// Records may follow the end: libraries' destructors run after the tracer's.
    fn apply(&mut self, line: &str) -> Result<(), TraceError> {
        if self.line == 1 {
            return if line == HEADER { Ok(()) } else { Err(TraceError::WrongHeader) };
        }
        match cuda_trace::parse(line).map_err(|error| TraceError::BadRecord(error.to_string()))? {
            Record::Process(program) => self.program = Some(program.to_owned()),
            Record::Ready => self.is_ready = true,
            Record::Blind(why) => _ = self.blind.get_or_insert_with(|| why.to_owned()),
            Record::Site { id, frames } => {
                _ = self.sites.entry(id).or_insert_with(|| frames.to_owned())
            }
            Record::Work { context, api } => self.ledger.note_work(context, api),
            Record::Action(action, call) => self.ledger.apply(action, call),
            Record::Exiting => self.ledger.contexts.is_exiting = true,
            Record::End => self.has_ended = true,
        }
        Ok(())
    }
}
