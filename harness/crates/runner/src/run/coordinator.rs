//! Starts the workers, passes their results on as events, and decides when the run is over.

use std::io;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use results::{TestCode, TestResult};
use suite::discovery::Test;
use system::os;

use super::Executor;
use super::queue::Queue;
use super::work_loop::{self, Finished, Shared};
use crate::events::{Event, Record, Report, StopReason};
use crate::warm::{Pool, Programs};
use crate::worker::Worker;

/// How often time limits and interrupts are looked at.
const TICK: Duration = Duration::from_millis(50);

/// Gives a record for each test, in order.
pub fn run(
    tests: Vec<Arc<Test>>,
    discovered: usize,
    executor: Executor,
    report: &mut Report<'_>,
) -> (Vec<Record>, Option<StopReason>) {
    run_until(tests, discovered, executor, report, &mut || false)
}

/// Once `gives_way` says so, the tests that have started finish, and the others are SKIPPED.
pub fn run_until(
    tests: Vec<Arc<Test>>,
    discovered: usize,
    executor: Executor,
    report: &mut Report<'_>,
    gives_way: &mut dyn FnMut() -> bool,
) -> (Vec<Record>, Option<StopReason>) {
    os::prepare_to_spawn();
    os::catch_interrupts();
    let queue = Queue::new(&tests, &executor.settings.groups, &executor.options);
    executor.warm_sample.plan(executor.options.verify_warm, tests.len());
    executor.warm_pool.iter().for_each(|pool| pool.progress.plan(tests.len()));
    let shared = Arc::new(Shared { tests, queue, executor });
    let mut run = Run {
        shared: &shared,
        workers: Vec::new(),
        records: vec![None; shared.tests.len()],
        outstanding: shared.tests.len(),
        failures: 0,
        held: Vec::new(),
        warm_results: Vec::new(),
        guilty: Programs::new(),
    };
    let mut cut = run
        .until_over(discovered, report, gives_way)
        .unwrap_or_else(|error| Some(StopReason::Failed(error)));
    shared.queue.close();
    if cut.is_some() {
        run.end_the_rest();
    }
    let mut notes = shared.executor.own_shells.notes();
    notes.extend(shared.executor.warm_pool.iter().flat_map(Pool::shut_down));
    if let Err(error) = run.release(true, report).and(report(&Event::Stopped)) {
        cut.get_or_insert(StopReason::Failed(error));
    }
    notes.iter().for_each(|note| shared.executor.diagnostics.note(note));
    let skipped = |test: &Arc<Test>| Record {
        test: Arc::clone(test),
        result: TestResult::new(TestCode::Skipped, ""),
    };
    let records = run
        .records
        .into_iter()
        .zip(&shared.tests)
        .map(|(record, test)| record.unwrap_or_else(|| skipped(test)));
    (records.collect(), cut)
}

struct Run<'a> {
    shared: &'a Arc<Shared>,
    workers: Vec<Arc<Worker>>,
    records: Vec<Option<Record>>,
    /// How many tests are waiting, running or held.
    outstanding: usize,
    failures: usize,
    /// Results that have not been reported yet.
    held: Vec<Finished>,
    /// Each reported test whose result rests on warm starts, with the tools.
    warm_results: Vec<(usize, Programs)>,
    /// The tools whose warm results have been put back in the queue.
    guilty: Programs,
}

impl Run<'_> {
    fn until_over(
        &mut self,
        discovered: usize,
        report: &mut Report<'_>,
        gives_way: &mut dyn FnMut() -> bool,
    ) -> io::Result<Option<StopReason>> {
        let Shared { tests, queue, executor } = &**self.shared;
        let options = &executor.options;
        let workers = options.workers.min(tests.len()).min(system::descriptors::max_workers());
        report(&Event::Started { tests, discovered, workers })?;
        let (sender, results) = mpsc::channel();
        for number in 0..workers {
            self.workers.push(work_loop::start(number, self.shared, &sender)?);
        }
        let started = Instant::now();
        let mut last_tick = started;
        while self.outstanding > 0 {
            self.held.extend(results.recv_timeout(TICK));
            self.release(!executor.blame.is_examining(), report)?;
            if let Some(exit_code) = os::interrupt() {
                return Ok(Some(StopReason::Interrupted(exit_code)));
            } else if self.has_max_failures() {
                return Ok(Some(StopReason::MaxFailures));
            } else if last_tick.elapsed() < TICK {
                continue;
            } else if options.max_time.is_some_and(|limit| started.elapsed() >= limit) {
                return Ok(Some(StopReason::MaxTime));
            }
            if gives_way() {
                self.outstanding -= queue.close();
            }
            last_tick = Instant::now();
            for worker in &mut self.workers {
                if let Some((position, span)) = worker.enforce(false) {
                    let output = "Reached the timeout, and did not end: a built-in command is waiting on a FIFO or a device";
                    let result = TestResult {
                        span: Some(span),
                        ..TestResult::new(TestCode::Timeout, output)
                    };
                    self.held.push(Finished {
                        test: position,
                        result,
                        warm_tools: Programs::new(),
                    });
                    queue.finish(position, true);
                    *worker = work_loop::start(worker.number, self.shared, &sender)?;
                }
            }
        }
        Ok(None)
    }

    /// Reports the held results, and reruns each test that a guilty tool has started warm in.
    /// Until `is_settled`, a failure after a warm start stays held, since it may not stand.
    fn release(&mut self, is_settled: bool, report: &mut Report<'_>) -> io::Result<()> {
        let Shared { queue, executor, .. } = &**self.shared;
        let guilty = executor.blame.guilty();
        let is_void = |tools: &Programs| !tools.is_disjoint(&guilty);
        if guilty != self.guilty {
            for (test, _) in self.warm_results.extract_if(.., |(_, tools)| is_void(tools)) {
                let had_failed = self.records[test].as_ref().is_some_and(has_failed);
                self.outstanding += usize::from(queue.put_back(test, had_failed));
            }
            self.guilty.clone_from(&guilty);
        }
        for finished in std::mem::take(&mut self.held) {
            let Finished { test, ref result, ref warm_tools } = finished;
            let is_failure = result.code.is_failure();
            if is_void(warm_tools) && queue.put_back(test, is_failure) {
                continue;
            } else if is_failure && !warm_tools.is_empty() && !is_settled {
                self.held.push(finished);
            } else if !self.has_max_failures() {
                self.accept(finished, report)?;
            }
        }
        Ok(())
    }

    fn accept(&mut self, finished: Finished, report: &mut Report<'_>) -> io::Result<()> {
        let Finished { test, result, warm_tools } = finished;
        let mut record = Record { test: Arc::clone(&self.shared.tests[test]), result };
        let earlier = self.records[test].take();
        let reported = match &earlier {
            None => report(&Event::TestFinished(&record)),
            Some(earlier) if earlier.result.code == record.result.code => Ok(()),
            Some(_) => report(&Event::TestCorrected(&record)),
        };
        self.outstanding -= 1;
        self.failures += usize::from(has_failed(&record));
        self.failures -= usize::from(earlier.as_ref().is_some_and(has_failed));
        let is_shown_later = has_failed(&record) || record.result.code == TestCode::Unsupported;
        if !is_shown_later && !self.shared.executor.options.keeps_all_output {
            record.result.output = Default::default();
        }
        self.records[test] = Some(record);
        if !warm_tools.is_empty() {
            self.warm_results.push((test, warm_tools));
        }
        reported
    }

    fn has_max_failures(&self) -> bool {
        self.shared.executor.options.max_failures.is_some_and(|limit| self.failures >= limit)
    }

    fn end_the_rest(&mut self) {
        while !self.workers.is_empty() {
            self.workers.retain(|worker| worker.enforce(true).is_none() && !worker.has_left());
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn has_failed(record: &Record) -> bool {
    record.result.code.is_failure()
}
