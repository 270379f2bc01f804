//! The test that one thread is running: its processes, and its time limit.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use results::Span;
use system::os::ProcessTree;
use system::sync::lock;

use crate::warm::Programs;

/// How long a test may take to notice that it has been ended. A built-in tool that is stuck in
/// the kernel, opening a FIFO for one, never does.
const STUCK_AFTER: Duration = Duration::from_secs(3);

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
    passed_script: Option<u64>,
}

impl Worker {
    pub fn new(number: usize) -> Self {
        Self { number, tree: ProcessTree::default(), task: Mutex::new(None) }
    }

    /// Starts the clock for the test at this position.
    pub fn begin(&self, test: usize) {
        *self.task() = Some(Task {
            test,
            started: (Instant::now(), SystemTime::now()),
            deadline: None,
            ended_at: None,
            warm_tools: Programs::new(),
            passed_script: None,
        });
    }

    /// Ends what the test has left running. None if `enforce` has given up on this worker.
    pub fn end(&self) -> Option<(Span, Programs)> {
        // Locked to the end, so that `enforce` cannot cancel the cleared tree.
        let mut slot = self.task();
        let task = slot.take()?;
        self.tree.clear();
        Some((self.span(&task), task.warm_tools))
    }

    fn span(&self, task: &Task) -> Span {
        Span {
            start: task.started.1,
            seconds: task.started.0.elapsed().as_secs_f64(),
            worker: self.number,
        }
    }

    /// How long the current test has run.
    pub fn seconds(&self) -> f64 {
        self.task().as_ref().map_or(0.0, |task| self.span(task).seconds)
    }

    /// Lets the current test run once more, even after a timeout. False if it has been given up on.
    pub fn restart(&self) -> bool {
        let mut slot = self.task();
        let Some(task) = slot.as_mut() else { return false };
        (task.deadline, task.ended_at) = (None, None);
        task.warm_tools.clear();
        self.tree.clear();
        true
    }

    /// Gives the current attempt this many seconds; 0 is no limit.
    pub fn set_time_limit(&self, seconds: u64) {
        if let Some(task) = &mut *self.task() {
            task.deadline =
                Instant::now().checked_add(Duration::from_secs(seconds)).filter(|_| seconds > 0);
        }
    }

    /// Runs `wait`, whose time counts neither towards the test's limit nor towards its seconds.
    pub fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
        let stopped = Instant::now();
        let deadline = self.task().as_mut().and_then(|task| task.deadline.take());
        let result = wait();
        if let Some(task) = &mut *self.task() {
            task.started.0 += stopped.elapsed();
            task.deadline = deadline.and_then(|deadline| deadline.checked_add(stopped.elapsed()));
        }
        result
    }

    /// Says which tools' warm starts the current test's result rests on.
    pub fn note_warm_tools(&self, programs: Programs) {
        if let Some(task) = &mut *self.task() {
            task.warm_tools = programs;
        }
    }

    /// Says which script of the current test's Python format has passed, by its digest.
    pub fn note_passed_script(&self, digest: u64) {
        if let Some(task) = &mut *self.task() {
            task.passed_script = Some(digest);
        }
    }

    pub fn passed_script(&self) -> Option<u64> {
        self.task().as_ref()?.passed_script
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
        lock(&self.task)
    }
}
