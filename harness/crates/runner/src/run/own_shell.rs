//! Tells what it has cost that Python formats ran their commands without rlit's shell.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use suite::discovery::Test;
use system::sync::lock;
use system::text;

/// How many such tests there were and how long they took, by suite and reason.
#[derive(Default)]
pub struct OwnShells(Mutex<BTreeMap<(String, String), (usize, Duration)>>);

impl OwnShells {
    /// `reason` is None if the format has not used lit's shell either.
    pub fn count(&self, test: &Test, reason: Option<String>, time: Duration) {
        let reason = reason.unwrap_or_else(|| "the format runs its tests by itself".to_owned());
        let mut all = lock(&self.0);
        let (tests, total) = all.entry((test.suite.name().to_owned(), reason)).or_default();
        (*tests, *total) = (*tests + 1, *total + time);
    }

    /// A line for each suite and reason.
    pub fn notes(&self) -> Vec<String> {
        let note = |((suite, reason), (tests, time)): (&(String, String), &(usize, Duration))| {
            format!(
                "{} of {suite} ran for {:.1} s without rlit's shell, and so without warm starts, \
                 built-in tools and the failure view: {reason}",
                text::counted(*tests, "test"),
                time.as_secs_f64(),
            )
        };
        lock(&self.0).iter().map(note).collect()
    }
}
