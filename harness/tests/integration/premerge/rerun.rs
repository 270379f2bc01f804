//! Real runs: their reruns, and their uncommitted edits.

use super::fixtures::git;
use crate::support::{FAILS, Project};

fn repository() -> Project {
    let project = Project::native("")
        .test("fine", "RUN: echo\n")
        .test("broken", format!("RUN: {FAILS}\n"))
        .test("sub/once more", "RUN: cat '%S/seen' || not echo > '%S/seen'\n")
        .file("notes", "one")
        .file("out/.keep", "");
    for args in ["init -q", "add s notes", "commit -q -m one"] {
        git(project.root(), args);
    }
    std::fs::remove_file(project.path("out/.keep")).unwrap();
    project
}

#[test]
fn reruns_tell_a_flake_from_a_breakage() {
    let project = repository();
    let test = |times| {
        _ = std::fs::remove_file(project.path("s/sub/seen"));
        project.run("s --platform P --ignore-fail --results out/r.jsonl").exits(0);
        let mut rerun = project.command(&format!("premerge rerun ../out/r.jsonl --times {times}"));
        rerun.current_dir(project.path("s")).env("LIT_OPTS", "--filter=fine");
        project.finish(&mut rerun).exits(0).says("rerun 1: 1 of 2 tests failed again");
    };
    test(3);
    project.run("premerge record --history h.db out").exits(0).says("1 passed, 2 failed");
    project.run("premerge health --history h.db").says("1 broken, 1 flaky");
    git(project.root(), "commit -q --allow-empty -m two");
    test(1);
    assert_eq!(project.path("out").read_dir().unwrap().count(), 2);
    let check = "premerge comment --history h.db --strict --fail-on new";
    project
        .run(&format!("{check} out"))
        .exits(0)
        .says("* 2 tests failed")
        .says("1 already failing, 1 flaky");
    project.run(&format!("{check} out/r.jsonl")).exits(1).says("not run again");
}

#[cfg(unix)]
#[test]
fn a_googletest_case_is_run_again_under_its_name() {
    let program = r#"#!/bin/sh
[ "$1" = --gtest_list_tests ] && printf 'Int.\n  Divides\n' && exit
case $0 in *MathTests) failures=', "failures": [{"failure": "no"}]' ;; esac
echo '{"testsuites": [{"name": "Int", "testsuite": [{"name": "Divides", "result": "COMPLETED",
  "time": "0s"'"$failures"'}]}]}' >"${GTEST_OUTPUT#json:}"
[ -z "$failures" ]
"#;
    let project = Project::python("config.test_format = lit.formats.GoogleTest('.', 'Tests')")
        .script("s/sub/MathTests", program)
        .script("s/sub/OtherTests", program);
    for given in ["s", "s/sub/MathTests", "s --no-gtest-sharding"] {
        project.run(&format!("{given} --results r.jsonl")).exits(1);
        project.run("premerge rerun r.jsonl --times 1").exits(0).says("1 of 1 test failed again");
        project.run("premerge comment r.rerun-1.jsonl").does_not_say("passed");
        project.run("premerge comment r.jsonl r.rerun-1.jsonl").says("* 1 test failed");
    }
}

#[test]
fn a_rerun_leaves_other_files_alone() {
    let project = repository().file("out/r.rerun-1.jsonl", "somebody's notes");
    project.run("s --results out/r.jsonl").exits(1);
    project.run("premerge rerun out/r.jsonl").exits(2).says("did not write it");
    assert_eq!(project.read("out/r.rerun-1.jsonl"), "somebody's notes");
}

#[test]
fn a_run_with_uncommitted_edits_is_not_mains_even_after_they_are_gone() {
    let project = repository();
    project.write("notes", "two");
    project.run("s --results out/r.jsonl --xunit-xml-output r.xml").exits(1);
    project.run("premerge record --history h.db r.xml").exits(2).says("such as to notes");
    git(project.root(), "checkout -q notes");
    project.run("s --platform Clean --results clean.jsonl").exits(1);
    let both = project.run("premerge record --history h.db out clean.jsonl");
    both.exits(2).says("such as to notes").says("Clean: recorded");
    project.run("premerge comment out").says("with uncommitted edits");
    project.run("premerge record --history h.db out --allow-edits").exits(0);
}
