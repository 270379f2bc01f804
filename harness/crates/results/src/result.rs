//! Everything that is known of one run of one test.

use std::collections::BTreeMap;
use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use system::text;

use crate::code::TestCode;
use crate::output::Output;
use crate::repair::Repair;

/// A test's verdict, and the facts behind it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TestResult {
    pub code: TestCode,
    pub output: Output,
    /// None for a test that never started.
    pub span: Option<Span>,
    pub attempts: u32,
    pub max_attempts: u32,
    pub starts: Starts,
    /// What made the test UNSUPPORTED, where that is known.
    pub unmet: Vec<Unmet>,
    pub notes: Vec<Note>,
    /// What a Python format, or `--repeat`, has measured.
    pub metrics: BTreeMap<String, Metric>,
    /// A Python format's results for parts of the test. They are shown, but not counted.
    pub micro_results: BTreeMap<String, TestResult>,
    /// The tests of a GoogleTest shard, which take its place in the summary and the reports.
    pub cases: Option<Vec<CaseResult>>,
    /// What the config's test updaters said, by attempt.
    pub updater_messages: Vec<Option<String>>,
    /// What `--update-tests` or `--propose-updates` did.
    #[serde(skip)]
    pub repair: Option<Box<Repair>>,
    /// None unless the test ran under `--gpu-check`.
    #[serde(skip)]
    pub gpu_check: Option<GpuCheck>,
}

/// What `--gpu-check` made of a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GpuCheck {
    Clean,
    /// It has a finding.
    Failed,
    /// None of its processes used a device.
    NoCuda,
    /// It used a device only under its own `rlit gpu run`, with another checker than the run's.
    OtherChecker,
    /// The checker did not see all of it, and the suppressions file says that it cannot.
    ListedUnchecked,
    NotChecked,
}

impl GpuCheck {
    /// Whether the checker has watched the test use a device.
    pub fn is_checked(self) -> bool {
        matches!(self, Self::Clean | Self::Failed)
    }
}

/// When and where a test ran.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub start: SystemTime,
    pub seconds: f64,
    /// From 0.
    pub worker: usize,
}

/// How many processes the internal shell started in each way.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Starts {
    pub warm: u32,
    pub cold: u32,
}

/// One reason why a test is UNSUPPORTED. A `line` is that of the directive in the test's file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unmet {
    /// The config of the test's folder sets `unsupported`.
    ConfigUnsupported,
    /// A condition that the config requires of every test is false.
    ConfigRequires { condition: String },
    /// A REQUIRES condition is false.
    Requires { condition: String, line: Option<usize> },
    /// An UNSUPPORTED condition is true.
    Unsupported { condition: String, line: Option<usize> },
    /// `--unsupported` names the test.
    CommandLine,
    /// The test requires none of the features in the config's `limit_to_features`.
    LimitToFeatures,
}

/// What the runner has to say about a result. It is shown after the output, and is no part of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The failure stands, but the test passed when it was run again.
    RerunPassed,
    /// rlit could not do its work, for this reason, so the result says nothing about the test.
    Trouble(String),
    /// Anything on which no program acts.
    Text(String),
}

/// A measurement, as the terminal shows it and as data.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Metric {
    pub shown: String,
    pub value: serde_json::Value,
}

/// One test of a GoogleTest shard.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaseResult {
    /// GoogleTest's "test suite".
    pub group: String,
    pub name: String,
    pub result: TestResult,
}

impl TestResult {
    /// The result of one attempt, with nothing else known.
    pub fn new(code: TestCode, output: impl Into<Output>) -> Self {
        Self {
            code,
            output: output.into(),
            span: None,
            attempts: 1,
            max_attempts: 1,
            starts: Starts::default(),
            unmet: Vec::new(),
            notes: Vec::new(),
            metrics: BTreeMap::new(),
            micro_results: BTreeMap::new(),
            cases: None,
            updater_messages: Vec::new(),
            repair: None,
            gpu_check: None,
        }
    }

    /// How long the test ran; 0 if it never started.
    pub fn seconds(&self) -> f64 {
        self.span.map_or(0.0, |span| span.seconds)
    }

    /// The output as lit shows it, and then the notes. Stray bytes become U+FFFD.
    pub fn text(&self) -> String {
        let mut shown = self.output.to_string();
        shown.extend(self.notes.iter().map(|note| format!("\n{note}\n")));
        text::printable(shown)
    }

    /// The required conditions that are false.
    pub fn missing_features(&self) -> impl Iterator<Item = &str> {
        self.unmet.iter().filter_map(|unmet| match unmet {
            Unmet::ConfigRequires { condition } | Unmet::Requires { condition, .. } => {
                Some(condition.as_str())
            }
            _ => None,
        })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RerunPassed => write!(out, "note: this test passed when it was run again"),
            Self::Trouble(cause) => write!(out, "note: rlit could not do its work: {cause}"),
            Self::Text(text) => out.write_str(text),
        }
    }
}
