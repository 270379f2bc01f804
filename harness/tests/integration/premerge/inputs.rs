//! What is read from each kind of file, and that nothing incomplete is green.

#[cfg(feature = "history")]
mod old_failures;

use std::process::Stdio;

use super::fixtures::{passed, results};
use crate::support::{FAILS, Project, Run};

fn comment(contents: impl AsRef<[u8]>) -> Run {
    Project::empty().file("r", contents).run("premerge comment --platform P r")
}

#[track_caller]
fn assert_incomplete(run: &Run, why: &str) {
    run.exits(1).says("**Incomplete:**").says(why).does_not_say("white_check_mark");
}

fn mixed() -> Project {
    let project = Project::native("")
        .test("a", "RUN: echo")
        .test("d/b", format!("RUN: {FAILS}"))
        .test("c", "REQUIRES: nothing\nRUN: echo");
    project.run("s --results r.jsonl -o r.json --xunit-xml-output r.xml").exits(1);
    project
}

#[test]
fn three_formats_of_one_run_say_the_same() {
    let project = mixed();
    for file in
        ["r.jsonl", "r.json", "r.xml", "r.jsonl r.json", "r.xml r.json", "r.xml r.json r.jsonl"]
    {
        let run = project.run(&format!("premerge comment {file}"));
        run.exits(1)
            .says("* 1 test passed\n* 1 test skipped\n* 1 test failed\n")
            .says("### s\n")
            .says("s.d/b.test")
            .says("no-such-file")
            .does_not_say("Incomplete");
    }
}

#[test]
fn the_results_file_gives_its_steps_without_parsing_their_text() {
    let report: results::formats::Report =
        results::formats::read(mixed().read("r.jsonl").as_bytes());
    let steps = report.tests.iter().find_map(|test| test.result.output.transcript()).unwrap();
    assert!(!steps.was_parsed);
    assert_eq!(steps.failing_step().unwrap().commands[0].status, 1);
}

#[test]
fn a_killed_run_reports_what_had_ended() {
    let project = Project::native("")
        .test("a", format!("RUN: {FAILS}"))
        .test("b", crate::support::waits_to_be_killed());
    let mut rlit =
        project.command("s -j1 --order lexical --results r").stdout(Stdio::null()).spawn().unwrap();
    crate::support::wait_until(|| {
        project.path("r").exists() && project.read("r").contains("a.test")
    });
    rlit.kill().unwrap();
    rlit.wait().unwrap();
    assert_incomplete(
        project.run("premerge comment r").says("* 1 test failed"),
        "truncated after 1 result of 2",
    );
}

#[test]
fn a_run_that_stops_early_or_runs_nothing_is_not_green() {
    let project = mixed();
    let after = |args: &str| {
        project.run(&format!("--results r.jsonl {args}"));
        project.run("premerge comment r.jsonl")
    };
    assert_incomplete(
        &after("s/d/b.test s/a.test --filter nothing --allow-empty-runs"),
        "No tests ran.",
    );
    assert_incomplete(&after("s/c.test"), "No tests ran: 1 test skipped.");
    project.write("s/e.test", "RUN: echo");
    assert_incomplete(
        &after("s -j1 --order lexical --max-failures 1"),
        "1 test of 4 did not finish",
    );
    assert_incomplete(&after("s --no-execute"), "--no-execute");
    after("s/a.test").exits(0);
    assert_incomplete(
        &project.run("premerge comment r.jsonl --exit-code 3"),
        "another part of the build",
    );
    assert_incomplete(&project.run("premerge comment r.jsonl missing.xml"), "missing.xml: ");
    project
        .run("premerge comment r.jsonl --expect GPU --combined")
        .exits(1)
        .says("No results arrived");
    project.write("s/rlit.yaml", "nonsense");
    assert_incomplete(&after("s"), "the run ended before its first test");
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    let good = results("P", 2, &[passed("a"), passed("b")]);
    assert_incomplete(
        &comment(good.replacen("\"code\"", "\"cod\"", 1)),
        "r: line 3: missing field",
    );
    Project::empty()
        .file("r", good)
        .run("premerge comment --platform Q r")
        .exits(2)
        .says("the results of \"P\", not of \"Q\"");
}

#[test]
fn googletest_pytest_and_nextest_are_understood() {
    let googletest = r#"<testsuites tests="4" failures="1" name="AllTests"><testsuite name="Math">
        <testcase name="Adds" status="run" result="completed" classname="Math"/>
        <testcase name="DISABLED_Old" status="notrun" result="suppressed" classname="Math"/>
        <testcase name="Later" status="run" result="skipped" classname="Math"><skipped message="x"/></testcase>
        <testcase name="Divides" file="m.cc" line="9" classname="Math"><failure message="m.cc:10&#x0A;Expected: 1"><![CDATA[m.cc:10
Expected: 1]]></failure></testcase></testsuite></testsuites>"#;
    comment(googletest)
        .exits(1)
        .says("* 1 test passed\n* 2 tests skipped\n* 1 test failed")
        .says("```\nm.cc:10\nExpected: 1\n```")
        .does_not_say("To reproduce");
    let pytest = r#"<testsuites><testsuite name="pytest" errors="1"><testcase classname="tests.test_a.TestB" name="test_c[1]">
        <error message="failed on setup">assert 1 &lt; 0
tests/test_a.py:9: AssertionError</error></testcase></testsuite></testsuites>"#;
    comment(pytest)
        .exits(1)
        .says("failed on setup\nassert 1 < 0")
        .says("pytest 'tests/test_a.py::TestB::test_c[1]'");
    let nextest = r#"<testsuites name="nextest-run"><testsuite name="app"><testcase name="m::a" classname="app"><flakyFailure>x</flakyFailure></testcase>
        <testcase name="m::b" classname="app"><failure type="test failure"/><system-err>panicked</system-err></testcase></testsuite></testsuites>"#;
    comment(nextest)
        .exits(1)
        .says("1 test passed only on a retry")
        .says("panicked")
        .says("cargo nextest run -E 'binary_id(=app) & test(=m::b)'");
}

#[test]
fn ninja_logs_give_build_errors_but_not_the_tests_own_failure() {
    let nested = "[1/9] A\nFAILED: a.o\ncc a.c\na.c:1: error: no\nninja: build stopped: subcommand failed.\nFAILED: runtimes\ncmake --build .\n";
    assert_incomplete(
        comment(nested).says("* 1 build step failed").says("ninja a.o"),
        "The build failed before running any tests.",
    );
    let project = mixed().file(
        "log",
        "[9/9] Testing\nFAILED: test/check-s\ncd build && python3 ./bin/llvm-lit -sv s\n",
    );
    project.run("premerge comment r.xml log").does_not_say("Build Errors");
    project.run("s/a.test --xunit-xml-output r.xml");
    project.run("premerge comment r.xml log").exits(1).says("Build Errors");
}

#[test]
fn a_platform_labels_the_files_after_it() {
    let run = mixed()
        .file("ok.xml", "<testsuite><testcase classname='s.d' name='b.test'/></testsuite>")
        .run("premerge comment --combined --platform A r.xml --platform B ok.xml");
    run.exits(1).says("| s.d/b.test | **failed** | passed | A only |");
}

#[test]
fn a_file_before_any_platform_is_not_labelled() {
    let project = mixed().file("ok", results("B", 2, &[passed("a")]));
    for expect in ["", "--expect B"] {
        let run = project.run(&format!("premerge comment {expect} r.xml --platform B ok"));
        let mut comments = run.exits(1).stdout.split("<!--PREMERGE ADVISOR COMMENT: ");
        assert!(comments.find(|it| it.starts_with("B-->")).unwrap().contains("all tests passed"));
    }
    let run = project.run("premerge comment r.xml --platform B");
    run.exits(1).says("no file comes after --platform B").says("No results arrived");
}

#[test]
fn a_log_goes_with_the_results_in_its_folder() {
    let project = Project::empty()
        .file("out/1/r", results("A", 2, &[passed("a")]))
        .file("out/2/r", results("B", 2, &[passed("a")]))
        .file("out/2/log", "[1/1] Docs\nFAILED: docs\n./docs\nbroken link\n");
    project.run("premerge comment --combined out").exits(1).says("| docs | not run | **failed** |");
}

#[test]
fn a_page_in_a_folder_is_passed_over() {
    let project = Project::empty().file("out/r", results("P", 2, &[passed("a")]));
    project.run("report out -o out/page.html").exits(0);
    project.run("premerge comment out").exits(0);
    assert_incomplete(&project.run("premerge comment out out/page.html"), "page.html: ");
}

#[test]
fn a_folder_that_is_too_deep_is_not_passed_over() {
    let project = Project::empty().file("out/r", results("P", 2, &[passed("a")]));
    project.write("out/1/2/3/4/5/6/7/r", results("P", 2, &[passed("b")]));
    project.run("premerge comment out").exits(0).says("* 2 tests passed");
    project.write("out/1/2/3/4/5/6/7/8/r", "");
    assert_incomplete(&project.run("premerge comment out"), "8: ");
}

#[cfg(unix)]
#[test]
fn links_in_an_artifact_are_not_followed() {
    let project = mixed().file("artifact/r", results("P", 2, &[passed("a")]));
    std::os::unix::fs::symlink(project.path("r.xml"), project.path("artifact/link")).unwrap();
    project.run("premerge comment artifact").exits(0).does_not_say("no-such-file");
}
