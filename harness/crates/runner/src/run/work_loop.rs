//! A thread that takes tests from the queue, and sends their results to the coordinator.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use results::{TestCode, TestResult};
use suite::discovery::Test;

use super::queue::{Queue, Turn};
use super::{Executor, dispatch};
use crate::warm::Programs;
use crate::worker::Worker;

const STACK_SIZE: usize = 8 << 20;

pub struct Shared {
    pub tests: Vec<Arc<Test>>,
    pub queue: Queue,
    pub executor: Executor,
}

/// What a worker sends when a test has ended.
pub struct Finished {
    pub test: usize,
    pub result: TestResult,
    /// The result is void if one of these is proved to act differently when it starts warm.
    pub warm_tools: Programs,
}

/// Starts the thread, and gives the handle by which its tests are timed out.
pub fn start(
    number: usize,
    shared: &Arc<Shared>,
    results: &Sender<Finished>,
) -> io::Result<Arc<Worker>> {
    let worker = Arc::new(Worker::new(number));
    let (own, shared, results) = (Arc::clone(&worker), Arc::clone(shared), results.clone());
    std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(move || work(&own, &shared, &results))?;
    Ok(worker)
}

fn work(worker: &Worker, Shared { tests, queue, executor }: &Shared, results: &Sender<Finished>) {
    while let Some(Turn { test, devices, is_rerun }) = queue.take() {
        worker.begin(test);
        let dispatch = |devices, is_rerun| {
            dispatch::execute(executor, &tests[test], devices, worker, is_rerun)
        };
        let execute = || match &executor.recorder {
            Some(recorder) => recorder.run(test, worker, devices, is_rerun, dispatch),
            None => dispatch(devices, is_rerun),
        };
        let mut result = catch_unwind(AssertUnwindSafe(execute)).unwrap_or_else(|_| {
            TestResult::new(TestCode::Unresolved, "rlit has a bug that this test met")
        });
        let Some((span, warm_tools)) = worker.end() else { return };
        result.span = Some(span);
        let has_failed = result.code.is_failure();
        // Sent before the next test can start, so that results come in the order of the run.
        _ = results.send(Finished { test, result, warm_tools });
        queue.finish(test, has_failed);
    }
}
