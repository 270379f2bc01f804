//! A pure function from one process's trace to its findings, in one pass.

mod contexts;
mod ledger;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::{BufRead, Read};

use ledger::Ledger;
use system::text;

use super::finding::Process;
use super::trace::{self, Record};

/// Well above the longest record that the tracer writes.
const MAX_LINE: u64 = 16 << 10;

/// When `is_strict`, memory that only a reset released is a leak.
pub fn judge(name: &str, trace: impl BufRead, is_strict: bool) -> Process {
    let mut reading = Reading { ledger: Ledger::new(is_strict), ..Reading::default() };
    let not_checked = match reading.read(trace) {
        Err((line, cause)) => Some(format!("{name}:{line}: {cause}")),
        Ok(()) if reading.blind.is_some() => reading.blind,
        Ok(()) if !reading.is_ready => Some("the trace has no handshake".to_owned()),
        Ok(()) if !reading.has_ended => Some(
            "the trace has no end: the process was killed, called _exit, or is still running"
                .to_owned(),
        ),
        Ok(()) => None,
    };
    let is_idle = reading.ledger.is_empty();
    let tally = reading.ledger.close(not_checked.is_none());
    Process {
        program: reading.program,
        not_checked,
        findings: tally.into_findings(&reading.sites),
        is_idle,
    }
}

#[derive(Default)]
struct Reading {
    ledger: Ledger,
    sites: HashMap<u64, String>,
    program: Option<String>,
    blind: Option<String>,
    is_ready: bool,
    has_ended: bool,
}

impl Reading {
    fn read(&mut self, mut trace: impl BufRead) -> Result<(), (u64, String)> {
        let mut bytes = Vec::new();
        for number in 1.. {
            bytes.clear();
            let read = trace.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes);
            let taken = match (read, bytes.strip_suffix(b"\n").map(str::from_utf8)) {
                (Err(error), _) => Err(text::cause(&error)),
                (Ok(0), _) => break,
                (Ok(length), None) if length as u64 == MAX_LINE => {
                    Err("the line is over the limit of 16 KiB".to_owned())
                }
                (_, None) => Err("the last record is cut short".to_owned()),
                (_, Some(Err(_))) => Err("the line is not UTF-8".to_owned()),
                (_, Some(Ok(line))) => self.take(line.trim_end_matches('\r'), number == 1),
            };
            taken.map_err(|cause| (number, cause))?;
        }
        Ok(())
    }

    /// Records may follow the end: libraries' destructors run after the tracer's.
    fn take(&mut self, line: &str, is_first: bool) -> Result<(), String> {
        if is_first {
            let wrong = || format!("a trace that this rlit reads starts with `{}`", trace::HEADER);
            return if line == trace::HEADER { Ok(()) } else { Err(wrong()) };
        }
        match trace::parse(line)? {
            Record::Process(program) => self.program = Some(program.to_owned()),
            Record::Ready => self.is_ready = true,
            Record::Blind(why) => _ = self.blind.get_or_insert_with(|| why.to_owned()),
            Record::Site { id, frames } => {
                _ = self.sites.entry(id).or_insert_with(|| frames.to_owned())
            }
            Record::Work { context } => self.ledger.contexts.current(context).is_used = true,
            Record::Act(action, call) => self.ledger.apply(action, call),
            Record::Exiting => self.ledger.contexts.is_exiting = true,
            Record::End => self.has_ended = true,
        }
        Ok(())
    }
}
