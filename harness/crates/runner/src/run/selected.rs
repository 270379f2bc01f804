//! Takes the selected tests through a whole run: from the plan to a record for every test.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use results::{GpuCheck, TestCode, TestResult};
use suite::config::RunSettings;
use suite::diagnostics::{Diagnostics, Level};
use suite::discovery::{Kind, Selected, Test, Timing};
use system::scratch::Scratch;
use system::text;

use super::repeat::Repetition;
use super::{Executor, RunOptions, coordinator};
use crate::affected::{Recorder, Tracing};
use crate::events::{Event, Record, Report, StopReason};

/// Under `--repeat`, every run's result is kept until the end.
const MAX_RUNS: usize = 5_000_000;

/// Why a run could not start, or could not go on.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("--repeat: over the limit of {MAX_RUNS} runs")]
    TooManyRuns,
    /// From a reporter, or from starting a worker.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunOutcome {
    NoTestFailed,
    TestsFailed,
    /// With the exit code that says so.
    Interrupted(u8),
}

/// What a run needs besides its tests.
pub struct Run<'a> {
    pub options: &'a RunOptions,
    pub settings: &'a RunSettings,
    pub scratch: &'a Arc<Scratch>,
    pub diagnostics: &'a Arc<Diagnostics>,
}

impl Run<'_> {
    /// Runs the selected tests, and reports each `Event`.
    pub fn execute(
        &self,
        selected: &Selected,
        report: &mut Report<'_>,
    ) -> Result<RunOutcome, RunError> {
        let Self { options, settings, scratch, diagnostics } = *self;
        let (tests, discovered) = (selected.to_run(), selected.tests.len());
        if options.repeat.is_some_and(|times| tests.len().saturating_mul(times) > MAX_RUNS) {
            return Err(RunError::TooManyRuns);
        }
        report(&Event::Planned { selected, no_execute: settings.no_execute.is_some() })?;
        options.updater.iter().for_each(|updater| updater.prepare(&selected.tests));

        let executor = &|options| {
            Executor::new(options, settings.clone(), Arc::clone(scratch), Arc::clone(diagnostics))
        };
        let started = Instant::now();
        let mut cold_python = None;
        let (ran, stop) = match options.repeat {
            Some(times) => Repetition { times, options, executor }.run(&tests, discovered, report),
            None => {
                let executor = executor(options.clone())?;
                cold_python = executor.warm_pool.as_ref().map(|it| Arc::clone(&it.cold_python));
                self.run_once(tests, discovered, executor, report)?
            }
        };
        let seconds = started.elapsed().as_secs_f64();
        let stop_reported = stop.as_ref().map_or(Ok(()), |stop| report(&Event::StoppedEarly(stop)));
        record_times(&ran, options, settings, diagnostics);
        let records = all_records(selected, ran);
        if let Some(check) = &options.gpus.check
            && stop.is_none()
            && !options.gpus.is_partial
        {
            check.suppressions.unused().iter().for_each(|unused| diagnostics.note(unused));
            if !records.iter().any(|it| it.result.gpu_check.is_some_and(GpuCheck::is_checked)) {
                diagnostics.error("--gpu-check: the checker saw no test use a device");
            }
        }
        let reported = stop_reported.and(report(&Event::Finished { records: &records, seconds }));
        if let Some(starts) =
            cold_python.filter(|_| stop.is_none() && diagnostics.level >= Level::Note)
        {
            let test_time = records.iter().map(|record| record.result.seconds()).sum();
            starts.hint(Duration::from_secs_f64(test_time)).inspect(|hint| diagnostics.note(hint));
        }
        let has_failure = records.iter().any(|record| record.result.code.is_failure());
        let outcome = match stop {
            Some(StopReason::Failed(error)) => return Err(error.into()),
            Some(StopReason::Interrupted(exit_code)) => RunOutcome::Interrupted(exit_code),
            _ if has_failure => RunOutcome::TestsFailed,
            _ => RunOutcome::NoTestFailed,
        };
        Ok(reported.map(|()| outcome)?)
    }

    /// Gives a record for each test, in order, although `--affected` may run only some.
    fn run_once(
        &self,
        tests: Vec<Arc<Test>>,
        discovered: usize,
        executor: Executor,
        report: &mut Report<'_>,
    ) -> io::Result<(Vec<Record>, Option<StopReason>)> {
        let recorder = self.options.affected.and_then(|options| {
            let tracing = Tracing::start_or_explain(self.diagnostics)?;
            Some(Arc::new(Recorder::new(tracing, &tests, &executor, options, &|_| false)))
        });
        let Some(recorder) = recorder else {
            return Ok(coordinator::run(tests, discovered, executor, report));
        };
        let choice = &recorder.choice;
        report(&Event::Narrowed(choice))?;
        let executor = executor.recording(Some(Arc::clone(&recorder)));
        let (ran, stop) = coordinator::run(choice.tests_to_run(), discovered, executor, report);
        recorder.finish(&ran, self.diagnostics);
        let mut records: Vec<Record> = tests.iter().map(Record::unaffected).collect();
        choice
            .chosen
            .iter()
            .zip(ran)
            .for_each(|(chosen, record)| records[chosen.position] = record);
        Ok((records, stop))
    }
}

/// Saves how long each test took and whether it failed, which orders the next run.
pub(crate) fn record_times(
    ran: &[Record],
    options: &RunOptions,
    settings: &RunSettings,
    diagnostics: &Diagnostics,
) {
    // A run of nothing would wipe out the record of what fails.
    if !options.records_times || settings.no_execute.is_some() {
        return;
    }
    let mut by_suite = BTreeMap::<usize, Vec<&Record>>::new();
    for record in ran.iter().filter(|record| record.result.span.is_some()) {
        by_suite.entry(record.test.suite.id).or_default().push(record);
    }
    for records in by_suite.values() {
        let suite = &records[0].test.suite;
        let timings = records.iter().map(|Record { test, result }| {
            (test.label(), Timing { seconds: result.seconds(), failed: result.code.is_failure() })
        });
        if let Err(error) = suite.record_times(timings) {
            let (file, cause) = (suite.times_file(), text::cause(&error));
            diagnostics.warning(format!("Could not save test time: {}: {cause}", file.display()));
        }
    }
}

/// A record for each discovered test, with a GoogleTest shard's tests in the shard's place.
fn all_records(selected: &Selected, ran: Vec<Record>) -> Vec<Record> {
    let mut ran = selected.positions().iter().zip(ran).peekable();
    let mut records = Vec::with_capacity(selected.tests.len());
    for (position, test) in selected.tests.iter().enumerate() {
        match ran.next_if(|(chosen, _)| **chosen == position) {
            Some((_, record)) if record.result.cases.is_some() => {
                records.extend(record.parts().into_owned());
            }
            Some((_, record)) => records.push(record),
            None if matches!(test.kind, Kind::GoogleTest(_)) => {}
            None => records.push(Record {
                test: Arc::clone(test),
                result: TestResult::new(TestCode::Excluded, ""),
            }),
        }
    }
    records
}
