//! The rules by which a failure is new, already failing, flaky or quarantined. When in doubt, it
//! is new.

use std::ops::Range;

use crate::change::{Change, Gap, Since};
use crate::edits::Edits;
use crate::failure::Failure;
use crate::history::{Breakage, Evidence, Flakiness, Flip, Outcome, Place, Policy, Symptom};
use crate::runs::Tally;
use crate::verdict::{Advice, Verdict};

/// In place of [`Flakiness::FLIPS`], where git cannot tell them from a patch and its revert.
const UNCHECKED_FLIPS: usize = 6;
/// Below this chance at main's rate, failures in most reruns are too many for main's flake.
const MIN_CHANCE: f64 = 0.01;

/// One failure, and all that is known about it.
pub struct Case<'a> {
    pub symptom: &'a Symptom,
    pub evidence: &'a Evidence,
    pub policy: Policy,
    pub tally: Tally,
    pub is_strict: bool,
    /// None on a server that gives verdicts itself, since it has no repository.
    pub checkout: Option<Checkout<'a>>,
}

/// What git adds to a [`Case`].
#[derive(Clone, Copy)]
pub struct Checkout<'a> {
    pub failure: &'a Failure,
    pub change: &'a Change<'a>,
    /// None if the change's files are not known.
    pub edits: Option<&'a Edits<'a>>,
    pub gap: &'a Gap<'a>,
}

/// Why main's runs show a flake.
struct Proof {
    /// A clause.
    text: String,
    /// Of the oldest commit that it rests on.
    distance: usize,
}

/// How many commits before the base the rules may ask git about.
pub fn depth_needed(evidence: &Evidence) -> usize {
    let Evidence { nearest, last_seen, flakiness, quarantine, .. } = evidence;
    let is_after_gap = nearest.as_ref().is_some_and(|place| place.distance > 0);
    let suspects = suspects(evidence).filter(|_| is_after_gap).map(|commits| commits.end);
    let last_seen = last_seen.iter().filter(|_| quarantine.is_some());
    let places = last_seen.chain(flakiness.both.iter().take(2)).map(|place| place.distance);
    let flips = flakiness.flips.iter().map(|flip| flip.passed_before);
    places.chain(suspects).chain(flips).max().unwrap_or(0)
}

/// The distances of the commits that may have broken the test. They reach back to its last pass,
/// since another failure may have hidden this one.
fn suspects(evidence: &Evidence) -> Option<Range<usize>> {
    let first = evidence.breakage.as_ref()?.first.distance;
    Some(first..evidence.last_pass.unwrap_or(first + 1))
}

impl Case<'_> {
    pub fn judge(&self) -> Advice {
        let Some(quarantine) = &self.evidence.quarantine else { return self.by_history() };
        let why = format!("until {}: {}", quarantine.until, quarantine.reason);
        let doubt = match &self.evidence.last_seen {
            Some(place) => self.doubt_of_edits().or_else(|| self.doubt_since(place.distance)),
            None => Some("main has not had this failure".to_owned()),
        };
        let Some(doubt) = doubt else {
            return Advice { verdict: Verdict::Quarantined, reason: format!("Quarantined {why}") };
        };
        let Advice { verdict, reason } = self.by_history();
        Advice {
            verdict,
            reason: format!("{reason} As {doubt}, it is not covered by its quarantine {why}"),
        }
    }

    fn by_history(&self) -> Advice {
        let Evidence { nearest, outcome, is_steady, breakage, .. } = self.evidence;
        let Some(nearest) = nearest else {
            return Advice::new_because("No ancestor of the base is recorded for this platform.");
        };
        let has_passed = matches!(outcome, Outcome::Passed | Outcome::PassedOnRetry);
        if nearest.distance > self.policy.max_distance {
            return Advice::new_because(format!(
                "The nearest recorded commit, {nearest}, is too far back to tell."
            ));
        } else if *outcome == Outcome::NotRun {
            return Advice::new_because(format!("No result is recorded for it at {nearest}."));
        } else if self.symptom.signature.is_none() && !has_passed {
            return Advice::new_because(format!(
                "It also fails at {nearest}, but left no output to compare."
            ));
        }
        // One failure of a flaky test does not make it broken.
        if let Some(proof) = self.proof_of_flakiness().filter(|_| !is_steady) {
            return self.as_flaky(&proof);
        } else if let Some(breakage) = breakage {
            return self.as_already_failing(nearest, breakage);
        }
        Advice::new_because(match outcome {
            Outcome::PassedOnRetry => {
                format!("It passed at {nearest} on a retry, and this failure is not recorded.")
            }
            Outcome::Passed => format!("It passed at {nearest}."),
            Outcome::FailedWithOtherSource => {
                format!("It also fails at {nearest}, but the test has been edited since.")
            }
            _ => format!("It also fails at {nearest}, but in another way."),
        })
    }

    fn as_already_failing(&self, nearest: &Place, breakage: &Breakage) -> Advice {
        // Where no earlier run is recorded, nothing suggests that the test can finish in time.
        let may_be_slowness = self.symptom.is_timeout
            && self.evidence.streak < 2
            && (breakage.before.is_some() || self.is_strict);
        let doubt =
            may_be_slowness.then(|| "one commit's timeout may be a slow machine's".to_owned());
        match self.doubt_of_edits().or(doubt).or_else(|| self.doubt_of_gap(nearest)) {
            Some(doubt) => Advice::new_because(format!("It also fails at {nearest}, but {doubt}.")),
            None => Advice {
                verdict: Verdict::AlreadyFailing,
                reason: format!("Fails the same way at {nearest}, and has since {breakage}."),
            },
        }
    }

    /// Why an unrecorded commit may have mended the test, so that the change broke it again.
    fn doubt_of_gap(&self, nearest: &Place) -> Option<String> {
        let Checkout { failure, change, gap, .. } =
            self.checkout.filter(|_| nearest.distance > 0)?;
        let may_mend =
            |file| format!("an unrecorded commit since then edits {file}, and may have mended it");
        let broke_with = || change.shared_file(gap, suspects(self.evidence)?);
        let mended_at = self.evidence.mended_at.as_ref();
        (gap.doubt.clone())
            .or_else(|| gap.edits.of(failure).or_else(broke_with).map(may_mend))
            .or_else(|| {
                mended_at.map(|next| format!("not at {next:.10}, the next recorded commit"))
            })
    }

    fn proof_of_flakiness(&self) -> Option<Proof> {
        let flakiness = &self.evidence.flakiness;
        // Any timeout is like any other, so one proves little.
        if let Some(place) = flakiness.both.get(usize::from(self.symptom.is_timeout)) {
            return Some(Proof {
                text: flakiness.describe(Some(place), 0),
                distance: place.distance,
            });
        }
        let is_revert =
            |flip: &Flip| self.checkout.map_or(Some(false), |it| it.change.is_revert(*flip));
        let flips: Vec<&Flip> =
            flakiness.flips.iter().filter(|flip| is_revert(flip) != Some(true)).collect();
        let mut checked = flips.iter().filter(|flip| is_revert(flip).is_some());
        let last = checked.nth(Flakiness::FLIPS - 1).or(flips.get(UNCHECKED_FLIPS - 1))?;
        Some(Proof { text: flakiness.describe(None, flips.len()), distance: last.failed })
    }

    fn as_flaky(&self, Proof { text, distance }: &Proof) -> Advice {
        let doubt = self.doubt_of_edits().or_else(|| self.doubt_of_runs());
        if let Some(doubt) = doubt.or_else(|| self.doubt_since(*distance)) {
            return Advice::new_because(format!("On main {text}. But {doubt}."));
        }
        let rerun = if self.tally.passed > 0 { " Here it passed on a rerun." } else { "" };
        Advice { verdict: Verdict::Flaky, reason: format!("Flaky on main: {text}.{rerun}") }
    }

    /// Why the change's own runs are not those of main's flake.
    fn doubt_of_runs(&self) -> Option<String> {
        let (Tally { failed, passed }, main) = (self.tally, &self.evidence.flakiness);
        if passed > 0 {
            // The first failure is why the test is looked at, so it is no surprise.
            let rate = (main.failures + 1) as f64 / (main.runs + 2) as f64;
            let is_worse =
                failed - 1 > passed && chance_of_at_least(failed - 1, passed, rate) < MIN_CHANCE;
            is_worse.then(|| format!("here it failed in {failed} of {} runs", failed + passed))
        } else if failed > 1 {
            Some(format!("here it failed in all {failed} runs"))
        } else if self.symptom.was_retried {
            Some("here it failed on every retry".to_owned())
        } else {
            (self.is_strict || self.symptom.is_timeout)
                .then(|| "here it was not run again".to_owned())
        }
    }

    fn doubt_of_edits(&self) -> Option<String> {
        let Checkout { failure, edits, .. } = self.checkout?;
        match edits {
            Some(edits) => edits.of(failure).map(|file| format!("this change edits {file}")),
            None => {
                self.is_strict.then(|| "this clone does not show what the change edits".to_owned())
            }
        }
    }

    /// Why a failure at `distance` may have been mended, and brought back by the change.
    fn doubt_since(&self, distance: usize) -> Option<String> {
        match self.checkout?.change.since(distance) {
            Since::Undone(commit) => {
                Some(format!("this change undoes part of {commit:.10}, which may have mended it"))
            }
            Since::Unknown if self.is_strict => {
                Some("this clone does not reach back to that failure".to_owned())
            }
            _ => None,
        }
    }
}

/// The chance that so many runs have `failures` or more, if each fails at `rate`.
fn chance_of_at_least(failures: usize, passes: usize, rate: f64) -> f64 {
    let runs = failures + passes;
    let exactly = |passes: usize| {
        let orders: f64 = (0..passes).map(|at| (runs - at) as f64 / (at + 1) as f64).product();
        orders * (1.0 - rate).powf(passes as f64) * rate.powf((runs - passes) as f64)
    };
    (0..=passes).map(exactly).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chances_are_binomial() {
        for (failures, passes, rate, chance) in
            [(3, 2, 0.5, 0.5), (2, 0, 0.1, 0.01), (3, 2, 0.3, 0.16308), (0, 4, 0.2, 1.0)]
        {
            assert!((chance_of_at_least(failures, passes, rate) - chance).abs() < 1e-9);
        }
    }
}
