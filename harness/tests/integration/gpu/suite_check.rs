//! `--gpus` and `--gpu-check`, on suites that know nothing of them.

use crate::support::Project;

/// `../app MODE` passes its own checks, however it treats memory.
fn with_app(project: Project) -> Project {
    project.with_cuda().cuda_program(
        "app",
        "void cache(void) { cudaMalloc(&p, 32); }\nvoid leak(void) { cudaMalloc(&p, 32); }",
        "char mode = argc > 1 ? *argv[1] : 0;
         if (mode == 'c') cache(); else leak();
         if (mode == 'a') abort();
         if (mode == 'r') cudaDeviceReset();
         if (!mode) cudaFree(p);",
    )
}

const APP: &str = "%S/../app";

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_finding_fails_its_test_at_its_run_line_and_its_source_line() {
    let project = with_app(Project::python(""))
        .test("a", format!("RUN: {APP}\nRUN: sh -c '{APP} leak; true'\nRUN: true"));
    let run = project.run_on("90", "-v --gpu-check --results r.jsonl s");
    insta::assert_snapshot!(run.exits(1).stdout);
    let finding = "app.c:10:1: error: leak: cudaMalloc, 32 bytes";
    let mut comment = project.command("premerge comment r.jsonl");
    project
        .finish(comment.env("GITHUB_ACTIONS", "true"))
        .exits(1)
        .says(finding)
        .says("app.c,line=10");
    project.run("report r.jsonl -o page.html").exits(0);
    assert!(project.read("page.html").contains(finding));
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn every_process_is_checked_and_nothing_accepts_one_that_is_not() {
    for config in ["", "shell: external"] {
        let project = with_app(Project::native(config))
            .test("clean", format!("RUN: {APP}"))
            .test("host", "RUN: true")
            .test("leak", format!("RUN: {APP} leak | true"))
            .test("reset", format!("RUN: {APP} reset"))
            .test("xfail-leak", format!("XFAIL: *\nRUN: {APP} leak"))
            .test("xfail-later", format!("XFAIL: *\nRUN: {APP} leak\nRUN: false"))
            .test("abort", format!("RUN: not --crash {APP} abort"))
            .test("crash", format!("RUN: {APP} abort"))
            .test("hidden", format!("RUN: env CUDA_VISIBLE_DEVICES= {APP}"))
            .test("xfail-abort", format!("XFAIL: *\nRUN: {APP} abort"));
        let run = project.run_on("90", "--gpu-check s");
        run.has_verdicts(
            "abort=UNRESOLVED clean=PASS crash=FAIL hidden=UNRESOLVED host=PASS leak=FAIL reset=PASS \
             xfail-abort=UNRESOLVED xfail-later=XFAIL xfail-leak=XPASS",
        );
        run.says(
            "GPU check: 5 of 10 tests checked\n  With findings: 3\n  Never used a device: 1\n  Could not be checked: 4\n",
        );
        project.run_on("90", "--gpu-check --gpu-strict s/reset.test").has_verdicts("reset=FAIL");
    }
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_program_is_checked_even_after_env_has_emptied_its_environment() {
    let project = with_app(Project::native(""))
        .test("a", format!("RUN: env -i LD_LIBRARY_PATH=%S/.. {APP} leak"));
    project.run_on("90", "--gpu-check s").has_verdicts("a=FAIL");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn suppressions_excuse_only_what_they_name() {
    let known = "version: 1
suppress:
  - {kind: leak, api: cudaMalloc, stack: ['cache (app.c)', main*]}
  - {kind: leak, stack: [..., gone*], reason: an old cache}
unchecked:
  - test: 's :: abort*'
  - test: 's :: cache.test'
";
    let project = with_app(Project::native(""))
        .file("known.yaml", known)
        .test("cache", format!("RUN: {APP} cache"))
        .test("both", format!("RUN: {APP} cache\nRUN: {APP} leak"))
        .test("abort", format!("RUN: not --crash {APP} abort"))
        .test("abort-and-leak", format!("RUN: not --crash {APP} abort\nRUN: {APP} leak"));
    project
        .run_on("90", "--gpu-check --gpu-suppressions known.yaml s")
        .has_verdicts("abort=PASS abort-and-leak=FAIL both=FAIL cache=PASS")
        .says("Listed as unchecked: 1")
        .says("known.yaml: entry 2 of `suppress` matched nothing: leak, gone*, an old cache")
        .says("entry 2 of `unchecked` matched nothing: s :: cache.test")
        .does_not_say("entry 1");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_rerun_of_tests_that_use_no_device_is_no_error() {
    let project =
        with_app(Project::native("")).test("a", format!("RUN: {APP}")).test("b", "RUN: false");
    project.run_on("90", "--gpu-check --results r.jsonl s").exits(1);
    project.run_on("90", "premerge rerun r.jsonl --times 1").exits(0).says("1 of 1 test failed");
    project.run("premerge comment r.jsonl r.rerun-1.jsonl").does_not_say("Incomplete");
}

#[test]
fn a_run_in_which_no_test_was_checked_fails() {
    let project = Project::native("").with_devices().file("libcupti.so", "").test("a", "RUN: true");
    let run = project.run_on("90", "--gpu-check --ignore-fail --results r.jsonl s");
    run.exits(2)
        .has_verdicts("a=PASS")
        .says("saw no test use a device")
        .says("0 of 1 test checked");
    project.run("premerge comment r.jsonl").exits(1);
    project.run_on("", "--gpu-check s").exits(2).has_verdicts("");
    std::fs::remove_file(project.path("libcupti.so")).unwrap();
    project.run_on("90", "--gpu-check s").exits(2).says("--gpu-check: RLIT_CUPTI names");
}

/// A GoogleTest program with a case that passes and one that fails. It runs `../../work`.
const GOOGLETEST: &str = r#"#!/bin/sh
case "$1" in --gtest_list_tests*) printf 'G.\n  good\n  bad\n'; exit ;; esac
"$(dirname "$0")/../../work" || exit
good='{"name": "good", "result": "COMPLETED", "time": "0s"}'
bad='{"name": "bad", "result": "COMPLETED", "time": "0s", "failures": [{"failure": "no"}]}'
echo "{\"testsuites\": [{\"name\": \"G\", \"testsuite\": [$good, $bad]}]}" > "${GTEST_OUTPUT#json:}"
exit 1
"#;
const PYTHON_FORMAT: &str = "
import os, subprocess, lit.Test
class Own(lit.formats.FileBasedTest):
    def execute(self, test, lit_config):
        work = os.path.join(test.suite.source_root, '../work')
        failed = subprocess.call([work], env=test.config.environment)
        return lit.Test.FAIL if failed else lit.Test.PASS, ''
config.test_format = Own()
";

/// A suite in each format whose commands rlit does not see. Each test runs `work`.
fn other_formats(work: &str) -> [Project; 2] {
    let googletest =
        Project::python("config.test_format = lit.formats.GoogleTest('unit', 'Tests')")
            .script("s/unit/ATests", GOOGLETEST);
    [googletest, Project::python(PYTHON_FORMAT).test("a", "")].map(|project| {
        project.script("work", &format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{work}"))
    })
}

#[test]
#[ignore = "needs the lit package"]
fn googletest_and_python_formats_get_a_device() {
    for project in other_formats("printenv CUDA_VISIBLE_DEVICES > used") {
        let project = project.with_devices();
        let mut run = project.on("90,90", "--gpus --no-gtest-sharding s");
        project.finish(run.env("CUDA_VISIBLE_DEVICES", "1")).says("Passed: 1");
        assert_eq!(project.read("used"), "1\n");
    }
}

#[test]
#[ignore = "needs the lit package, and a CUDA toolkit in CUDA_HOME"]
fn googletest_and_python_formats_are_checked() {
    for (project, failures) in
        other_formats("./app leak").into_iter().zip(["2 tests failed", "1 test failed"])
    {
        let project = with_app(project);
        project
            .run_on("90", "-v --gpu-check --no-gtest-sharding --results r.jsonl s")
            .exits(1)
            .says("error: leak");
        project.run("premerge comment r.jsonl").says(failures).says("error: leak");
    }
}
