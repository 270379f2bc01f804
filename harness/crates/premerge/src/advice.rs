//! Asks the history whether each failure of a change is new, already failing or flaky.

use crate::edits::Edits;
use crate::git::Repository;
use crate::history::{History, HistoryError, MAX_ANCESTORS, Policy, Query, Symptom};
use crate::platform::Platform;
use crate::verdict::{Advice, Verdict};

const NO_BASE: &str = "There is no advice, because the base commit is not known. Give --base.";
const NO_HISTORY: &str =
    "There is no advice, because main's history could not be read. The job's log says why.";
const NO_EDITS: &str = "The files that this change edits are not known, so failures were compared \
    by their output alone.";

/// What a pull request was tested on, and what it edits. git is asked for what is not given.
pub struct Change {
    pub repository: Repository,
    pub base: Option<String>,
    pub files: Option<Vec<String>>,
    pub is_strict: bool,
}

impl Change {
    fn base_for(&self, platform: &Platform) -> Option<String> {
        let repository = &self.repository;
        self.base.clone().or_else(|| match &platform.commit {
            Some(commit) => repository.base_of(commit, &platform.parents),
            None => {
                let head = repository.resolve("HEAD")?;
                repository.base_of(&head, &repository.parents(&head))
            }
        })
    }
}

/// Gives each failure its advice, or its platform a note that says why there is none.
pub fn advise_all(
    platforms: &mut [Platform],
    history: &History,
    change: &Change,
    policy: Policy,
) -> Result<(), HistoryError> {
    let mut outcome = Ok(());
    for platform in platforms.iter_mut().filter(|platform| platform.failures().next().is_some()) {
        let Some(base) = change.base_for(platform) else {
            platform.notes.push(NO_BASE);
            continue;
        };
        // A history that is down once is not waited for again.
        outcome = outcome.and_then(|()| advise(platform, history, change, &base, policy));
        if outcome.is_err() {
            platform.notes.push(NO_HISTORY);
        }
    }
    outcome
}

fn advise(
    platform: &mut Platform,
    history: &History,
    change: &Change,
    base: &str,
    policy: Policy,
) -> Result<(), HistoryError> {
    let Change { repository, files, .. } = change;
    let failures = platform.failures().map(|(id, failure)| Symptom::of(id, failure)).collect();
    let all_advice = history.advise(&Query {
        platform: platform.name.clone(),
        ancestors: repository.first_parents(base, MAX_ANCESTORS),
        policy,
        failures,
    })?;
    let files =
        files.clone().or_else(|| repository.changed_files(base, platform.commit.as_deref()));
    let edits = files.as_deref().map(Edits::new);
    let mut may_be_edited = false;
    let tallies: Vec<_> = platform.failures().map(|(id, _)| platform.runs.tally(id)).collect();
    for ((failure, mut advice), tally) in platform.failures_mut().zip(all_advice).zip(tallies) {
        if advice.verdict == Verdict::Flaky
            && tally.passed == 0
            && (tally.failed > 1 || change.is_strict)
        {
            advice = Advice::new_because("It is flaky on main, but never passed with this change.");
        }
        match edits.as_ref().map(|edits| edits.of(failure)) {
            _ if advice.is_new() => {}
            Some(Some(file)) => {
                advice = Advice::new_because(format!(
                    "It also fails on main, but this change edits {file}."
                ))
            }
            Some(None) => {}
            None => may_be_edited |= failure.digest.is_none(),
        }
        failure.advice = Some(advice);
    }
    if may_be_edited {
        platform.notes.push(NO_EDITS);
    }
    Ok(())
}
