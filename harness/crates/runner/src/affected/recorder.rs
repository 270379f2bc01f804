//! Observes each test that runs, and keeps the records of those that pass.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use cuda::sharing::Lease;
use impact::{Reason, Records, TestFiles, TestKey};
use results::{TestCode, TestResult};
use suite::diagnostics::Diagnostics;
use suite::discovery::{Kind, Suite, Test};
use suite::plan::TestPlan;
use system::sync::lock;
use system::trace::{Trace, Tracer};
use system::{paths, text};

use super::plan_digest::PlanDigests;
use super::{AffectedOptions, Choice};
use crate::events::Record;
use crate::run::Executor;
use crate::worker::Worker;

/// A test that made this many observed calls in each second may have timed out because of them.
const BUSY_CALLS_PER_SECOND: f64 = 1000.0;

/// The means to observe tests, which lasts for all runs of one rlit.
#[derive(Clone)]
pub struct Tracing(Arc<Tracer>);

/// Serves one run.
pub struct Recorder {
    tracing: Tracing,
    records: Records,
    digests: PlanDigests,
    pub choice: Choice,
    scratch: PathBuf,
    lost_pages: AtomicUsize,
    /// By chosen test, if `--watch` has asked: the paths that it used, and whether those are all.
    seen: Option<Mutex<Vec<Option<SeenPaths>>>>,
}

/// Each path, with whether it was listed.
#[derive(Clone)]
pub struct SeenPaths {
    pub paths: Vec<(PathBuf, bool)>,
    pub is_complete: bool,
}

impl Tracing {
    pub fn start() -> io::Result<Self> {
        Tracer::new().map(|tracer| Self(Arc::new(tracer)))
    }

    /// Says so if `--affected` can do nothing here, or less than usual.
    pub fn start_or_explain(diagnostics: &Diagnostics) -> Option<Self> {
        let tracing = Self::start().inspect_err(|error| {
            let cause = text::cause(error);
            diagnostics
                .note(format!("--affected runs every test, since it cannot trace here: {cause}"));
        });
        let tracing = tracing.ok()?;
        if !tracing.0.sees_single_pages() {
            diagnostics.note(
                "--affected is coarser here, and runs more tests than it has to after a rebuild: it \
                 needs Linux 6.7 and the userfaultfd system call to see single pages of a program",
            );
        }
        Some(tracing)
    }
}

impl Recorder {
    /// Chooses among `tests`. Those for which `is_forced` holds run in any case.
    pub fn new(
        tracing: Tracing,
        tests: &[Arc<Test>],
        executor: &Executor,
        options: AffectedOptions,
        is_forced: &(dyn Fn(usize) -> bool + Sync),
    ) -> Self {
        let digests = PlanDigests::new(executor);
        let (choice, records) = Choice::new(tests, executor, &digests, options, is_forced);
        let scratch = paths::real(executor.scratch.path());
        Self {
            tracing,
            records,
            digests,
            choice,
            scratch,
            lost_pages: AtomicUsize::new(0),
            seen: None,
        }
    }

    pub(crate) fn keeping_paths(self) -> Self {
        Self { seen: Some(Mutex::new(vec![None; self.choice.chosen.len()])), ..self }
    }

    /// What the chosen test at this position has used.
    pub(crate) fn take_paths(&self, position: usize) -> Option<SeenPaths> {
        lock(self.seen.as_ref()?)[position].take()
    }

    /// What an unaffected test had used. It is gone after `finish`.
    pub(crate) fn recorded_paths(&self, test: &Test) -> SeenPaths {
        SeenPaths { paths: self.records.paths(&key(test)), is_complete: true }
    }

    /// Hears that a script which a Python format has handed over has passed.
    pub(crate) fn note_passed_script(&self, test: &Test, plan: &TestPlan<'_>, worker: &Worker) {
        self.digests.of(test, plan).inspect(|&digest| worker.note_passed_script(digest));
    }

    /// Runs the chosen test at this position. `execute` takes its devices and whether it has run before.
    pub(crate) fn run(
        &self,
        position: usize,
        worker: &Worker,
        devices: Option<Lease>,
        is_rerun: bool,
        execute: impl Fn(Option<Lease>, bool) -> TestResult + Sync,
    ) -> TestResult {
        let chosen = &self.choice.chosen[position];
        if chosen.reason.is_none() || devices.is_some() {
            return execute(devices, is_rerun);
        }
        let handed = chosen.plan.as_ref().ok().and_then(|plan| plan.handed_temp_base.clone());
        let is_handed_over = handed.is_some();
        let temp_base = handed.unwrap_or_else(|| chosen.test.paths().temp_base);
        let output_folder = temp_base.parent().unwrap_or(&temp_base);
        // Made beforehand, or it would count as this test's output and as every other's input.
        if chosen.test.is_shell_test() {
            _ = fs::create_dir_all(output_folder);
        }
        let observed = self.tracing.0.observe(&worker.tree, || execute(None, is_rerun));
        let Ok((mut result, trace)) = observed else {
            self.records.revoke(&key(&chosen.test), &Reason::NoRecord);
            return execute(None, is_rerun);
        };
        let files = TestFiles {
            temp_base: paths::real(output_folder).join(temp_base.file_name().unwrap_or_default()),
            shared_temp: self.scratch.join("tmp"),
            scratch: self.scratch.clone(),
        };
        let seen = self.records.observe(&trace, &files);
        let passed = chosen.plan.clone().and_then(|plan| {
            if result.code != TestCode::Pass {
                Err(Reason::DidNotPass)
            } else if is_handed_over && worker.passed_script() != Some(plan.digest) {
                Err(Reason::Unobserved("the format gives other commands each time".to_owned()))
            } else {
                Ok(plan.digest)
            }
        });
        self.records.add(key(&chosen.test), &chosen.test.file(), passed, &seen);
        self.lost_pages.fetch_add(trace.has_lost_pages.into(), Relaxed);
        if let Some(all) = &self.seen {
            let (paths, is_complete) = (seen.paths().collect(), seen.is_complete());
            lock(all)[position] = Some(SeenPaths { paths, is_complete });
        }
        if may_owe_verdict_to_tracing(&result, &trace, worker) && worker.restart() {
            result = execute(None, true);
        }
        result
    }

    /// Saves the records. `ran` has the final result of each chosen test.
    pub fn finish(&self, ran: &[Record], diagnostics: &Diagnostics) {
        for (chosen, record) in self.choice.chosen.iter().zip(ran) {
            match (&record.result.code, &chosen.reason) {
                (TestCode::Pass, _) | (_, None) => {}
                (TestCode::Skipped, Some(reason)) => {
                    self.records.revoke(&key(&chosen.test), reason)
                }
                _ => self.records.revoke(&key(&chosen.test), &Reason::DidNotPass),
            }
        }
        // A Python format's own code is not traced.
        let has_unseen_writes = self.choice.chosen.iter().any(|chosen| {
            matches!(chosen.test.kind, Kind::Python(_))
                && chosen.reason.is_some()
                && chosen.plan.is_err()
        });
        let left_out = self.choice.unaffected.iter().map(|test| key(test));
        if let Some((TestKey { name, .. }, path)) =
            self.records.overwritten_input(left_out, has_unseen_writes)
        {
            diagnostics.error(format!(
                "{name} was left out, but it depends on {path}, which changed during this run; run again"
            ));
        }
        self.records.save().iter().for_each(|error| diagnostics.warning(error));
        if let count @ 1.. = self.lost_pages.load(Relaxed) {
            diagnostics.note(format!(
                "the kernel reclaimed memory during {}, which any change to their programs will affect",
                text::counted(count, "test")
            ));
        }
    }
}

fn may_owe_verdict_to_tracing(result: &TestResult, trace: &Trace, worker: &Worker) -> bool {
    if result.code == TestCode::Timeout {
        trace.calls as f64 > worker.seconds() * BUSY_CALLS_PER_SECOND
    } else {
        trace.is_disturbed
    }
}

pub(super) fn records_folder(suite: &Suite) -> PathBuf {
    suite.exec_root.join("Output").join(".rlit-affected")
}

pub(super) fn key(test: &Test) -> TestKey {
    TestKey { folder: records_folder(&test.suite), name: test.name() }
}
