//! The rules by which a failure is new, already failing or flaky. When in doubt, it is new.

use crate::advice::{Advice, Policy, Symptom, Verdict};
use crate::counted;

/// How many failures, each between two passes, make a test flaky. A change that lands and is
/// reverted twice makes two.
const FLIPS: usize = 3;

/// What one test did at one recorded commit, over all of its runs.
#[derive(Debug, Default)]
pub struct Sighting<'a> {
    pub commit: &'a str,
    /// From the base.
    pub distance: usize,
    pub is_recent: bool,
    pub passes: usize,
    pub passes_on_retry: usize,
    pub same_failures: usize,
    pub other_failures: usize,
    /// It failed with another source than the one tested now.
    pub has_other_source: bool,
}

impl Sighting<'_> {
    fn only_failed_alike(&self) -> bool {
        self.same_failures > 0 && self.passes == 0
    }

    fn has_run(&self) -> bool {
        self.passes + self.same_failures + self.other_failures > 0
    }

    fn id(&self) -> &str {
        self.commit.get(..10).unwrap_or(self.commit)
    }

    fn place(&self) -> String {
        match self.distance {
            0 => format!("{} (the base)", self.id()),
            distance => format!("{} ({} before the base)", self.id(), counted(distance, "commit")),
        }
    }
}

/// `sightings` has every recorded ancestor of the base, the nearest first.
pub fn judge(symptom: &Symptom, sightings: &[Sighting<'_>], policy: Policy) -> Advice {
    let Some(nearest) = sightings.first() else {
        return Advice::new_because("No ancestor of the base is recorded for this platform.");
    };
    let place = nearest.place();
    if nearest.distance > policy.max_distance {
        return Advice::new_because(format!(
            "The nearest recorded commit, {place}, is too far back to tell."
        ));
    } else if !nearest.has_run() {
        return Advice::new_because(format!("No result is recorded for it at {place}."));
    } else if symptom.signature.is_none() && nearest.passes == 0 {
        return Advice::new_because(format!(
            "It also fails at {place}, but left no output to compare."
        ));
    }
    let streak = sightings.iter().take_while(|sighting| sighting.only_failed_alike()).count();
    match flakiness(sightings) {
        Some(evidence) if streak < 2 && symptom.was_retried => Advice::new_because(format!(
            "It failed on every retry, though it is flaky on main: {evidence}."
        )),
        Some(evidence) if streak < 2 => {
            Advice { verdict: Verdict::Flaky, reason: format!("Flaky on main: {evidence}.") }
        }
        _ if streak > 0 => {
            let first = sightings[streak - 1].id();
            let since = match sightings.get(streak).filter(|before| before.has_run()) {
                Some(before) if before.distance == sightings[streak - 1].distance + 1 => {
                    format!("since {first}")
                }
                Some(before) => format!("since a commit in {}..{first}", before.id()),
                None => format!("since {first} or earlier"),
            };
            Advice {
                verdict: Verdict::AlreadyFailing,
                reason: format!("Fails the same way at {place}, and has {since}."),
            }
        }
        _ if nearest.passes_on_retry > 0 => Advice::new_because(format!(
            "It passed at {place} on a retry, and this failure is not recorded."
        )),
        _ if nearest.passes > 0 => Advice::new_because(format!("It passed at {place}.")),
        _ if nearest.has_other_source => Advice::new_because(format!(
            "It also fails at {place}, but the test has been edited since."
        )),
        _ => Advice::new_because(format!("It also fails at {place}, but in another way.")),
    }
}

/// The evidence that this very failure comes and goes.
pub fn flakiness(sightings: &[Sighting<'_>]) -> Option<String> {
    let recent: Vec<&Sighting<'_>> =
        sightings.iter().filter(|sighting| sighting.is_recent && sighting.has_run()).collect();
    let both = recent.iter().find(|sighting| sighting.same_failures > 0 && sighting.passes > 0);
    let is_flip = |three: &&[&Sighting<'_>]| {
        three[0].passes > 0 && three[1].same_failures > 0 && three[2].passes > 0
    };
    let flips = recent.windows(3).filter(is_flip).count();
    let proof = match both {
        Some(sighting) => format!("both passed and failed at {}", sighting.id()),
        None if flips >= FLIPS => format!("failed between two passes {flips} times"),
        None => return None,
    };
    let failures: usize = recent.iter().map(|sighting| sighting.same_failures).sum();
    let runs: usize =
        recent.iter().map(|sighting| sighting.passes + sighting.other_failures).sum::<usize>()
            + failures;
    Some(format!(
        "it failed this way in {failures} of {runs} recent runs ({}%), and {proof}",
        ((100 * failures + runs / 2) / runs).max(1)
    ))
}
