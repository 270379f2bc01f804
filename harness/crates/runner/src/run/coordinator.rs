//! Starts the workers, passes their results on as events, and decides when the run is over.

use std::io;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use suite::discovery::Test;
use system::os;

use super::Executor;
use super::queue::Queue;
use super::worker::{Shared, Worker};
use crate::events::{Code, Event, Record, TestResult};

/// How often time limits and interrupts are looked at.
const TICK: Duration = Duration::from_millis(50);

/// Why a run ended before its last test.
#[derive(Debug)]
pub enum Cut {
    /// With the exit code that says so.
    Interrupted(u8),
    MaxFailures,
    MaxTime,
    /// A reporter or a worker could not go on.
    Failed(io::Error),
}

/// Gives a record for each test, in order.
pub fn run(
    tests: Vec<Arc<Test>>,
    discovered: usize,
    executor: Executor,
    report: &mut dyn FnMut(&Event<'_>) -> io::Result<()>,
) -> (Vec<Record>, Option<Cut>) {
    run_until(tests, discovered, executor, report, &mut || false)
}

/// Once `gives_way` says so, the tests that have started finish, and the others are SKIPPED.
pub fn run_until(
    tests: Vec<Arc<Test>>,
    discovered: usize,
    executor: Executor,
    report: &mut dyn FnMut(&Event<'_>) -> io::Result<()>,
    gives_way: &mut dyn FnMut() -> bool,
) -> (Vec<Record>, Option<Cut>) {
    os::prepare_to_spawn();
    os::catch_interrupts();
    let queue = Queue::new(&tests, &executor.settings.groups, executor.options.max_failures);
    executor.warm_sample.plan(executor.options.verify_warm, tests.len());
    let shared = Arc::new(Shared { tests, queue, executor });
    let mut run =
        Run { shared: &shared, workers: Vec::new(), records: vec![None; shared.tests.len()] };
    let mut cut = run
        .until_over(discovered, report, gives_way)
        .unwrap_or_else(|error| Some(Cut::Failed(error)));
    if cut.is_some() {
        run.end_the_rest();
    }
    if let Some(pool) = &shared.executor.warm_pool {
        pool.shut_down();
    }
    if let Err(error) = report(&Event::Stopped) {
        cut.get_or_insert(Cut::Failed(error));
    }
    let skipped = |test: &Arc<Test>| Record {
        test: Arc::clone(test),
        result: TestResult::new(Code::Skipped, ""),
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
}

impl Run<'_> {
    fn until_over(
        &mut self,
        discovered: usize,
        report: &mut dyn FnMut(&Event<'_>) -> io::Result<()>,
        gives_way: &mut dyn FnMut() -> bool,
    ) -> io::Result<Option<Cut>> {
        let Shared { tests, queue, executor } = &**self.shared;
        let options = &executor.options;
        let workers = options.workers.min(tests.len()).min(system::descriptors::max_workers());
        report(&Event::Started { tests, discovered, workers })?;
        let (sender, results) = mpsc::channel();
        for number in 0..workers {
            self.workers.push(Worker::start(number, self.shared, &sender)?);
        }
        let started = Instant::now();
        let (mut last_tick, mut finished, mut failures) = (started, 0, 0);
        let mut expected = tests.len();
        while finished < expected {
            if let Ok((position, result)) = results.recv_timeout(TICK) {
                let mut record = Record { test: Arc::clone(&tests[position]), result };
                let reported = report(&Event::TestFinished(&record));
                finished += 1;
                failures += usize::from(record.result.code.is_failure());
                let code = &record.result.code;
                if !options.keeps_all_output && !code.is_failure() && *code != Code::Unsupported {
                    record.result.output = Default::default();
                }
                self.records[position] = Some(record);
                reported?;
            }
            if let Some(exit_code) = os::interrupt() {
                return Ok(Some(Cut::Interrupted(exit_code)));
            } else if Some(failures) == options.max_failures {
                return Ok(Some(Cut::MaxFailures));
            } else if last_tick.elapsed() < TICK {
                continue;
            } else if options.max_time.is_some_and(|limit| started.elapsed() >= limit) {
                return Ok(Some(Cut::MaxTime));
            }
            if gives_way() {
                expected -= queue.close();
            }
            last_tick = Instant::now();
            for worker in &mut self.workers {
                if let Some((position, span)) = worker.enforce(false) {
                    let output = "Reached the timeout, and did not end: a built-in command is waiting on a FIFO or a device";
                    _ = sender.send((
                        position,
                        TestResult { span: Some(span), ..TestResult::new(Code::Timeout, output) },
                    ));
                    queue.finish(position, true);
                    *worker = Worker::start(worker.number, self.shared, &sender)?;
                }
            }
        }
        Ok(None)
    }

    fn end_the_rest(&mut self) {
        self.shared.queue.close();
        while !self.workers.is_empty() {
            self.workers.retain(|worker| worker.enforce(true).is_none() && !worker.has_left());
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
