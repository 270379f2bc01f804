//! Simulates projects whose defects are known, and has the real code record their runs and judge
//! their pull requests. `docs/history.md` describes the model, and `docs/accuracy.md` has its figures.

mod defects;
mod project;
mod pull_request;
mod repository;

use std::collections::BTreeMap;
use std::str::FromStr;

use self::project::{Project, REMEMBERED_COMMITS};
use self::pull_request::{Aim, Outcome, Truth};
use crate::advice::Options;
use crate::history::Policy;

const PROJECTS: u64 = 25;
const THREADS: usize = 5;
/// Of each project, after those that only fill its history.
const COMMITS: usize = 100;
const PULL_REQUESTS_A_COMMIT: usize = 2;

fn simulate(seed: u64, trouble: f64) -> Vec<Outcome> {
    let policy = Policy::DEFAULT;
    let options =
        Options { base: None, files: None, policy, is_strict: true, allows_stopped: false };
    let (mut project, mut outcomes) = (Project::new(seed, trouble), Vec::new());
    (0..REMEMBERED_COMMITS).for_each(|_| project.advance());
    for _ in 0..COMMITS {
        project.advance();
        outcomes.extend((0..PULL_REQUESTS_A_COMMIT).map(|_| project.pull_request(&options)));
    }
    outcomes
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |value| value.parse().ok().expect(name))
}

/// `--nocapture` shows the figures.
#[test]
fn no_regression_passes_and_few_innocent_changes_are_stopped() {
    let (seed, trouble) =
        (setting("RLIT_SIMULATION_SEED", 0), setting("RLIT_SIMULATION_TROUBLE", 1.0));
    let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let start = |first| {
            let projects = (first..PROJECTS).step_by(THREADS);
            let run = move |project| simulate(seed * PROJECTS + project, trouble);
            scope.spawn(move || Vec::from_iter(projects.flat_map(run)))
        };
        let threads = Vec::from_iter((0..THREADS as u64).map(start));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let mut by_truth = BTreeMap::<Truth, (usize, usize)>::new();
    let mut regressions = BTreeMap::<Aim, usize>::new();
    for Outcome { aim, truth, has_passed, .. } in &outcomes {
        let (passed, all) = by_truth.entry(*truth).or_default();
        (*passed, *all) = (*passed + usize::from(*has_passed), *all + 1);
        *regressions.entry(*aim).or_default() += usize::from(*truth == Truth::Regression);
    }
    let excused =
        outcomes.iter().filter(|it| it.truth == Truth::Innocent && it.needed_excuse).count();
    println!(
        "Passed, of all: {by_truth:?}\nInnocent with a failure: {excused}\nRegressions: {regressions:?}"
    );
    let mut reasons = BTreeMap::<String, usize>::new();
    for outcome in outcomes.iter().filter(|it| it.truth == Truth::Innocent && !it.has_passed) {
        let first = outcome.advice.iter().find(|advice| advice.is_new());
        let reason = first.map_or("A test stopped running.", |advice| &advice.reason);
        *reasons.entry(reason.replace(char::is_numeric, "")).or_default() += 1;
    }
    println!("Why innocent changes were stopped: {reasons:#?}");

    let escaped = outcomes.iter().filter(|it| it.truth == Truth::Regression && it.has_passed);
    let escaped: Vec<_> = escaped.map(|it| (it.aim, &it.advice)).collect();
    assert!(escaped.is_empty(), "{} regressions passed: {escaped:#?}", escaped.len());
    let (passed, innocent) = by_truth[&Truth::Innocent];
    assert!(passed * 100 >= innocent * 97, "{passed} of {innocent} innocent changes passed");
    let (passed, all) = by_truth[&Truth::AddsToFlake];
    assert!(passed * 3 <= all, "{passed} of {all} changes that add to a flake passed");
    // No figure may come from an easy model.
    assert!(
        outcomes.len() >= 5000 && excused * 3 >= innocent,
        "{excused} of {innocent} had a failure"
    );
    regressions
        .retain(|aim, count| *aim > Aim::DisableTest && *aim != Aim::WorsenFlake && *count < 3);
    assert!(regressions.is_empty(), "too few: {regressions:?}");
}
