//! A failure that main has too excuses itself, and nothing else.

use crate::premerge::fixtures::commit;
use crate::support::{FAILS, Project, Run};

const STOP: &str = "ninja: build stopped: subcommand failed.\n";
const CHECK: &str = "FAILED: [code=1] check\ncd /b && bin/llvm-lit s\n";

/// Records `files` as main's, and then judges the same files as a change's.
fn judge_as_on_main(project: &Project, files: &str, flags: &str) -> Run {
    _ = std::fs::remove_file(project.path("h.db"));
    let base = commit(1);
    project.run(&format!("premerge record --history h.db --commit {base} {files}")).exits(0);
    project.run(&format!(
        "premerge comment --history h.db --base {base} --fail-on new {files} {flags}"
    ))
}

/// With the results in `r` and `r.xml`, and what the run printed.
fn run_broken_suite(flags: &str) -> (Project, String) {
    let project = Project::native("").test("a", format!("RUN: {FAILS}")).test("b", "RUN: echo");
    let run = project.run(&format!("s -v --results r --xunit-xml-output r.xml {flags}"));
    (project, run.stdout + &run.stderr)
}

#[test]
fn an_exit_code_is_excused_only_if_failed_tests_give_it() {
    let (project, _) = run_broken_suite("");
    for files in ["r", "r.xml"] {
        judge_as_on_main(&project, files, "--exit-code 1").exits(0);
        for code in [2, 124, 137, -9] {
            judge_as_on_main(&project, files, &format!("--exit-code {code}"))
                .exits(1)
                .says(&format!("exit code {code}, which the failures here do not explain"));
        }
    }
    project.write("log", "[7/40] Building\n");
    judge_as_on_main(&project, "r log", "--exit-code 1").exits(1).says("do not explain");

    let (project, _) = run_broken_suite("--ignore-fail");
    judge_as_on_main(&project, "r", "").exits(0).says("rlit -v s/a.test");
    judge_as_on_main(&project, "r r.xml", "--exit-code 1").exits(1).says("do not explain");

    let ctest =
        "<testsuite><testcase name='t' classname='t' status='fail'><failure message='Failed'/>";
    project.write("ctest", format!("{ctest}</testcase></testsuite>"));
    judge_as_on_main(&project, "ctest", "--exit-code 8").exits(0);
}

#[test]
fn old_failures_pass_under_ninja() {
    let (project, printed) = run_broken_suite("");
    project.write("log", format!("[1/2] Build\n[1/2] Check\n{printed}{CHECK}{STOP}"));
    for files in ["r log", "r.xml log"] {
        judge_as_on_main(&project, files, "--exit-code 1").exits(0).does_not_say("Build Errors");
    }
    let (project, printed) = run_broken_suite("--ignore-fail");
    project.write("log", format!("[0/1] Check\n{printed}"));
    judge_as_on_main(&project, "r log", "").exits(0);
    project.write(
        "log",
        format!("[0/2] Check\n{printed}[2/2] Docs\nFAILED: docs\n./docs\nbad link\n{STOP}"),
    );
    judge_as_on_main(&project, "r log", "--exit-code 1").exits(0).says("2 already failing");
}

#[test]
fn tests_that_never_ran_are_not_excused() {
    let (project, printed) = run_broken_suite("");
    let other = printed.replace("a.test", "other.test");
    for (log, why) in [
        (format!("[0/2] Check\n{printed}{CHECK}"), "1 step not run"),
        (
            format!("[0/2] One\n{printed}{CHECK}[1/2] Two\nlit: fatal: no config\n{CHECK}"),
            "do not explain",
        ),
        (format!("[0/2] One\n{printed}{CHECK}[1/2] Two\n{CHECK}"), "do not explain"),
        (format!("[0/2] One\n{printed}{CHECK}[1/2] Two\n{other}{CHECK}"), "no result file has"),
        ("[9/9] Link\nFAILED: Tests\nc++ t.o -o Tests\nundefined\n".to_owned(), "was not built"),
    ] {
        project.write("log", log + STOP);
        judge_as_on_main(&project, "r log", "--exit-code 1").exits(1).says("Incomplete").says(why);
    }
}

#[test]
fn a_run_that_ignores_its_failures_explains_no_failed_step() {
    let (project, _) = run_broken_suite("--ignore-fail");
    project.write("log", format!("[1/1] Check\n{CHECK}{STOP}"));
    judge_as_on_main(&project, "r log", "").exits(1).says("the failed tests do not explain that");
}

#[test]
fn a_failure_does_not_hide_behind_its_namesake() {
    let report = |suite: &str, second: &str| {
        let test = |suite, inside| {
            format!(
                "<testsuite name='{suite}'><testcase classname='test' name='t'>{inside}</testcase></testsuite>"
            )
        };
        format!(
            "<testsuites>{}{}</testsuites>",
            test("a", "<failure>no</failure>"),
            test(suite, second)
        )
    };
    for suite in ["a", "b"] {
        let project = Project::empty().file("r", report(suite, ""));
        judge_as_on_main(&project, "r", "").exits(0).says("* 1 test passed");
        project.write("r", report(suite, "<failure>no</failure>"));
        project
            .run(&format!("premerge comment --history h.db --base {} --fail-on new r", commit(1)))
            .exits(1)
            .says("**1 new**, 1 already failing");
    }
}
