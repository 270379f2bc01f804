//! What a run tells its reporters.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use suite::config::CodeDefinition;
use suite::discovery::Test;

use crate::warm::Starts;

pub enum Event<'a> {
    Started {
        tests: &'a [Arc<Test>],
        discovered: usize,
        workers: usize,
    },
    TestFinished(&'a Record),
    /// No more tests will finish.
    Stopped,
    /// Every test that was discovered has its record.
    Finished {
        records: &'a [Record],
        seconds: f64,
    },
}

/// In the order of the summary.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    Excluded,
    Skipped,
    Unsupported,
    Pass,
    FlakyPass,
    Fixed,
    Xfail,
    Unresolved,
    Timeout,
    Fail,
    Xpass,
    Custom(Box<CodeDefinition>),
}

impl Code {
    pub const BUILT_IN: [Self; 11] = [
        Self::Excluded,
        Self::Skipped,
        Self::Unsupported,
        Self::Pass,
        Self::FlakyPass,
        Self::Fixed,
        Self::Xfail,
        Self::Unresolved,
        Self::Timeout,
        Self::Fail,
        Self::Xpass,
    ];

    fn definition(&self) -> (&str, &str, bool) {
        match self {
            Self::Excluded => ("EXCLUDED", "Excluded", false),
            Self::Skipped => ("SKIPPED", "Skipped", false),
            Self::Unsupported => ("UNSUPPORTED", "Unsupported", false),
            Self::Pass => ("PASS", "Passed", false),
            Self::FlakyPass => ("FLAKYPASS", "Passed With Retry", false),
            Self::Fixed => ("FIXED", "Passed After Update", false),
            Self::Xfail => ("XFAIL", "Expectedly Failed", false),
            Self::Unresolved => ("UNRESOLVED", "Unresolved", true),
            Self::Timeout => ("TIMEOUT", "Timed Out", true),
            Self::Fail => ("FAIL", "Failed", true),
            Self::Xpass => ("XPASS", "Unexpectedly Passed", true),
            Self::Custom(custom) => (&custom.name, &custom.label, custom.is_failure),
        }
    }

    pub fn name(&self) -> &str {
        self.definition().0
    }

    pub fn label(&self) -> &str {
        self.definition().1
    }

    pub fn is_failure(&self) -> bool {
        self.definition().2
    }

    /// The test was never handed to its format.
    pub fn is_left_out(&self) -> bool {
        matches!(self, Self::Excluded | Self::Skipped)
    }

    /// The verdict of a test that is marked XFAIL.
    pub fn expecting_failure(self) -> Self {
        match self {
            Self::Pass => Self::Xpass,
            Self::Fail => Self::Xfail,
            other => other,
        }
    }
}

impl From<CodeDefinition> for Code {
    fn from(definition: CodeDefinition) -> Self {
        let built_in = Self::BUILT_IN.into_iter().find(|code| code.name() == definition.name);
        built_in.unwrap_or_else(|| Self::Custom(Box::new(definition)))
    }
}

#[derive(Debug, Clone)]
pub struct Record {
    pub test: Arc<Test>,
    pub result: TestResult,
}

impl Record {
    /// A GoogleTest shard's tests, or else this one.
    pub fn parts(&self) -> &[Self] {
        let parts = self.result.extras.as_ref().and_then(|extras| extras.parts.as_deref());
        parts.unwrap_or(std::slice::from_ref(self))
    }
}

#[derive(Debug, Clone)]
pub struct TestResult {
    pub code: Code,
    pub output: String,
    /// None for a test that never started.
    pub span: Option<Span>,
    pub attempts: u32,
    pub max_attempts: u32,
    /// The conditions that made the test UNSUPPORTED by not holding.
    pub missing_features: Vec<String>,
    /// How many processes the internal shell started in each way.
    pub starts: Starts,
    /// What only some formats have.
    pub extras: Option<Box<Extras>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub start: SystemTime,
    pub seconds: f64,
    /// From 0.
    pub worker: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Extras {
    /// Each as the terminal shows it, and as data.
    pub metrics: BTreeMap<String, (String, serde_json::Value)>,
    pub micro_results: BTreeMap<String, TestResult>,
    /// What test updaters said, by attempt.
    pub updates: Vec<Option<String>>,
    /// The tests of a GoogleTest shard, which take its place in the summary and the reports.
    pub parts: Option<Vec<Record>>,
    pub cause: Option<Cause>,
    pub repair: Option<Repair>,
}

/// Where and why a shell test failed.
#[derive(Debug, Clone)]
pub struct Cause {
    /// The failing RUN line's number, and its text as it is written.
    pub run_line: Option<(usize, String)>,
    pub culprits: Vec<Culprit>,
}

/// A command that failed, in the pipeline that ended a test.
#[derive(Debug, Clone)]
pub enum Culprit {
    Command { words: String, status: i32, output: String },
    Check { file: PathBuf, mismatch: filecheck::internals::Mismatch },
}

/// What came of updating a test's CHECK lines.
#[derive(Debug, Clone)]
pub enum Repair {
    Made(Vec<FileEdit>),
    Proposed(Vec<FileEdit>),
    /// With the place and the reason.
    Refused(String),
}

#[derive(Debug, Clone)]
pub struct FileEdit {
    pub file: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl TestResult {
    pub fn new(code: Code, output: impl Into<String>) -> Self {
        Self {
            code,
            output: output.into(),
            span: None,
            attempts: 1,
            max_attempts: 1,
            missing_features: Vec::new(),
            starts: Starts::default(),
            extras: None,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.span.map_or(0.0, |span| span.seconds)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub fn metrics(&self) -> impl Iterator<Item = (&String, &(String, serde_json::Value))> {
        self.extras.iter().flat_map(|extras| &extras.metrics)
    }

    pub fn micro_results(&self) -> impl Iterator<Item = (&String, &Self)> {
        self.extras.iter().flat_map(|extras| &extras.micro_results)
    }
}
