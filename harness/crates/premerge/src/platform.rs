//! One platform's results, merged from any number of files.

use std::collections::HashSet;
use std::path::PathBuf;

use results::formats::{self, ReportedTest, Slot};
use results::{TestCode, TestId};
use system::text::counted;

use crate::failure::{Failure, below_top};
use crate::runs::Runs;

/// All that is known of one platform.
#[derive(Debug, Default)]
pub struct Platform {
    pub name: String,
    /// Each test once, unless it failed in several ways.
    pub tests: Vec<TestSummary>,
    /// Build steps that failed.
    pub build_errors: Vec<TestSummary>,
    /// A platform with any is never green.
    pub problems: Vec<Incomplete>,
    /// What the reader should know about the advice.
    pub notes: Vec<&'static str>,
    /// The commit that was tested, and its parents.
    pub commit: Option<String>,
    pub parents: Vec<String>,
    /// When each run started, in seconds since 1970.
    pub starts: Vec<f64>,
    pub runs: Runs,
    /// Tests that ran on main and are unsupported here. Advice finds them.
    pub stopped: Vec<StoppedTest>,
}

/// A test that ran on main, and is UNSUPPORTED with the change.
#[derive(Debug)]
pub struct StoppedTest {
    pub id: TestId,
    /// The change edits the test or its config, or the user allows it, so the check does not fail.
    pub is_intended: bool,
}

/// A test's result, with a [`Failure`] in place of its output.
#[derive(Debug)]
pub struct TestSummary {
    /// The history knows the test by the name that this displays as.
    pub id: TestId,
    pub code: TestCode,
    pub seconds: f64,
    pub slot: Option<Slot>,
    /// For a test with a slot, an index into [`Platform::starts`].
    pub run: usize,
    /// As in [`ReportedTest`].
    pub output_hash: u64,
    /// Of an unsupported test, from the top of the repository.
    pub file: Option<Box<str>>,
    /// There is one exactly if `code` is a failure.
    pub failure: Option<Box<Failure>>,
}

/// Why a platform's results cannot be trusted to be whole.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Incomplete {
    #[error("{}: {}.", .0.display(), .1)]
    File(PathBuf, formats::Problem),
    #[error("No results arrived from this platform.")]
    NoFiles,
    #[error("The build failed before running any tests.")]
    BuildFailed,
    #[error("No tests ran.")]
    NoTests,
    #[error("No tests ran: {} skipped.", counted(*.0, "test"))]
    AllSkipped(usize),
    #[error("The result files are of different commits.")]
    SeveralCommits,
    #[error("No test failed, but another part of the build did (exit code {0}).")]
    ExitCode(i32),
    #[error("Shard {number} of {count} is missing.")]
    MissingShard { number: usize, count: usize },
    /// `numbers` is a list for people to read.
    #[error("Shards {numbers} of {count} are missing.")]
    MissingShards { numbers: String, count: usize },
    #[error(
        "The {0} shards did not run each test once. Give them all the same --shard-times, or --order=lexical."
    )]
    ShardsDisagree(usize),
    #[error("The platforms were tested at different commits. This one's is {0:.10}.")]
    OtherCommit(String),
    /// The text counts the tests.
    #[error("Main's history did not say whether this change is what stopped {0} from running.")]
    NotCompared(String),
    /// A red sign in the input that no failure accounts for. The text is a whole sentence.
    #[error("{0}")]
    Unexplained(String),
}

/// The classes of result code that reports count, from the least to the most worrying.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Skipped,
    Passed,
    PassedOnRetry,
    Failed,
}

/// How many of a platform's tests have each outcome.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Counts {
    /// Includes `passed_on_retry`.
    pub passed: usize,
    pub passed_on_retry: usize,
    pub skipped: usize,
    pub failed: usize,
}

impl From<ReportedTest> for TestSummary {
    fn from(test: ReportedTest) -> Self {
        let failure = test.result.code.is_failure().then(|| Box::new(Failure::new(&test)));
        let file = test.source.file.as_ref().filter(|_| test.result.code == TestCode::Unsupported);
        let file = file.and_then(|file| below_top(file, &test.source)).map(Box::from);
        let ReportedTest { id, result, seconds, slot, output_hash, .. } = test;
        Self { id, code: result.code, seconds, slot, run: 0, output_hash, file, failure }
    }
}

impl TestSummary {
    pub fn severity(&self) -> Severity {
        match &self.code {
            code if code.is_failure() => Severity::Failed,
            code if code.is_left_out() || *code == TestCode::Unsupported => Severity::Skipped,
            TestCode::FlakyPass => Severity::PassedOnRetry,
            _ => Severity::Passed,
        }
    }
}

/// Makes the platforms incomplete unless they are all of one commit. Any of them may be the stale one.
pub fn check_same_commit(platforms: &mut [Platform]) {
    let commits: HashSet<&String> =
        platforms.iter().flat_map(|platform| &platform.commit).collect();
    if commits.len() > 1 {
        for platform in platforms {
            platform.problems.extend(platform.commit.clone().map(Incomplete::OtherCommit));
        }
    }
}

impl Platform {
    pub fn counts(&self) -> Counts {
        let count = |severity| self.tests.iter().filter(|test| test.severity() == severity).count();
        Counts {
            passed: count(Severity::Passed) + count(Severity::PassedOnRetry),
            passed_on_retry: count(Severity::PassedOnRetry),
            skipped: count(Severity::Skipped),
            failed: count(Severity::Failed),
        }
    }

    /// Build errors, then tests.
    pub fn steps_and_tests(&self) -> impl Iterator<Item = &TestSummary> {
        self.build_errors.iter().chain(&self.tests)
    }

    /// Whether `--affected` has left tests out.
    pub fn has_unaffected_tests(&self) -> bool {
        self.tests.iter().any(|test| test.code == TestCode::Unaffected)
    }

    /// Build errors, then tests.
    pub fn failures(&self) -> impl Iterator<Item = (&TestId, &Failure)> {
        self.steps_and_tests().filter_map(|test| Some((&test.id, test.failure.as_deref()?)))
    }

    /// In the order of `failures`.
    pub fn failures_mut(&mut self) -> impl Iterator<Item = &mut Failure> {
        let all = self.build_errors.iter_mut().chain(&mut self.tests);
        all.filter_map(|test| test.failure.as_deref_mut())
    }

    /// Whether the results are whole, nothing failed, and no test stopped running by accident.
    pub fn is_green(&self) -> bool {
        self.has_nothing_new() && self.failures().next().is_none()
    }

    /// Whether a pull request that has no comment for this platform is to get one. `post` reads
    /// it from [`Draft::is_needed`](crate::comment::Draft::is_needed), which knows `--only-new` too.
    pub fn needs_comment(&self) -> bool {
        !self.is_green() || !self.stopped.is_empty()
    }

    /// Whether the results are whole, and the history explains every failure.
    pub fn has_nothing_new(&self) -> bool {
        self.problems.is_empty()
            && self.stopped.iter().all(|test| test.is_intended)
            && !self.failures().any(|(_, failure)| failure.is_new())
    }
}
