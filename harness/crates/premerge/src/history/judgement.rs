//! The rules by which a failure is new, already failing or flaky. When in doubt, it is new.

use system::text::counted;

use super::protocol::{Policy, Symptom};
use crate::verdict::{Advice, Verdict};

/// How many failures, each between two passes, make a test flaky. A change that lands and is
/// reverted twice makes two.
const FLIPS: usize = 3;

/// What one test did at one recorded commit, over all of its runs.
#[derive(Debug, Default)]
pub struct CommitResults<'a> {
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

impl CommitResults<'_> {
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

/// `commits` has every recorded ancestor of the base, the nearest first.
pub fn judge(symptom: &Symptom, commits: &[CommitResults<'_>], policy: Policy) -> Advice {
    let Some(nearest) = commits.first() else {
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
    let streak = commits.iter().take_while(|commit| commit.only_failed_alike()).count();
    match flakiness(commits) {
        Some(evidence) if streak < 2 && symptom.was_retried => Advice::new_because(format!(
            "It failed on every retry, though it is flaky on main: {evidence}."
        )),
        Some(evidence) if streak < 2 => {
            Advice { verdict: Verdict::Flaky, reason: format!("Flaky on main: {evidence}.") }
        }
        _ if streak > 0 => {
            let first = commits[streak - 1].id();
            let since = match commits.get(streak).filter(|before| before.has_run()) {
                Some(before) if before.distance == commits[streak - 1].distance + 1 => {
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
pub fn flakiness(commits: &[CommitResults<'_>]) -> Option<String> {
    let recent: Vec<&CommitResults<'_>> =
        commits.iter().filter(|commit| commit.is_recent && commit.has_run()).collect();
    let both = recent.iter().find(|commit| commit.same_failures > 0 && commit.passes > 0);
    let is_flip = |three: &&[&CommitResults<'_>]| {
        three[0].passes > 0 && three[1].same_failures > 0 && three[2].passes > 0
    };
    let flips = recent.windows(3).filter(is_flip).count();
    let proof = match both {
        Some(commit) => format!("both passed and failed at {}", commit.id()),
        None if flips >= FLIPS => format!("failed between two passes {flips} times"),
        None => return None,
    };
    let failures: usize = recent.iter().map(|commit| commit.same_failures).sum();
    let runs: usize =
        recent.iter().map(|commit| commit.passes + commit.other_failures).sum::<usize>() + failures;
    Some(format!(
        "it failed this way in {failures} of {runs} recent runs ({}%), and {proof}",
        ((100 * failures + runs / 2) / runs).max(1)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A word for each commit up to the base, which is also its id, with a letter for each run: `p`
    /// passed, `r` passed on a retry, `f` failed, `o` failed in another way, `n` did not run the test.
    fn advice(history: &str) -> Advice {
        let results = |(distance, runs): (usize, _)| {
            let count = |letters: &[char]| str::matches(runs, letters).count();
            CommitResults {
                commit: runs,
                distance,
                is_recent: true,
                passes: count(&['p', 'r']),
                passes_on_retry: count(&['r']),
                same_failures: count(&['f']),
                other_failures: count(&['o']),
                has_other_source: false,
            }
        };
        let commits: Vec<_> = history.rsplit(' ').enumerate().map(results).collect();
        let signature = Some("boom".to_owned());
        let symptom = Symptom { name: "a".to_owned(), signature, digest: None, was_retried: false };
        judge(&symptom, &commits, Policy::DEFAULT)
    }

    #[test]
    fn each_history_has_its_verdict() {
        for (history, verdict, reason) in [
            ("p ff f", Verdict::AlreadyFailing, "same way at f (the base), and has since ff."),
            ("ff f", Verdict::AlreadyFailing, "since ff or earlier"),
            ("pf f f", Verdict::AlreadyFailing, "Fails the same way"),
            ("f f p", Verdict::New, "It passed at p (the base)."),
            ("f o", Verdict::New, "in another way"),
            ("f n", Verdict::New, "No result is recorded"),
            ("p r", Verdict::New, "on a retry"),
            (
                "p pf p",
                Verdict::Flaky,
                "1 of 4 recent runs (25%), and both passed and failed at pf",
            ),
            ("p po p", Verdict::New, "It passed"),
            ("p f p f p", Verdict::New, "It passed"),
            ("p f p f p f p", Verdict::Flaky, "failed between two passes 3 times"),
        ] {
            let advice = advice(history);
            assert!(advice.verdict == verdict && advice.reason.contains(reason), "{advice:?}");
        }
    }
}
