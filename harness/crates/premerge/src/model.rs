//! One platform's results, whatever files they came from.

use results::formats::native::digest;

use super::advice::Advice;
use super::log;
use super::signature::{self, Places};

/// The most of one log that is kept to be shown.
const KEPT_LOG: usize = 48 << 10;

#[derive(Debug, Default)]
pub struct Platform {
    pub name: String,
    /// Each name once, unless it failed in several ways.
    pub cases: Vec<Case>,
    /// Build steps that failed.
    pub build_errors: Vec<Case>,
    /// Why the results cannot be trusted to be whole. A platform with any is never green.
    pub problems: Vec<String>,
    /// What the reader should know about the advice.
    pub notes: Vec<String>,
    pub commit: Option<String>,
    pub parents: Vec<String>,
    pub has_several_commits: bool,
    /// When each run started, in seconds since 1970.
    pub starts: Vec<f64>,
}

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
    pub slot: Option<Slot>,
}

#[derive(Debug)]
pub enum Outcome {
    Skipped,
    Passed,
    PassedOnRetry,
    Failed(Box<Failure>),
}

/// Where and when a test ran.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    /// An index into `Platform::starts`.
    pub run: usize,
    pub worker: usize,
    pub start: f64,
}

#[derive(Debug)]
pub struct Failure {
    pub suite: String,
    /// The name as LLVM's comments have it.
    pub title: String,
    pub log: String,
    /// None if the failure left nothing to compare.
    pub signature: Option<String>,
    /// The line that best says what went wrong, free of anything that names the test.
    pub cause: Option<String>,
    pub reproduce: Option<String>,
    /// The failing check, or else the failing RUN line.
    pub location: Option<Location>,
    /// The words of the failing command that look like files, and the test's own file.
    pub files: Vec<String>,
    /// Of the test's source.
    pub digest: Option<String>,
    pub was_retried: bool,
    pub advice: Option<Advice>,
}

#[derive(Debug)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl Failure {
    pub fn new(name: &str, code: &str, output: &str, places: &Places) -> Self {
        let output = log::plain(output);
        let step = log::failing_step(&output);
        let normal = signature::normalize(&step, places);
        let (suite, title) = junit_names(name);
        Self {
            suite,
            title,
            signature: (!normal.trim().is_empty()).then(|| digest(format!("{code}\n{normal}"))),
            cause: log::cause(&normal),
            reproduce: log::script(&output),
            location: log::failing_check(&step.text),
            files: step.files(),
            digest: None,
            was_retried: false,
            advice: None,
            log: log::shorten(&output, KEPT_LOG),
        }
    }

    /// Without advice, a failure is the change's.
    pub fn is_new(&self) -> bool {
        self.advice.as_ref().is_none_or(Advice::is_new)
    }
}

/// The suite and the `classname/name` that lit's JUnit report would give a test.
fn junit_names(name: &str) -> (String, String) {
    let Some((suite, path)) = name.split_once(" :: ") else {
        return (String::new(), name.to_owned());
    };
    let suite = suite.replace('.', "-");
    let (folder, file) = path.rsplit_once('/').unwrap_or((&suite, path));
    let title = format!("{suite}.{}/{file}", folder.replace('.', "_"));
    (suite, title)
}

impl Case {
    pub fn new(name: String, outcome: Outcome, seconds: f64) -> Self {
        Self {
            name,
            outcome,
            seconds: if seconds.is_finite() { seconds.max(0.0) } else { 0.0 },
            slot: None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

impl Outcome {
    /// For one of lit's result codes that is no failure.
    pub fn without_failure(code: &str) -> Option<Self> {
        match code {
            "PASS" | "XFAIL" | "FIXED" => Some(Self::Passed),
            "FLAKYPASS" => Some(Self::PassedOnRetry),
            "UNSUPPORTED" | "SKIPPED" | "EXCLUDED" => Some(Self::Skipped),
            _ => None,
        }
    }
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Counts {
    pub passed: usize,
    pub passed_on_retry: usize,
    pub skipped: usize,
    pub failed: usize,
}

impl Platform {
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for case in &self.cases {
            match case.outcome {
                Outcome::Skipped => counts.skipped += 1,
                Outcome::Passed | Outcome::PassedOnRetry => counts.passed += 1,
                Outcome::Failed(_) => counts.failed += 1,
            }
            counts.passed_on_retry += usize::from(matches!(case.outcome, Outcome::PassedOnRetry));
        }
        counts
    }

    /// Build errors, then tests.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &Failure)> {
        self.build_errors
            .iter()
            .chain(&self.cases)
            .filter_map(|case| Some((case.name.as_str(), case.failure()?)))
    }

    pub fn failures_mut(&mut self) -> impl Iterator<Item = &mut Failure> {
        self.build_errors.iter_mut().chain(&mut self.cases).filter_map(|case| {
            match &mut case.outcome {
                Outcome::Failed(failure) => Some(&mut **failure),
                _ => None,
            }
        })
    }

    pub fn is_green(&self) -> bool {
        self.problems.is_empty() && self.failures().next().is_none()
    }

    /// Whether the results are whole, and the history explains every failure.
    pub fn has_nothing_new(&self) -> bool {
        self.problems.is_empty() && !self.failures().any(|(_, failure)| failure.is_new())
    }
}

/// Such as "Linux x64".
pub fn host_platform() -> String {
    use std::env::consts::{ARCH, OS};
    let system = match OS {
        "linux" => "Linux",
        "windows" => "Windows",
        "macos" => "macOS",
        other => other,
    };
    let architecture = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "ARM64",
        other => other,
    };
    format!("{system} {architecture}")
}

pub fn check_platform_name(name: &str) -> Result<String, String> {
    match name.trim().is_empty() || name.len() > 80 || name.contains(char::is_control) {
        true => Err("a platform's name is one line of 1 to 80 bytes".to_owned()),
        false => Ok(name.to_owned()),
    }
}
