//! Makes one platform of its files, and says what is missing from them.

use std::collections::{HashMap, HashSet};

use super::{Part, shards};
use crate::counted;
use crate::model::{Case, Outcome, Platform};

pub fn merge(name: String, parts: Vec<Part>) -> Platform {
    let mut platform = Platform { name, ..Platform::default() };
    platform.problems = shards::problems(parts.iter().filter_map(|part| part.shard));
    let failed_runs =
        parts.iter().filter(|part| part.cases.iter().any(|case| case.failure().is_some())).count();
    let (mut cases, mut test_steps) = (Vec::new(), Vec::new());
    let has_files = !parts.is_empty();
    for mut part in parts {
        if let Some(header) = part.header {
            part.cases
                .iter_mut()
                .flat_map(|case| &mut case.slot)
                .for_each(|slot| slot.run = platform.starts.len());
            platform.starts.push(header.started);
            if platform.commit.is_none() {
                (platform.commit, platform.parents) = (header.commit, header.parents);
            } else if header.commit.is_some() && header.commit != platform.commit {
                platform.has_several_commits = true;
                part.problems.push("The result files are of different commits.".to_owned());
            }
        }
        cases.append(&mut part.cases);
        test_steps.append(&mut part.test_steps);
        platform.build_errors.append(&mut part.build_errors);
        platform.problems.append(&mut part.problems);
    }
    // `check-llvm` fails because its tests did, which is no second failure.
    if test_steps.len() > failed_runs {
        platform.build_errors.append(&mut test_steps);
    }
    platform.cases = without_repeats(cases);
    platform.problems.dedup();
    let counts = platform.counts();
    if counts.passed + counts.failed == 0 {
        platform.problems.push(match (has_files, counts.skipped) {
            (false, _) => "No results arrived from this platform.".to_owned(),
            (_, 0) if !platform.build_errors.is_empty() => {
                "The build failed before running any tests.".to_owned()
            }
            (_, 0) => "No tests ran.".to_owned(),
            (_, skipped) => format!("No tests ran: {} skipped.", counted(skipped, "test")),
        });
    }
    platform
}

/// A test that is reported twice counts once, by its worse outcome. No way of failing is dropped.
fn without_repeats(cases: Vec<Case>) -> Vec<Case> {
    let rank = |case: &Case| match case.outcome {
        Outcome::Skipped => 0,
        Outcome::Passed => 1,
        Outcome::PassedOnRetry => 2,
        Outcome::Failed(_) => 3,
    };
    let mut worst = HashMap::<&str, usize>::with_capacity(cases.len());
    let mut failures = HashSet::new();
    let mut is_kept = vec![false; cases.len()];
    for (at, case) in cases.iter().enumerate() {
        let kept = worst.entry(&case.name).or_insert(at);
        if rank(case) > rank(&cases[*kept]) {
            *kept = at;
        }
        is_kept[at] =
            case.failure().is_some_and(|failure| failures.insert((&case.name, &failure.signature)));
    }
    worst.into_values().for_each(|at| is_kept[at] = true);
    cases.into_iter().zip(is_kept).filter_map(|(case, is_kept)| is_kept.then_some(case)).collect()
}
