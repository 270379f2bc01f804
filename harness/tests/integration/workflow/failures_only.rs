use crate::support::{FAILS, Project};

fn two_failures() -> Project {
    let failing = format!("RUN: {FAILS}");
    let project = Project::native("").test("a", &failing).test("b", &failing).test("c", "RUN: :");
    project.run("s").has_verdicts("a=FAIL b=FAIL c=PASS");
    project
}

#[test]
fn a_run_that_does_not_reach_a_failure_keeps_it_on_record() {
    let project = two_failures();
    for partial in [
        "s/c.test",
        "s --filter c.test",
        "s -j1 --max-failures 1",
        "s --no-execute",
        "s --print-script",
    ] {
        project.run(partial);
        project.run("s --filter-failed").has_verdicts("a=FAIL b=FAIL");
    }
}

#[test]
fn the_failures_run_out() {
    let project = two_failures().test("a", "RUN: :");
    project.run("s --filter-failed").has_verdicts("a=PASS b=FAIL");
    project.run("s --filter-failed --filter a.test").exits(2).says("the other filters leave none");
    project.write("s/b.test", "RUN: :");
    project.run("s --filter-failed").exits(0).has_verdicts("b=PASS");
    project.run("s --filter-failed").exits(2).says("none of these tests failed when it last ran");
    project.run("s --filter-failed --allow-empty-runs").exits(0);
}

#[test]
fn it_says_when_nothing_has_run_yet() {
    Project::native("")
        .test("a", "RUN: :")
        .run("s --filter-failed")
        .exits(2)
        .says("no run of these tests is on record");
}

#[test]
fn it_names_the_triple_that_failed() {
    let project = Project::native("")
        .test("a", format!("RUN: %if target={{{{.*windows.*}}}} %{{ {FAILS} %}}"));
    project.run("s --triple x86_64-pc-windows-msvc --triple aarch64-unknown-linux-gnu").exits(1);
    let run = project.run("s --filter-failed --triple aarch64-unknown-linux-gnu");
    run.exits(2).says("the last failures were with --triple x86_64-pc-windows-msvc");
}
