use std::collections::BTreeSet;

use super::fixtures::{passed, results};
use crate::support::Project;

fn suite(tests: usize) -> Project {
    (0..tests).fold(Project::native("").file("out/.keep", ""), |project, n| {
        project.test(&n.to_string(), "RUN: echo")
    })
}

fn run_shard(project: &Project, number: usize, count: usize, flags: &str) -> Vec<usize> {
    _ = std::fs::remove_file(project.path("out/.keep"));
    let run = project.run(&format!(
        "s --num-shards {count} --run-shard {number} --results out/{number} {flags}"
    ));
    run.exits(0)
        .verdicts()
        .split_whitespace()
        .map(|verdict| verdict.trim_end_matches("=PASS").parse().unwrap())
        .collect()
}

fn times(seconds: impl IntoIterator<Item = (usize, f64)>) -> String {
    let timed = |(n, seconds): (usize, f64)| {
        let mut test = passed(&format!("{n}.test"));
        test["seconds"] = seconds.into();
        test
    };
    results("P", 2, &seconds.into_iter().map(timed).collect::<Vec<_>>())
}

#[test]
fn recorded_times_balance_the_shards() {
    let project =
        suite(6).file("times", times([(0, 1.0), (1, 1.0), (2, 5.0), (3, 1.0), (4, 1.0), (5, 1.0)]));
    assert_eq!(
        [1, 2].map(|number| run_shard(&project, number, 2, "--shard-times times")),
        [vec![2], vec![0, 1, 3, 4, 5]]
    );
}

#[test]
fn every_test_is_in_one_shard_whatever_the_times_and_the_order() {
    let project = suite(11)
        .file("stale", times([(1, 9.0), (40, 2.0), (3, 0.0), (4, 1e300), (5, -1.0)]))
        .file("garbage", "{");
    for (file, count) in [("stale", 3), ("garbage", 4), ("missing", 13)] {
        let flags = format!("--shuffle --shard-times {file}");
        let ran: Vec<usize> =
            (1..=count).flat_map(|number| run_shard(&project, number, count, &flags)).collect();
        assert_eq!((ran.len(), BTreeSet::from_iter(ran).len()), (11, 11));
        project.run("premerge comment out").exits(0).says("* 11 tests passed");
    }
}

#[test]
fn shards_that_are_missing_or_disagree_are_not_green() {
    let project = suite(9).file("times", times([(8, 50.0), (1, 1.0), (2, 1.0)]));
    for number in [1, 3] {
        run_shard(&project, number, 3, "--order lexical");
    }
    project.run("premerge comment out").exits(1).says("Shard 2 of 3 is missing.");
    project.run("premerge comment --partial out/1").exits(0).says("* 3 tests passed");
    project.run("premerge comment --partial out/1 out/2").exits(1).says("out/2: ");
    run_shard(&project, 2, 3, "--shard-times times");
    project.run("premerge comment out").exits(1).says("did not run each test once");
    run_shard(&project, 2, 3, "--order lexical");
    project.run("premerge comment out").exits(0);
}
