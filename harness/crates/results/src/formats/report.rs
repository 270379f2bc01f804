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
}

/// One test of a file.
#[derive(Debug)]
pub struct ReportedTest {
    /// Of a JUnit test, the path is `classname/name` and the case is the name.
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
}

/// The program that ran a test.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum TestRunner {
    #[default]
    Unknown,
    /// With the arguments that run the test again, alone.
    Rlit(Vec<String>),
    Lit,
    GoogleTest,
    Nextest,
    Pytest,
    /// The test is a build step, whose command may be one that runs lit.
    Ninja {
        runs_lit: bool,
    },
}

impl<T> Default for Report<T> {
    fn default() -> Self {
        Self { format: None, header: None, shard: None, tests: Vec::new(), problems: Vec::new() }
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
