//! Chooses the passes that `--verify-warm` runs again.

use std::sync::Mutex;

use system::sync::lock;

/// Spreads its picks evenly over the run.
#[derive(Default)]
pub struct Sample(Mutex<Remaining>);

#[derive(Default)]
struct Remaining {
    picks: usize,
    tests: usize,
}

impl Sample {
    pub fn plan(&self, picks: usize, tests: usize) {
        *lock(&self.0) = Remaining { picks, tests };
    }

    /// Call it once for each test. True if the test is picked.
    pub fn draw(&self, is_eligible: bool) -> bool {
        let mut remaining = lock(&self.0);
        let is_picked = is_eligible && fastrand::usize(..remaining.tests.max(1)) < remaining.picks;
        remaining.picks -= usize::from(is_picked);
        remaining.tests = remaining.tests.saturating_sub(1);
        is_picked
    }
}
