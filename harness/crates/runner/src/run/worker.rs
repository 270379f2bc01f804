//! A thread that takes tests from the queue, and the handle by which they are timed out.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use suite::discovery::Test;
use system::os::ProcessTree;

use super::queue::{Queue, Turn};
use super::{Executor, warm_policy};
use crate::events::{Code, Span, TestResult};
use crate::warm::Programs;

/// How long a test may take to notice that it has been ended. A built-in tool that is stuck in
/// the kernel, opening a FIFO for one, never does.
const STUCK_AFTER: Duration = Duration::from_secs(3);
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

pub struct Worker {
    pub number: usize,
    pub tree: ProcessTree,
    task: Mutex<Option<Task>>,
}

struct Task {
    test: usize,
    started: (Instant, SystemTime),
    deadline: Option<Instant>,
    ended_at: Option<Instant>,
    warm_tools: Programs,
}

impl Worker {
    pub fn start(
        number: usize,
        shared: &Arc<Shared>,
        results: &Sender<Finished>,
    ) -> io::Result<Arc<Self>> {
        let worker =
            Arc::new(Self { number, tree: ProcessTree::default(), task: Mutex::new(None) });
        let (own, shared, results) = (Arc::clone(&worker), Arc::clone(shared), results.clone());
        std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn(move || own.work(&shared, &results))?;
        Ok(worker)
    }

    fn work(&self, shared: &Shared, results: &Sender<Finished>) {
        loop {
            let Some(Turn { test, devices, is_rerun }) = shared.queue.take() else { return };
            *self.task() = Some(Task {
                test,
                started: (Instant::now(), SystemTime::now()),
                deadline: None,
                ended_at: None,
                warm_tools: Programs::new(),
            });
            let additions = devices.map(|devices| cuda::on_devices(&devices)).unwrap_or_default();
            let execute = || {
                let test = &shared.tests[test];
                warm_policy::execute(&shared.executor, test, &additions, self, is_rerun)
            };
            let result = catch_unwind(AssertUnwindSafe(execute));
            let mut result = result.unwrap_or_else(|_| {
                TestResult::new(Code::Unresolved, "rlit has a bug that this test met")
            });
            let mut task = self.task();
            // The task is gone if this worker was given up for stuck.
            let Some(finished) = task.take() else { return };
            self.tree.clear();
            result.span = Some(self.span(&finished));
            let has_failed = result.code.is_failure();
            // Sent before the next test can start, so that results come in the order of the run.
            _ = results.send(Finished { test, result, warm_tools: finished.warm_tools });
            drop(task);
            shared.queue.finish(test, has_failed);
        }
    }

    fn span(&self, task: &Task) -> Span {
        Span {
            start: task.started.1,
            seconds: task.started.0.elapsed().as_secs_f64(),
            worker: self.number,
        }
    }

    /// Gives the current attempt this many seconds; 0 is no limit.
    pub fn set_time_limit(&self, seconds: u64) {
        if let Some(task) = &mut *self.task() {
            task.deadline =
                Instant::now().checked_add(Duration::from_secs(seconds)).filter(|_| seconds > 0);
        }
    }

    /// Says which tools' warm starts the current test's result rests on.
    pub fn note_warm_tools(&self, programs: Programs) {
        if let Some(task) = &mut *self.task() {
            task.warm_tools = programs;
        }
    }

    /// Ends the current test if its time is up, or in any case. Gives up on a test that does not
    /// end, and with it on this worker.
    pub fn enforce(&self, ends_now: bool) -> Option<(usize, Span)> {
        let mut slot = self.task();
        let task = slot.as_mut()?;
        if task.ended_at.is_none()
            && (ends_now || task.deadline.is_some_and(|deadline| deadline <= Instant::now()))
        {
            task.ended_at = Some(Instant::now());
            self.tree.cancel();
        }
        let stuck =
            slot.take_if(|task| task.ended_at.is_some_and(|at| at.elapsed() > STUCK_AFTER))?;
        Some((stuck.test, self.span(&stuck)))
    }

    /// Whether its thread has ended.
    pub fn has_left(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1
    }

    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        self.task.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
