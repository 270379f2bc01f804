//! Decides whether warm starts are the cause of a failure. Unless that is proved, the failure stands.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use system::sync::lock;

/// Tools, by the paths that commands start them with.
pub type Programs = BTreeSet<PathBuf>;

/// The runs of a proof, with the first failure. A test that fails at random half of the time gets
/// through once in 32,768 times.
const PROOF_RUNS: u32 = 16;

/// What a run's failures have shown so far.
#[derive(Default)]
pub struct Blame(Mutex<State>);

#[derive(Default)]
struct State {
    /// How many tests have failed after a warm start, by tool and by the test's exit status.
    failures: HashMap<(PathBuf, i64), usize>,
    examinations: usize,
    guilty: Programs,
}

/// The reruns of one failure. Other failures are not final until it is dropped.
pub struct Examination<'a>(&'a Blame);

/// What the reruns of a failure have shown.
#[derive(Debug, PartialEq, Eq)]
pub enum Finding {
    /// The test fails with cold starts too.
    FailsCold,
    /// It has passed, but not because of cold starts.
    Flaky,
    /// It fails when these tools start warm, and only then.
    Guilty(Programs),
}

impl Blame {
    /// Counts a failure. The first, second, fourth, eighth and so on of each kind are examined, so
    /// that 500 failures cost nine reruns.
    pub fn count_failure(&self, warm: &Programs, status: i64) -> Option<Examination<'_>> {
        let mut state = lock(&self.0);
        let mut is_due = false;
        for program in warm {
            let count = state.failures.entry((program.clone(), status)).or_default();
            *count += 1;
            is_due |= count.is_power_of_two();
        }
        if !is_due || !state.guilty.is_disjoint(warm) {
            return None;
        }
        state.examinations += 1;
        Some(Examination(self))
    }

    pub fn is_examining(&self) -> bool {
        lock(&self.0).examinations > 0
    }

    /// The tools that have been proved to act differently when they start warm.
    pub fn guilty(&self) -> Programs {
        lock(&self.0).guilty.clone()
    }
}

impl Examination<'_> {
    /// `passes` runs the test with the given tools cold, or with all cold for None. It gives None
    /// if the run has no verdict, as after a timeout.
    pub fn examine(
        &self,
        warm: &Programs,
        mut passes: impl FnMut(Option<&Programs>) -> Option<bool>,
    ) -> Finding {
        if passes(None) != Some(true) {
            return Finding::FailsCold;
        }
        let mut singles = warm.iter().map(|program| Programs::from([program.clone()]));
        let single = singles.find(|single| warm.len() == 1 || passes(Some(single)) == Some(true));
        let (suspects, none) = (single.unwrap_or_else(|| warm.clone()), Programs::new());
        // The Thue-Morse order has no period, so a test that fails every other time cannot follow it.
        let is_proved = (2..PROOF_RUNS).all(|run| {
            let is_cold = run.count_ones() % 2 == 1;
            passes(Some(if is_cold { &suspects } else { &none })) == Some(is_cold)
        });
        if !is_proved {
            return Finding::Flaky;
        }
        lock(&self.0.0).guilty.extend(suspects.iter().cloned());
        Finding::Guilty(suspects)
    }
}

impl Drop for Examination<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).examinations -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(names: &[&str]) -> Programs {
        names.iter().map(PathBuf::from).collect()
    }

    fn examine(passes: impl FnMut(Option<&Programs>) -> Option<bool>) -> Finding {
        let (blame, warm) = (Blame::default(), programs(&["llc", "opt"]));
        blame.count_failure(&warm, 1).unwrap().examine(&warm, passes)
    }

    #[test]
    fn only_the_tool_at_fault_is_guilty() {
        let needs = |names: &[&str]| {
            examine(|cold| Some(cold.is_none_or(|cold| cold.is_superset(&programs(names)))))
        };
        assert_eq!(needs(&["opt"]), Finding::Guilty(programs(&["opt"])));
        assert_eq!(needs(&["llc", "opt"]), Finding::Guilty(programs(&["llc", "opt"])));
        assert_eq!(examine(|_| Some(false)), Finding::FailsCold);
    }

    #[test]
    fn a_test_that_fails_by_chance_or_by_turns_is_never_excused() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            assert!(!matches!(examine(|_| Some(random.bool())), Finding::Guilty(_)));
        }
        for (period, failing) in (2..9).flat_map(|period| (1..period).map(move |n| (period, n))) {
            let mut runs = 1..;
            let finding = examine(|_| runs.next().map(|run| run % period >= failing));
            assert!(!matches!(finding, Finding::Guilty(_)), "{failing} of {period}");
        }
    }

    #[test]
    fn few_of_many_failures_are_examined() {
        let (blame, warm) = (Blame::default(), programs(&["opt"]));
        assert_eq!((0..500).filter_map(|_| blame.count_failure(&warm, 1)).count(), 9);
        assert!(!blame.is_examining());
        assert!(blame.count_failure(&warm, -11).is_some());
    }
}
