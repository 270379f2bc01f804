//! `--repeat`: runs each test many times, under load, and counts its failures.
//!
//! The runs of a test take turns, unless that would leave workers idle. Then copies run side by side,
//! each with a `%t` of its own. They may still share something that no command names, such as a port,
//! so a failure beside a copy is never called a flake: the test is measured again, in turns.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use results::{Metric, TestCode, TestResult};
use suite::discovery::{Kind, Test};

use super::{Executor, RunOptions, coordinator};
use crate::events::{Event, FailureCount, FailureRate, Record, Report, StopReason};
use crate::footprint::Footprint;

/// How to repeat tests.
pub struct Repetition<'a> {
    pub times: usize,
    pub options: &'a RunOptions,
    /// Makes the executor of each batch of runs.
    pub executor: &'a dyn Fn(RunOptions) -> io::Result<Executor>,
}

/// The runs of one test.
struct Series<'a> {
    test: &'a Arc<Test>,
    /// How many copies run side by side.
    copies: usize,
    runs: Vec<Record>,
    /// The runs that were set aside because one failed beside a copy.
    crowded_runs: Vec<Record>,
}

impl Repetition<'_> {
    /// Like `run`, it reports and gives one record for each test. Each single run is reported in an
    /// `Event::InBatch`.
    pub fn run(
        &self,
        tests: &[Arc<Test>],
        discovered: usize,
        report: &mut Report<'_>,
    ) -> (Vec<Record>, Option<StopReason>) {
        let workers = self.options.workers;
        let has_idle_workers =
            tests.iter().map(|test| file_of(test)).collect::<BTreeSet<_>>().len() < workers;
        let mut all = Vec::new();
        for test in tests {
            let is_copied = has_idle_workers && can_be_copied(test);
            let copies = if is_copied { workers.min(self.times) } else { 1 };
            all.push(Series { test, copies, runs: Vec::new(), crowded_runs: Vec::new() });
        }
        let stop = report(&Event::Started { tests, discovered, workers })
            .and_then(|()| self.measure(&mut all, report))
            .unwrap_or_else(|error| Some(StopReason::Failed(error)));

        let records: Vec<Record> = all.iter().map(Series::merged).collect();
        let mut finished = records.iter().filter(|record| record.result.span.is_some());
        let reported = finished
            .try_for_each(|record| report(&Event::TestFinished(record)))
            .and(report(&Event::Stopped))
            .and(report(&Event::FailuresCounted(&count_failures(&all))));
        (records, stop.or(reported.err().map(StopReason::Failed)))
    }

    fn measure(
        &self,
        all: &mut [Series<'_>],
        report: &mut Report<'_>,
    ) -> io::Result<Option<StopReason>> {
        let stop = self.run_batch(all.iter_mut().collect(), report)?;
        let mut doubtful = Vec::new();
        for series in all {
            if series.copies > 1 && series.runs.iter().any(has_failed) {
                (series.copies, series.crowded_runs) = (1, std::mem::take(&mut series.runs));
                doubtful.push(series);
            }
        }
        if doubtful.is_empty() || !matches!(stop, None | Some(StopReason::MaxFailures)) {
            return Ok(stop);
        }
        report(&Event::RepeatingInTurns)?;
        Ok(self.run_batch(doubtful, report)?.or(stop))
    }

    /// Fills in the `runs` of each series.
    fn run_batch(
        &self,
        mut batch: Vec<&mut Series<'_>>,
        report: &mut Report<'_>,
    ) -> io::Result<Option<StopReason>> {
        let (mut copies, mut lanes) = (Vec::new(), BTreeSet::new());
        for series in &batch {
            let copy = |number| Arc::new(Test { copy: Some(number), ..Test::clone(series.test) });
            copies.push(Vec::from_iter((0..series.copies).map(copy)));
            lanes.extend((0..series.copies).map(|number| (file_of(series.test), number)));
        }
        let mut runs = Vec::new();
        for time in 0..self.times {
            runs.extend(copies.iter().map(|own| Arc::clone(&own[time % own.len()])));
        }
        // A fork's addresses do not vary, so a warm start would hide a flake that depends on them.
        let workers = self.options.workers.min(lanes.len());
        let executor = (self.executor)(RunOptions { workers, cold: true, ..self.options.clone() })?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let idle_cores = self.options.workers.min(cores).saturating_sub(workers);
        let (count, width) = (runs.len(), batch.len());
        let (records, stop) = with_busy_cores(idle_cores, || {
            coordinator::run(runs, count, executor, &mut |event| report(&Event::InBatch(event)))
        });
        for (position, record) in records.into_iter().enumerate() {
            if record.result.span.is_some() {
                batch[position % width].runs.push(record);
            }
        }
        Ok(stop)
    }
}

/// A pass that needed a retry is a flake too.
fn has_failed(record: &Record) -> bool {
    record.result.code.is_failure() || record.result.code == TestCode::FlakyPass
}

impl Series<'_> {
    /// One result for the reports: that of the first run that failed, if any did, with the mean time.
    fn merged(&self) -> Record {
        let test = Arc::clone(self.test);
        let all = || self.runs.iter().chain(&self.crowded_runs);
        let Some(chosen) = all().find(|run| has_failed(run)).or(self.runs.last()) else {
            return Record { test, result: TestResult::new(TestCode::Skipped, "") };
        };
        let mut result = chosen.result.clone();
        if result.code == TestCode::FlakyPass {
            result.code = TestCode::Fail;
        }
        if let Some(span) = &mut result.span {
            span.seconds =
                all().map(|run| run.result.seconds()).sum::<f64>() / all().count() as f64;
        }
        let is_sure = self.runs.iter().any(has_failed) || self.crowded_runs.is_empty();
        let counted = if is_sure { &self.runs } else { &self.crowded_runs };
        let failed = counted.iter().filter(|run| has_failed(run)).count();
        for (name, count) in [("runs", counted.len()), ("failed_runs", failed)] {
            let metric = Metric { shown: count.to_string(), value: count.into() };
            result.metrics.insert(name.to_owned(), metric);
        }
        Record { test, result }
    }
}

/// For each test that ran, or each case of a GoogleTest shard, in the order of their names.
fn count_failures(all: &[Series<'_>]) -> Vec<FailureCount> {
    let mut counts = BTreeMap::<(String, usize), [FailureRate; 2]>::new();
    for series in all {
        for (kind, runs) in [&series.runs, &series.crowded_runs].into_iter().enumerate() {
            for run in runs {
                for part in run.parts().iter().filter(|part| has_run(&part.result.code)) {
                    let rates = counts.entry((part.test.name(), part.test.suite.id)).or_default();
                    rates[kind].runs += 1;
                    rates[kind].failures += usize::from(has_failed(part));
                }
            }
        }
    }
    let count = |((name, _), [sure, beside_copies]): (_, [_; 2])| FailureCount {
        name,
        sure,
        beside_copies,
    };
    counts.into_iter().map(count).collect()
}

fn has_run(code: &TestCode) -> bool {
    !code.is_left_out() && *code != TestCode::Unsupported
}

/// Variants share a working folder, as copies do.
fn file_of(test: &Test) -> (usize, &str) {
    (test.suite.id, &test.path)
}

fn can_be_copied(test: &Test) -> bool {
    match test.kind {
        Kind::File => Footprint::of(test).written.is_empty(),
        Kind::GoogleTest(_) => true,
        // Its own code chooses where it writes.
        Kind::Python(_) => false,
    }
}

/// Workers that have no test still add their load.
fn with_busy_cores<T>(count: usize, work: impl FnOnce() -> T) -> T {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _stop = Stop(&is_over);
        for _ in 0..count {
            _ = std::thread::Builder::new().spawn_scoped(scope, || {
                while !is_over.load(Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        work()
    })
}
