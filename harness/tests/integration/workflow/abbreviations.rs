use crate::support::Project;

#[test]
fn a_prefix_that_only_one_of_lits_flags_has_means_that_flag() {
    let project =
        Project::native("").test("a", "RUN: :").test("b", "XFAIL: *\nRUN: cat no-such-file");
    project.run("s --w 1").exits(0).says("1 workers");
    project.run("s --w=1").exits(0).says("1 workers");
    project.run("s --ex").exits(0).has_verdicts("a=PASS b=EXCLUDED");
    project.run("s --rep --res out.json").exits(0);
    assert!(!project.read("out.json").contains("a.test"));
    project.run("s --co other").exits(2).says("unable to find test suite");
    project.run("s --print off").exits(0).has_verdicts("");
    project.run("s --ver").exits(2);
    project.run("--h").exits(0).says("Usage:");
}

#[test]
fn rlits_own_flags_can_be_shortened_too() {
    let project = Project::native("").test("a", "RUN: :");
    project.run("s --print-s").exits(0).says("#!/usr/bin/env bash");
    project.run("s --repe 2").exits(0).says("(2 of 2)");
}

#[test]
fn a_path_after_the_flags_is_left_alone() {
    let project =
        Project::empty().file("--w/rlit.yaml", "suffixes: [.test]").file("--w/a.test", "RUN: :");
    project.run("-- --w").has_verdicts("a=PASS");
}
