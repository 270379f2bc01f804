//! What a history shows its owner: main's failing tests, and one test's timeline.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use system::text::counted;

use super::evidence::{Breakage, percent};
use super::steering::Quarantine;

/// Asks for main's broken and flaky tests.
#[derive(Debug, Serialize, Deserialize)]
pub struct HealthQuery {
    /// None for all.
    pub platform: Option<String>,
    pub flaky_days: u32,
}

/// The answer to a [`HealthQuery`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Health {
    pub platforms: Vec<PlatformHealth>,
    /// Those that have not ended.
    pub quarantines: Vec<Quarantine>,
}

/// One platform, as seen from its newest recorded commit.
#[derive(Debug, Serialize, Deserialize)]
pub struct PlatformHealth {
    pub name: String,
    pub commit: String,
    /// In seconds since 1970.
    pub recorded_at: u64,
    /// The oldest first.
    pub broken: Vec<FailingTest>,
    /// The most often failing first.
    pub flaky: Vec<FailingTest>,
}

/// A test that is broken or flaky on main.
#[derive(Debug, Serialize, Deserialize)]
pub struct FailingTest {
    pub name: String,
    /// Of a broken test, since it broke. Of a flaky test, lately.
    pub failures: usize,
    pub runs: usize,
    /// Seconds since its first failure was recorded.
    pub age: u64,
    pub since: Breakage,
}

/// Asks for the entries of `/flaky_tests`.
#[derive(Debug, Serialize, Deserialize)]
pub struct FlakyTests;

/// An entry of `/flaky_tests`.
#[derive(Debug, Serialize, Deserialize)]
pub struct FlakyTest {
    pub test_name: String,
    pub platform: String,
    pub reason: String,
}

/// Asks what one test did in each run, by platform and with the newest commit first.
#[derive(Debug, Serialize, Deserialize)]
pub struct TimelineQuery {
    pub test: String,
    /// None for all.
    pub platform: Option<String>,
    /// The most runs of each platform.
    pub limit: usize,
}

/// What a test did in one run.
#[derive(Debug, Serialize, Deserialize)]
pub struct TestRun {
    pub platform: String,
    pub commit: String,
    /// The number by which the run can be forgotten.
    pub run: i64,
    /// In seconds since 1970.
    pub recorded_at: u64,
    pub passed: bool,
    pub passed_on_retry: bool,
    pub unsupported: bool,
    /// The signature of each failure. It is empty if there was no output.
    pub failures: Vec<String>,
}

impl PlatformHealth {
    /// Such as "Linux x64 at 0123456789, recorded 2026-01-31 12:00 UTC: 1 broken, 2 flaky".
    pub fn heading(&self) -> String {
        let Self { name, commit, broken, flaky, .. } = self;
        let (time, broken, flaky) = (utc(self.recorded_at), broken.len(), flaky.len());
        format!("{name} at {commit:.10}, recorded {time} UTC: {broken} broken, {flaky} flaky")
    }

    /// A row for each test, under [`FailingTest::HEADINGS`].
    pub fn rows(&self) -> Vec<[String; 5]> {
        let broken = self.broken.iter().map(|test| test.cells("broken"));
        broken.chain(self.flaky.iter().map(|test| test.cells("flaky"))).collect()
    }
}

impl FailingTest {
    pub const HEADINGS: [&str; 5] = ["State", "Failed runs", "Age", "First bad commit", "Test"];

    fn cells(&self, state: &str) -> [String; 5] {
        let Self { name, failures, runs, since, .. } = self;
        let rate = format!("{failures} of {runs} ({}%)", percent(*failures, *runs));
        let age = match self.age as usize / 60 {
            minutes @ ..120 => counted(minutes, "minute"),
            minutes @ ..2880 => counted(minutes / 60, "hour"),
            minutes => counted(minutes / 1440, "day"),
        };
        [state.to_owned(), rate, age, since.to_string(), name.clone()]
    }
}

impl TestRun {
    pub const HEADINGS: [&str; 4] = ["Commit", "Run", "Recorded (UTC)", "Result"];

    pub fn cells(&self) -> [String; 4] {
        let failed = |signature: &String| match signature.as_str() {
            "" => "failed (no output)".to_owned(),
            _ => format!("failed ({signature:.8})"),
        };
        let mut results: Vec<String> = self.failures.iter().map(failed).collect();
        for (is_so, result) in [
            (self.passed, if results.is_empty() { "passed" } else { "passed on a rerun" }),
            (self.passed_on_retry, "passed on a retry"),
            (self.unsupported, "unsupported"),
        ] {
            results.extend(is_so.then(|| result.to_owned()));
        }
        let results = if results.is_empty() { "not run".to_owned() } else { results.join(", ") };
        [format!("{:.10}", self.commit), self.run.to_string(), utc(self.recorded_at), results]
    }
}

/// Such as "2026-01-31 12:00".
pub(super) fn utc(seconds_since_1970: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs(seconds_since_1970.min(END_OF_9999));
    format!("{:.16}", humantime::format_rfc3339_seconds(time).to_string()).replace('T', " ")
}
