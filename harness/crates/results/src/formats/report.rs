//! What is read from a file of results, whatever its format.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::lines::{plain_text, xml_text};
use super::native::schema::{Header, ShardPlan};
use super::problem::Problem;
use crate::code::TestCode;
use crate::id::TestId;
use crate::output::Output;
use crate::result::TestResult;

/// A format that rlit reads. The earlier ones tell more about a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputFormat {
    Native,
    LitJson,
    Junit,
    /// Its "tests" are the build steps that failed.
    NinjaLog,
}

/// The contents of one file.
#[derive(Debug)]
pub struct Report<T = ReportedTest> {
    /// None if nothing could be read.
    pub format: Option<InputFormat>,
    /// Only rlit's own file has these two.
    pub header: Option<Header>,
    pub shard: Option<ShardPlan>,
    pub tests: Vec<T>,
    /// Empty if the tests are all those of a complete run.
    pub problems: Vec<Problem>,
    /// Exit codes other than 1 that its writer has for the failures in it.
    pub exit_codes: Vec<i32>,
    pub build_log: Option<BuildLog>,
}

/// What a ninja log says besides its failed steps.
#[derive(Debug, Default)]
pub struct BuildLog {
    /// The first reason why tests may not have run, whether or not the failed steps are old.
    pub gap: Option<Problem>,
    /// The names in lit's lists of failed tests.
    pub failed_tests: Vec<String>,
    /// How many runs of tests failed.
    pub failed_runs: usize,
    /// A step seems to have failed because its tests did, but the log does not name them.
    pub has_unnamed_failures: bool,
    /// Its last count is short of the total.
    pub ends_early: bool,
}

/// Whether the exit code is that of a signal, a crash, `timeout`, or a program that did not start.
pub fn is_death(exit_code: i32) -> bool {
    !(0..124).contains(&exit_code)
}

/// One test of a file.
#[derive(Debug)]
pub struct ReportedTest {
    /// Of a JUnit test, the path ends in `classname/name` and the case is the name.
    pub id: TestId,
    /// Only a failure has output, and that is [`plain_text`]. No file holds a whole span.
    pub result: TestResult,
    pub seconds: f64,
    pub slot: Option<Slot>,
    /// Of a failure's output. It is the same in each format that one run is written in.
    pub output_hash: u64,
    /// Filled in for a failure.
    pub source: TestSource,
}

/// Where and when a test ran.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Slot {
    pub worker: usize,
    /// Seconds after the run's start.
    pub start: f64,
}

/// What a file says about where a test comes from. Text that it does not have is empty.
#[derive(Debug, Default, Clone)]
pub struct TestSource {
    pub runner: TestRunner,
    /// The name of the `testsuite` element around a JUnit test.
    pub junit_suite: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// Of `file`, if that is the test's source.
    pub digest: Option<String>,
    /// The suite's two folders.
    pub source_root: String,
    pub exec_root: String,
    /// The top of the repository.
    pub repository: String,
    /// Of a build step, the flags with which ninja finds its target, if the log tells them.
    pub ninja_flags: Option<Vec<String>>,
}

/// The program that ran a test.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum TestRunner {
    #[default]
    Unknown,
    /// With the arguments that run the test again, alone.
    Rlit(Vec<String>),
    Lit,
    Nextest,
    Pytest,
    /// The test is a build step. It may run lit or the like, and seem to have failed because
    /// tests did.
    Ninja {
        runs_lit: bool,
    },
}

impl<T> Default for Report<T> {
    fn default() -> Self {
        Self {
            format: None,
            header: None,
            shard: None,
            tests: Vec::new(),
            problems: Vec::new(),
            exit_codes: Vec::new(),
            build_log: None,
        }
    }
}

impl ReportedTest {
    /// A test with no output. A time that makes no sense becomes 0.
    pub fn new(id: TestId, code: TestCode, seconds: f64) -> Self {
        Self {
            id,
            result: TestResult::new(code, Output::default()),
            seconds: if seconds.is_finite() { seconds.max(0.0) } else { 0.0 },
            slot: None,
            output_hash: 0,
            source: TestSource::default(),
        }
    }

    /// Adds a failure's output, and reads its steps from that text.
    pub fn with_output(mut self, text: &str) -> Self {
        self.result.output = Output::parse(&plain_text(text));
        self.output_hash = output_hash(text);
        self
    }
}

/// Leaves out what a JUnit file loses of a test's output.
pub(super) fn output_hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    xml_text(text).trim_end().hash(&mut hasher);
    hasher.finish()
}
