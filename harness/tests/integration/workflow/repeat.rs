use crate::support::{FAILS, Project};

/// Fails every Nth time that it runs with a file, which no command shows it to write.
const EVERY: &str = "#!/bin/sh\necho >> \"$2\"\ntest $(($(wc -l < \"$2\") % $1)) -ne 0\n";

fn project(config: &str) -> Project {
    Project::native(&format!("path: [../bin]\n{config}")).script("bin/every", EVERY)
}

#[test]
fn flaky_tests_are_told_from_failing_ones() {
    let project = project("")
        .test("flaky", "RUN: every 4 flaky.count")
        .test("retried", "ALLOW_RETRIES: 3\nRUN: every 2 retried.count")
        .test("broken", format!("RUN: {FAILS}"))
        .test("known", format!("XFAIL: *\nRUN: {FAILS}"))
        .test("off", "REQUIRES: nothing\nRUN: :")
        .test("steady", "RUN: :");
    let run = project
        .run("s -j2 --repeat 12 --print-result-after off -o out.json --xunit-xml-output out.xml");
    insta::assert_snapshot!(run.exits(1).stdout);
    let report: serde_json::Value = serde_json::from_str(&project.read("out.json")).unwrap();
    let tests = report["tests"].as_array().unwrap();
    let flaky = tests.iter().find(|test| test["name"] == "s :: flaky.test").unwrap();
    assert_eq!((tests.len(), &flaky["code"]), (6, &"FAIL".into()));
    assert_eq!(flaky["metrics"], serde_json::json!({ "runs": 12, "failed_runs": 3 }));
    assert_eq!(project.read("out.xml").matches("<testcase").count(), 6);
    assert_eq!(
        project.run("s --filter-failed --no-execute").verdicts(),
        "broken=PASS flaky=PASS retried=PASS"
    );
}

#[test]
fn copies_of_one_test_run_at_once_with_their_own_files() {
    // Ends only once three copies have come.
    let meet = "#!/bin/sh\necho \"$1\" >> met\nuntil [ $(sort -u met | wc -l) -ge 3 ]; do sleep 0.01; done\n";
    let project = project("timeout: 60")
        .script("bin/meet", meet)
        .test("a", "RUN: not cat %t\nRUN: echo %t > %t\nRUN: meet %t\nRUN: echo %t | diff - %t");
    project
        .run("s -j3 --repeat 9")
        .exits(0)
        .says("9 tests, 3 workers")
        .says("1 of 1 repeated test never failed");
    assert_eq!(project.read("s/met").lines().count(), 9);
}

#[test]
fn a_test_that_writes_a_shared_file_takes_turns() {
    let project =
        project("").test("a", "RUN: not cat lock\nRUN: touch lock\nRUN: sleep 0.02\nRUN: rm lock");
    project.run("s -j4 --repeat 8").exits(0).says("8 tests, 1 workers");
}

#[test]
fn copies_that_get_in_each_others_way_are_no_flake() {
    // The first to take the lock keeps it until another has failed to.
    let locks = "#!/bin/sh\nmkdir lock || { touch met; exit 1; }\nuntil [ -e met ]; do sleep 0.01; done\nrmdir lock\n";
    let project = project("timeout: 60").script("bin/locks", locks).test("a", "RUN: locks");
    let run = project.run("s -j2 --repeat 6");
    run.exits(1)
        .says("Failed Only Beside Their Own Copies (1)")
        .says("(in turns: 0 of 6)")
        .does_not_say("Flaky");
}

#[test]
fn one_flaky_test_is_measured_in_turns() {
    let project = project("").test("a", "RUN: every 3 count");
    project
        .run("s -j2 --repeat 30")
        .exits(1)
        .says("Flaky Tests (1):\n   33.3%  10 of 30 runs  s :: a.test");
}

#[test]
fn max_failures_stops_at_the_first_flake() {
    let project = project("").test("a", "RUN: every 3 count");
    project.run("s -j1 --repeat 100 --max-failures 1").exits(1).says("1 of 3 runs");
}

#[test]
fn too_many_runs_are_refused() {
    project("").test("a", "RUN: :").run("s --repeat 99999999999").exits(2).says("over the limit");
}
