//! `--repeat`: runs each test many times, under load, and counts its failures.
//!
//! The runs of a test take turns, unless that would leave workers idle. Then copies run side by side,
//! each with a `%t` of its own. They may still share something that no command names, such as a port,
//! so a failure beside a copy is never called a flake: the test is measured again, in turns.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use results::Metric;
use suite::discovery::{Kind, Test};

use super::{Cut, Footprint};
use crate::events::{Code, Record, TestResult};

/// Runs the tests on so many workers.
pub type Runner<'a> = dyn FnMut(Batch) -> (Vec<Record>, Option<Cut>) + 'a;

pub struct Batch {
    pub runs: Vec<Arc<Test>>,
    pub workers: usize,
    /// These tests have failed beside their copies, and now take turns.
    pub is_second_look: bool,
}

/// The runs of one test.
pub struct Series {
    pub test: Arc<Test>,
    pub runs: Vec<Record>,
    /// The runs that were set aside because one failed beside a copy.
    pub crowded_runs: Vec<Record>,
}

pub fn repeat(
    tests: &[Arc<Test>],
    times: usize,
    workers: usize,
    run: &mut Runner<'_>,
) -> (Vec<Series>, Option<Cut>) {
    let has_idle_workers =
        tests.iter().map(|test| file_of(test)).collect::<BTreeSet<_>>().len() < workers;
    let width =
        |test: &Test| if has_idle_workers && can_be_copied(test) { workers.min(times) } else { 1 };
    let planned: Vec<_> = tests.iter().map(|test| (&**test, width(test))).collect();
    let (runs, mut cut) = run_batch(&planned, times, workers, false, run);
    let start = |((test, runs), width): ((&Arc<Test>, Vec<Record>), usize)| match width > 1
        && runs.iter().any(has_failed)
    {
        true => Series { test: Arc::clone(test), runs: Vec::new(), crowded_runs: runs },
        false => Series { test: Arc::clone(test), runs, crowded_runs: Vec::new() },
    };
    let mut all: Vec<Series> =
        tests.iter().zip(runs).zip(planned.iter().map(|(_, width)| *width)).map(start).collect();

    let doubtful: Vec<&mut Series> =
        all.iter_mut().filter(|series| !series.crowded_runs.is_empty()).collect();
    if !doubtful.is_empty() && matches!(cut, None | Some(Cut::MaxFailures)) {
        let planned: Vec<_> = doubtful.iter().map(|series| (&*series.test, 1)).collect();
        let (runs, later_cut) = run_batch(&planned, times, workers, true, run);
        doubtful.into_iter().zip(runs).for_each(|(series, runs)| series.runs = runs);
        cut = later_cut.or(cut);
    }
    (all, cut)
}

/// A pass that needed a retry is a flake too.
pub fn has_failed(record: &Record) -> bool {
    record.result.code.is_failure() || record.result.code == Code::FlakyPass
}

impl Series {
    /// One result for the reports: that of the first run that failed, if any did, with the mean time.
    pub fn merged(&self) -> Record {
        let test = Arc::clone(&self.test);
        let all = || self.runs.iter().chain(&self.crowded_runs);
        let Some(chosen) = all().find(|run| has_failed(run)).or(self.runs.last()) else {
            return Record { test, result: TestResult::new(Code::Skipped, "") };
        };
        let mut result = chosen.result.clone();
        if result.code == Code::FlakyPass {
            result.code = Code::Fail;
        }
        if let Some(span) = &mut result.span {
            span.seconds =
                all().map(|run| run.result.seconds()).sum::<f64>() / all().count() as f64;
        }
        let counted = if self.runs.iter().any(has_failed) || self.crowded_runs.is_empty() {
            &self.runs
        } else {
            &self.crowded_runs
        };
        let counts = [
            ("runs", counted.len()),
            ("failed_runs", counted.iter().filter(|run| has_failed(run)).count()),
        ];
        let metrics = counts.map(|(name, count)| {
            (name.to_owned(), Metric { shown: count.to_string(), value: count.into() })
        });
        result.metrics.extend(metrics);
        Record { test, result }
    }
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
        Kind::Custom { .. } => false,
    }
}

/// `planned` has each test with its number of copies. Gives each test's finished runs.
fn run_batch(
    planned: &[(&Test, usize)],
    times: usize,
    workers: usize,
    is_second_look: bool,
    run: &mut Runner<'_>,
) -> (Vec<Vec<Record>>, Option<Cut>) {
    let copies_of = |&(test, width): &(&Test, usize)| {
        (0..width)
            .map(|copy| Arc::new(Test { copy: Some(copy), ..test.clone() }))
            .collect::<Vec<_>>()
    };
    let copies: Vec<_> = planned.iter().map(copies_of).collect();
    let lanes = copies
        .iter()
        .flatten()
        .map(|test| (file_of(test), test.copy))
        .collect::<BTreeSet<_>>()
        .len();
    let runs = (0..times)
        .flat_map(|time| copies.iter().map(move |own| Arc::clone(&own[time % own.len()])));
    let batch = Batch { runs: runs.collect(), workers: workers.min(lanes), is_second_look };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (records, cut) = with_busy_cores(workers.min(cores).saturating_sub(lanes), || run(batch));
    let mut by_test = vec![Vec::new(); planned.len()];
    for (position, record) in
        records.into_iter().enumerate().filter(|(_, run)| run.result.span.is_some())
    {
        by_test[position % planned.len()].push(record);
    }
    (by_test, cut)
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
