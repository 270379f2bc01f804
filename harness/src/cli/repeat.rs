//! `--repeat`: the terminal sees every run, and the summary and the reports one result for each test.

use std::io;
use std::sync::Arc;

use anyhow::{Result, ensure};
use runner::events::{Event, Record};
use runner::run::repeat::{self, Batch, Series};
use runner::run::{self, Cut, Executor, RunOptions};
use suite::discovery::Test;

use crate::report::{self, Reporter, Terminal, TerminalOptions, flakes};

/// Every run's result is kept until the end.
const MAX_RUNS: usize = 5_000_000;

pub struct Repetition<'a> {
    pub times: usize,
    pub options: &'a RunOptions,
    pub terminal: &'a TerminalOptions,
    pub executor: &'a dyn Fn(RunOptions) -> Result<Executor>,
}

impl Repetition<'_> {
    /// Stands in for `run::run`.
    pub fn run(
        &self,
        tests: &[Arc<Test>],
        discovered: usize,
        report: &mut dyn FnMut(&Event<'_>) -> io::Result<()>,
    ) -> Result<(Vec<Record>, Option<Cut>)> {
        ensure!(
            tests.len().saturating_mul(self.times) <= MAX_RUNS,
            "--repeat: over the limit of {MAX_RUNS} runs"
        );
        let workers = self.options.workers;
        report(&Event::Started { tests, discovered, workers })?;
        let (all, cut) = repeat::repeat(tests, self.times, workers, &mut |batch| {
            self.run_batch(batch)
                .unwrap_or_else(|error| (Vec::new(), Some(Cut::Failed(io::Error::other(error)))))
        });
        let records: Vec<Record> = all.iter().map(Series::merged).collect();
        let mut finished = records.iter().filter(|record| record.result.span.is_some());
        let reported = finished.try_for_each(|record| report(&Event::TestFinished(record)));
        let reported =
            reported.and(report(&Event::Stopped)).and(report::print(&flakes::render(&all)));
        Ok((records, cut.or(reported.err().map(Cut::Failed))))
    }

    fn run_batch(
        &self,
        Batch { runs, workers, is_second_look }: Batch,
    ) -> Result<(Vec<Record>, Option<Cut>)> {
        if is_second_look {
            report::print(
                "-- Copies of a test may get in each other's way, so what failed now runs in turns --\n",
            )?;
        }
        // A failure after a warm start would be run again, and a fork's addresses do not vary.
        let executor = (self.executor)(RunOptions { workers, cold: true, ..self.options.clone() })?;
        let (mut terminal, count) = (Terminal::new(self.terminal.clone()), runs.len());
        Ok(run::run(runs, count, executor, &mut |event| terminal.report(event)))
    }
}

/// A reporter that hears only of the end.
pub struct SummaryOnly<Inner>(pub Inner);

impl<Inner: Reporter> Reporter for SummaryOnly<Inner> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        if matches!(event, Event::Finished { .. }) { self.0.report(event) } else { Ok(()) }
    }
}
