//! Finds the base: the newest commit of main that the tested commit contains.

use std::collections::HashSet;

use crate::commits::Commits;
use crate::history::{History, HistoryError, MAX_ANCESTORS, OnMain};
use crate::platform::Platform;

/// The sources that were tested.
#[derive(Debug, PartialEq, Eq)]
pub struct Tested {
    pub commit: String,
    pub parents: Vec<String>,
    /// The tracked files that differed from `commit`.
    pub edits: Vec<String>,
}

/// Where a change starts.
pub struct Base {
    pub commit: String,
    /// How many commits, from this one back, may be the change's own rather than main's.
    pub unsure: usize,
}

impl Tested {
    /// What the results say, and for the rest what is checked out.
    pub fn of(platform: &Platform, git: &dyn Commits) -> Option<Self> {
        let (commit, parents) = match &platform.commit {
            Some(commit) => (commit.clone(), platform.parents.clone()),
            None => git.resolve("HEAD").map(|head| (head.clone(), git.parents(&head)))?,
        };
        let edits = uncommitted_edits(platform, git, &commit);
        Some(Self { commit, parents, edits })
    }
}

/// Those that the results name, or else those that the checkout has now, if it is of `commit`.
pub fn uncommitted_edits(platform: &Platform, git: &dyn Commits, commit: &str) -> Vec<String> {
    let now = || {
        git.resolve("HEAD")
            .filter(|head| head == commit)
            .and_then(|_| git.changed_files(commit, None))
    };
    platform.runs.edits.clone().or_else(now).unwrap_or_default()
}

impl Base {
    fn sure(commit: &str) -> Self {
        Self { commit: commit.to_owned(), unsure: 0 }
    }

    /// From a commit that the user names, which may be a newer main than the tested commit has.
    pub fn given(commit: &str, tested: Option<&Tested>, git: &dyn Commits) -> Self {
        let contained = tested.and_then(|tested| git.merge_base(commit, &tested.commit));
        Self::sure(contained.as_deref().unwrap_or(commit))
    }

    /// Main's commits are those that the history knows, and those on a branch of that name. None
    /// for a commit with no parent and no edits.
    pub fn find(
        tested: &Tested,
        git: &dyn Commits,
        history: &mut History,
    ) -> Result<Option<Self>, HistoryError> {
        let Tested { commit, parents, edits } = tested;
        let tips: Vec<&str> = [commit].into_iter().chain(parents).map(String::as_str).collect();
        let (mut commits, mut known) = (Vec::new(), HashSet::new());
        // As a rule, one of the first few is known.
        for limit in [16, MAX_ANCESTORS] {
            commits = git.ancestors(&tips, limit);
            // A shallow clone lacks the parents, and a job that only comments lacks the commit.
            let missing = tips.iter().filter(|tip| !commits.iter().any(|listed| listed == *tip));
            let missing = missing.filter(|tip| git.ancestors(&[tip], 1).is_empty());
            let missing: Vec<String> = missing.map(|tip| (*tip).to_owned()).collect();
            commits.splice(..0, missing);
            // Uncommitted edits can be the whole change.
            commits.retain(|ancestor| ancestor != commit || !edits.is_empty());
            known.extend(history.ask(&OnMain { commits: commits.clone() })?);
            if !known.is_empty() {
                break;
            }
        }
        let forks = git.main_branches().into_iter().filter_map(|tip| git.merge_base(&tip, commit));
        let mut forks: HashSet<String> = forks.collect();
        // A branch that holds the tested commit may be the change's own, whatever its name.
        let is_on_branch = forks.remove(commit);
        // Edits on top of main's own merge are a change to it, and no part of it.
        let is_merge = parents.len() > 1 && (edits.is_empty() || !is_on_branch);
        let start = if edits.is_empty() || is_merge { parents.first() } else { Some(commit) };
        let Some(start) = start else { return Ok(None) };
        let is_main = |commit: &&String| known.contains(*commit) || forks.contains(*commit);
        let Some(newest) = commits.iter().find(is_main).filter(|&newest| newest != start) else {
            return Ok(Some(Self::sure(start)));
        };
        let line = git.first_parents(start, MAX_ANCESTORS);
        let is_fork = forks.contains(newest);
        Ok(Some(match line.iter().position(|commit| commit == newest) {
            // A merge that was made for testing, onto a main that is not recorded yet.
            Some(_) if is_merge && !is_fork => Self::sure(start),
            Some(_) if is_fork && !is_merge => Self::sure(newest),
            // Nothing tells where main ends and the change begins.
            Some(unsure) => Self { commit: start.clone(), unsure },
            None if is_fork || tips.contains(&newest.as_str()) => Self::sure(newest),
            // The clone is too shallow to tell whether the first parent is a newer main.
            None if is_merge && history.ask(&OnMain { commits: line.clone() })?.is_empty() => {
                Self::sure(start)
            }
            None => Self::sure(&merged_main(tested, &line, newest, git)),
        }))
    }
}

/// The main that a branch has merged, which is `known` or comes after it. `line` is the branch.
fn merged_main(tested: &Tested, line: &[String], known: &String, git: &dyn Commits) -> String {
    let has_known = |commit: &&String| git.merge_base(commit, known).as_ref() == Some(known);
    let all_parents = line.iter().take_while(has_known).map(|commit| git.parents(commit));
    let merged = all_parents.last().unwrap_or_else(|| tested.parents.clone()).into_iter().nth(1);
    let is_main = |commit: &String| git.first_parents(commit, MAX_ANCESTORS).contains(known);
    merged.filter(is_main).unwrap_or_else(|| known.clone())
}
