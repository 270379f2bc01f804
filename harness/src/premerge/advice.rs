//! Says of each failure whether it is new, already failing or flaky. When in doubt, it is new.

use serde::{Deserialize, Serialize};

use super::edits::Edits;
use super::history::{History, Query, Record};
use super::model::{Failure, Platform};
use super::{Result, counted};

/// How many failures, each between two passes, make a test flaky. A change that lands and is
/// reverted twice makes two.
const FLIPS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    New,
    AlreadyFailing,
    Flaky,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advice {
    pub verdict: Verdict,
    /// The evidence, as plain text.
    pub reason: String,
}

impl Advice {
    pub fn is_new(&self) -> bool {
        self.verdict == Verdict::New
    }

    pub fn new_because(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::New, reason: reason.into() }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Policy {
    /// How many commits before the base the nearest recorded one may be.
    pub max_distance: usize,
    /// How long a run is evidence of flakiness.
    pub flaky_days: u32,
}

impl Policy {
    pub const DEFAULT: Self = Self { max_distance: 20, flaky_days: 14 };
}

/// A failure, as the history compares it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Symptom {
    pub name: String,
    pub signature: Option<String>,
    /// Of the test's source.
    #[serde(default)]
    pub digest: Option<String>,
    #[serde(default)]
    pub was_retried: bool,
}

impl Symptom {
    pub fn of(name: &str, failure: &Failure) -> Self {
        let (signature, digest) = (failure.signature.clone(), failure.digest.clone());
        Self { name: name.to_owned(), signature, digest, was_retried: failure.was_retried }
    }
}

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
        return Advice::new_because(format!("It also fails at {place}, but left no output to compare."));
    }
    let streak = sightings.iter().take_while(|sighting| sighting.only_failed_alike()).count();
    match flakiness(sightings) {
        Some(evidence) if streak < 2 && symptom.was_retried => {
            Advice::new_because(format!("It failed on every retry, though it is flaky on main: {evidence}."))
        }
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
        _ if nearest.passes_on_retry > 0 => {
            Advice::new_because(format!("It passed at {place} on a retry, and this failure is not recorded."))
        }
        _ if nearest.passes > 0 => Advice::new_because(format!("It passed at {place}.")),
        _ if nearest.has_other_source => {
            Advice::new_because(format!("It also fails at {place}, but the test has been edited since."))
        }
        _ => Advice::new_because(format!("It also fails at {place}, but in another way.")),
    }
}

/// The evidence that this very failure comes and goes.
pub fn flakiness(sightings: &[Sighting<'_>]) -> Option<String> {
    let recent: Vec<&Sighting<'_>> =
        sightings.iter().filter(|sighting| sighting.is_recent && sighting.has_run()).collect();
    let both = recent.iter().find(|sighting| sighting.same_failures > 0 && sighting.passes > 0);
    let is_flip =
        |three: &&[&Sighting<'_>]| three[0].passes > 0 && three[1].same_failures > 0 && three[2].passes > 0;
    let flips = recent.windows(3).filter(is_flip).count();
    let proof = match both {
        Some(sighting) => format!("both passed and failed at {}", sighting.id()),
        None if flips >= FLIPS => format!("failed between two passes {flips} times"),
        None => return None,
    };
    let failures: usize = recent.iter().map(|sighting| sighting.same_failures).sum();
    let runs: usize =
        recent.iter().map(|sighting| sighting.passes + sighting.other_failures).sum::<usize>() + failures;
    Some(format!(
        "it failed this way in {failures} of {runs} recent runs ({}%), and {proof}",
        ((100 * failures + runs / 2) / runs).max(1)
    ))
}

/// What a pull request was tested on, and what it changes.
pub struct Change {
    /// The base, its first parent, and so on.
    pub ancestors: Vec<String>,
    pub files: Option<Vec<String>>,
}

/// Gives each of the platform's failures its advice.
pub fn advise(platform: &mut Platform, history: &History, change: Change, policy: Policy) -> Result<()> {
    let failures = platform.failures().map(|(name, failure)| Symptom::of(name, failure)).collect();
    let all_advice = history.advise(&Query {
        platform: platform.name.clone(),
        ancestors: change.ancestors,
        policy,
        failures,
    })?;
    let edits = change.files.as_deref().map(Edits::new);
    let mut may_be_edited = false;
    for (failure, mut advice) in platform.failures_mut().zip(all_advice) {
        match edits.as_ref().map(|edits| edits.of(failure)) {
            _ if advice.is_new() => {}
            Some(Some(file)) => {
                advice = Advice::new_because(format!("It also fails on main, but this change edits {file}."))
            }
            Some(None) => {}
            None => may_be_edited |= failure.digest.is_none(),
        }
        failure.advice = Some(advice);
    }
    if may_be_edited {
        platform.notes.push("The files that this change edits are not known, so failures were compared by their output alone.".to_owned());
    }
    Ok(())
}

/// A platform's results as one run of `ancestors[0]`.
pub fn to_record(platform: &Platform, ancestors: Vec<String>) -> Record {
    use super::model::Outcome;
    let named = |is_wanted: fn(&Outcome) -> bool| {
        platform.cases.iter().filter(|case| is_wanted(&case.outcome)).map(|case| case.name.clone()).collect()
    };
    // A second run of one commit differs from the first at least in its times.
    let times = platform.cases.iter().map(|case| case.seconds).chain(platform.starts.iter().copied());
    Record {
        platform: platform.name.clone(),
        ancestors,
        run: times.map(f64::to_bits).fold(0, u64::wrapping_add).to_string(),
        passed: named(|outcome| matches!(outcome, Outcome::Passed)),
        passed_on_retry: named(|outcome| matches!(outcome, Outcome::PassedOnRetry)),
        failures: platform.failures().map(|(name, failure)| Symptom::of(name, failure)).collect(),
    }
}
