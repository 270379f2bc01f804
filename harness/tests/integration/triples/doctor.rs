//! `rlit doctor`.

use crate::support::Project;

#[test]
fn it_says_what_each_missing_thing_would_unlock() {
    let config = "path: [bin]\nfeatures: [asserts]\ntools:\n  found:\n  absent: {hint: install it}\n  spare:\n";
    let project = Project::native(config)
        .script("s/bin/found", "#!/bin/sh\ntouch ran\n")
        .test("ready", "REQUIRES: asserts\nRUN: not %found | FileCheck %s")
        .test("one", "REQUIRES: absent\nRUN: %absent")
        .test("two", "REQUIRES: absent, gpu\nRUN: %absent")
        .test("forgot", "RUN: %absent")
        .test("never", "REQUIRES: absent\nUNSUPPORTED: asserts\nRUN: %absent")
        .test("broken", "REQUIRES: (\nRUN: %found");
    let run = project.run("doctor s");
    insta::with_settings!({filters => [(r"asserts found host=[^:]*\n  Missing", "asserts found ...\n  Missing")]}, {
        insta::assert_snapshot!(run.exits(0).stdout);
    });
    assert!(!project.path("s/ran").exists());
}

#[test]
fn it_reads_python_suites_and_takes_a_runs_flags() {
    let project = Project::python("config.available_features.update(lit_config.params)")
        .test("a", "REQUIRES: zlib\nRUN: echo");
    project
        .run("doctor s")
        .says("0 of 1 test ready")
        .says("zlib\n      would unlock 1 test: a.test");
    project.run("doctor -Dzlib s").says("1 of 1 test ready").does_not_say("Missing");
    project.run("doctor nowhere").exits(2).says("did not discover any tests");
}

#[test]
fn a_test_is_ready_only_if_a_run_would_find_its_programs() {
    let project = Project::native("environment: {PATH: nowhere}")
        .test("check", "RUN: echo | count 1")
        .test("bash", "RUN: source script");
    project.run("doctor s").says("1 of 2 tests ready").says("source");
    project.run("s").says("PASS: s :: check.test").says("FAIL: s :: bash.test");
    project.run("doctor --external-tools s").says("0 of 2 tests ready").says("count");
    project.run("--external-tools s").says("FAIL: s :: check.test");
}
