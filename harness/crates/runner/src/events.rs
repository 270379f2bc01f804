//! What a run tells its reporters.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use results::{CaseResult, GpuCheck, TestCode, TestId, TestResult};
use suite::discovery::{GoogleTestProgram, Kind, Selected, Test};

use crate::affected::Choice;

/// Something that has happened in a run. Every reporter hears of each.
pub enum Event<'a> {
    /// The tests have been chosen. With `no_execute`, each will pass without running.
    Planned {
        selected: &'a Selected,
        no_execute: bool,
    },
    /// Under `--affected`: some of those need not run.
    Narrowed(&'a Choice),
    /// These tests, of so many that were discovered, are about to run.
    Started {
        tests: &'a [Arc<Test>],
        discovered: usize,
        workers: usize,
    },
    TestFinished(&'a Record),
    /// A finished test was run again, because a tool's warm starts proved to be at fault, and has
    /// another code now. This record replaces the first.
    TestCorrected(&'a Record),
    /// No more tests will finish.
    Stopped,
    /// Some tests were skipped, for this reason.
    StoppedEarly(&'a StopReason),
    /// Every test that was discovered has its record.
    Finished {
        records: &'a [Record],
        seconds: f64,
    },
    /// Under `--repeat`: an event of a batch of single runs, which are merged into the tests' results.
    InBatch(&'a Event<'a>),
    /// Under `--repeat`: tests have failed beside their own copies, and run again in turns.
    RepeatingInTurns,
    /// Under `--repeat`: how often each test failed.
    FailuresCounted(&'a [FailureCount]),
}

/// Why a run ended before its last test.
#[derive(Debug)]
pub enum StopReason {
    /// With the exit code that says so.
    Interrupted(u8),
    MaxFailures,
    MaxTime,
    /// A reporter or a worker could not go on.
    Failed(io::Error),
}

/// Turns events into text or files. An error ends the run.
pub trait Reporter {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()>;
}

/// Each hears of the event, even if another fails.
impl Reporter for [&mut dyn Reporter] {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.iter_mut().map(|reporter| reporter.report(event)).fold(Ok(()), io::Result::and)
    }
}

/// Where a run sends its events.
pub type Report<'a> = dyn FnMut(&Event<'_>) -> io::Result<()> + 'a;

/// How a repeated test fared.
pub struct FailureCount {
    pub name: String,
    /// In the runs that no copy of the test can have disturbed.
    pub sure: FailureRate,
    pub beside_copies: FailureRate,
}

/// So many failures in so many runs.
#[derive(Clone, Copy, Default)]
pub struct FailureRate {
    pub failures: usize,
    pub runs: usize,
}

/// A test with its result.
#[derive(Debug, Clone)]
pub struct Record {
    pub test: Arc<Test>,
    pub result: TestResult,
}

impl Record {
    /// That of a test that `--affected` has left out.
    pub fn unaffected(test: &Arc<Test>) -> Self {
        Self { test: Arc::clone(test), result: TestResult::new(TestCode::Unaffected, "") }
    }

    /// The test's identity in reports.
    pub fn id(&self) -> TestId {
        let Test { suite, path, triple, kind, .. } = &*self.test;
        TestId {
            suite: suite.name().to_owned(),
            path: path.clone(),
            triple: triple.as_ref().map(ToString::to_string),
            case: if let Kind::GoogleTest(program) = kind { program.case.clone() } else { None },
        }
    }

    /// The records that stand for this one in the summary and the reports: those of a GoogleTest
    /// shard's cases, or else this one alone.
    pub fn parts(&self) -> Cow<'_, [Self]> {
        let (Kind::GoogleTest(program), Some(cases)) = (&self.test.kind, &self.result.cases) else {
            return Cow::Borrowed(std::slice::from_ref(self));
        };
        let record = |CaseResult { group, name, result }: &CaseResult| {
            let case = GoogleTestProgram { case: Some(name.clone()), ..(**program).clone() };
            let test = Test {
                path: format!("{}{group}/{name}", program.prefix),
                kind: Kind::GoogleTest(Box::new(case)),
                ..(*self.test).clone()
            };
            let result = TestResult { gpu_check: self.result.gpu_check, ..result.clone() };
            Self { test: Arc::new(test), result }
        };
        let mut records: Vec<Self> = cases.iter().map(record).collect();
        // A shard can fail with no failing test, as when a sanitizer objects at exit.
        let has_failed_case = cases.iter().any(|case| case.result.code == TestCode::Fail);
        let has_own_fault =
            matches!(self.result.gpu_check, Some(GpuCheck::Failed | GpuCheck::NotChecked));
        if self.result.code.is_failure() && (has_own_fault || !has_failed_case) {
            let result = TestResult { cases: None, ..self.result.clone() };
            records.push(Self { test: Arc::clone(&self.test), result });
        }
        Cow::Owned(records)
    }
}
