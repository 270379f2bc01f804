//! compute-sanitizer as a checker, against a script that writes logs in its format.

use crate::support::{Project, Run};

/// Notes its arguments, runs the program, and logs the file `canned`. A program that prints no
/// "CUDA" has never started CUDA, and gets the exit code that the real one has for that.
const SANITIZER: &str = r#"#!/bin/sh
kit=$(dirname "$0")
echo "$@" > "$kit/arguments"
while [ "$1" != --log-file ]; do shift; done
log=$(echo "$2" | sed "s/%p/$$/")
shift 2
printed=$("$@"); status=$?
echo "$printed"
case "$printed" in
*CUDA*) sed 's/^/=========/' "$kit/canned" > "$log"; exit $status ;;
*) echo "========= Error: Target application terminated before first instrumented API call" > "$log"; exit 255 ;;
esac
"#;
const NO_LEAKS: &str = " LEAK SUMMARY: 0 bytes leaked in 0 allocations\n";
const LEAK: &str = " Leaked 8 bytes at 0x1\n     Host Frame: main in /src/a.cu:7 [0x89bb] in a\n \
    LEAK SUMMARY: 8 bytes leaked in 1 allocations\n ERROR SUMMARY: 1 error\n";

fn with_sanitizer(project: Project, log: &str) -> Project {
    project
        .with_devices()
        .file("kit/bin/canned", format!(" COMPUTE-SANITIZER\n{log}"))
        .file("kit/include/cuda.h", "#define CUDA_VERSION 13000\n")
        .script("kit/bin/compute-sanitizer", SANITIZER)
        .script("cuda", "#!/bin/sh\necho CUDA\nexit $1")
}

fn run(project: &Project, args: &str) -> Run {
    project.finish(project.on("90", args).env("CUDA_HOME", "kit"))
}

fn check(log: &str, args: &str) -> Run {
    run(&with_sanitizer(Project::empty(), log), &format!("gpu run {args} -- ./cuda"))
}

#[test]
fn its_reports_become_findings() {
    let log = r#" Program hit cudaErrorInvalidValue (error 1) due to "invalid argument" on CUDA API call to cudaFree.
     Saved host backtrace up to driver entry point at error
         Host Frame: main in twice.cu:9 [0x8a94] in twice
 Leaked 4,096 bytes at 0x7b95b4000000
         Host Frame: cudaMallocManaged [0x527bb] in twice
         Host Frame: main in twice.cu:7 [0x89bb] in twice
 LEAK SUMMARY: 4096 bytes leaked in 1 allocations
 ERROR SUMMARY: 2 errors
"#;
    insta::assert_snapshot!(check(log, "--checker compute-sanitizer").exits(1).stderr);
    check(log, "--checker memcheck --expect leak=4096B,invalid-free").exits(0);
}

#[test]
fn only_both_summaries_with_no_errors_are_clean() {
    let project = with_sanitizer(Project::empty(), "");
    let check = |log: &str, program| {
        project.write("kit/bin/canned", log);
        run(&project, &format!("gpu run --checker memcheck -- {program}"))
    };
    let (clean, one) = (
        format!("{NO_LEAKS} ERROR SUMMARY: 0 errors\n"),
        format!("{NO_LEAKS} ERROR SUMMARY: 1 error\n"),
    );
    check(&clean, "./cuda").exits(0).says("verdict: clean");
    check(&clean, "./cuda 7").exits(7);
    check(&clean, "true").exits(126);
    check(NO_LEAKS, "./cuda").exits(126).says("no ERROR SUMMARY");
    check(" ERROR SUMMARY: 0 errors\n", "./cuda").exits(126).says("no LEAK SUMMARY");
    check(&format!(" Error: process didn't terminate successfully\n{clean}"), "./cuda").exits(126);
    check(&format!(" Something new\n{one}"), "./cuda").exits(1).says("device-error");
    check(&format!("{clean} Something new\n{one}"), "./cuda").exits(1).says("device-error");
    let hit = |status, function| {
        let log = format!(
            " Program hit E (error {status}) due to \"x\" on CUDA API call to {function}.\n{one}"
        );
        check(&log, "./cuda")
    };
    hit(100, "cudaMalloc").exits(126).says("reached no device");
    hit(209, "cudaLaunchKernel").exits(1).says("refused-call");
    hit(1, "cuMemcpyHtoD_v2").exits(1).says("refused-call: cuMemcpyHtoD,");
    hit(713, "cudaHostUnregister").exits(1).says("invalid-free");
    hit(1, "cuPointerGetAttribute").exits(0).says("note: api-error");
}

#[test]
fn each_tool_has_its_own_kind_of_finding() {
    let place = "k(int *)+0x70 in /src/a.cu:3";
    for (checker, kind, log) in [
        (
            "memcheck",
            "device-error",
            format!(
                " Invalid __global__ write of size 4 bytes\n     at {place}\n Leaked 8 bytes at 0x1\n{NO_LEAKS} ERROR SUMMARY: 2 errors\n"
            ),
        ),
        (
            "racecheck",
            "race",
            format!(
                " Error: Race reported between Write access at {place}\n     and Read access at {place} [8 hazards]\n RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)\n"
            ),
        ),
        (
            "initcheck",
            "uninitialized-read",
            format!(
                " Uninitialized __global__ memory read of size 4 bytes\n     at {place}\n ERROR SUMMARY: 1 error\n"
            ),
        ),
        (
            "synccheck",
            "barrier-error",
            format!(
                " Barrier error detected. Invalid arguments\n     at {place}\n ERROR SUMMARY: 1 error\n"
            ),
        ),
    ] {
        check(&log, &format!("--checker {checker} --expect {kind}=1"))
            .exits(0)
            .says("at k(int *) (a.cu:3)");
    }
    check("", "--checker racecheck").exits(126).says("no RACECHECK SUMMARY");
}

#[test]
fn a_users_flag_takes_the_place_of_the_default() {
    let project = with_sanitizer(Project::empty(), LEAK);
    run(&project, "gpu run --checker memcheck --sanitizer-arg=--print-limit=9 -- ./cuda").exits(1);
    let given = project.read("kit/bin/arguments");
    assert!(given.contains("--report-api-errors explicit --print-limit=9 "), "{given}");
    assert_eq!(given.matches("--print-limit").count(), 1);
    run(&project, "gpu run --sanitizer-arg=-x -- ./cuda")
        .exits(126)
        .says("the tracer takes no flags");
}

#[test]
fn a_checked_suites_commands_end_as_they_would_without_it() {
    for config in ["", "shell: external"] {
        let project = with_sanitizer(Project::native(config), LEAK)
            .test("leaks", "RUN: %S/../cuda")
            .test(
                "passes",
                "RUN: true\nRUN: not sh -c 'exit 3'\nRUN: not --crash sh -c 'kill -ABRT $$'",
            )
            .test("fails", "RUN: not true");
        let checked = run(&project, "-v --gpu-check=memcheck --gpu-sanitizer-arg=--padding=8 s");
        checked
            .has_verdicts("fails=FAIL leaks=FAIL passes=PASS")
            .says("/src/a.cu:7:1: error: leak: 8 bytes");
        checked.says("GPU check: 1 of 3 tests checked");
        assert!(project.read("kit/bin/arguments").contains("--padding=8"));
    }
}

#[test]
fn a_tests_own_check_counts_only_for_a_run_with_the_same_checker() {
    let project = with_sanitizer(Project::native("cuda: {}"), LEAK)
        .test("a", "RUN: %gpu_sanitize --expect leak=1 -- %S/../cuda");
    run(&project, "--gpu-check=memcheck s").exits(0).says("GPU check: 1 of 1 test checked");
    run(&project, "--gpu-check=racecheck s")
        .exits(2)
        .says("GPU check: 0 of 1 test checked\n  Used another checker: 1");
}

#[test]
fn a_sanitizer_that_runs_nothing_satisfies_no_test() {
    let project = with_sanitizer(Project::native(""), "")
        .script("kit/bin/compute-sanitizer", "#!/bin/sh\nexit 1")
        .test("a", "RUN: not false");
    run(&project, "--gpu-check=initcheck s").exits(2).has_verdicts("a=UNRESOLVED");
}
