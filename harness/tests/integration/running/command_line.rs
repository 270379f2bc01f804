//! Choosing tests, what the terminal shows, and exit codes.

use crate::support::{FAILS, Project};

fn mixed() -> Project {
    Project::native("")
        .test("arm/bad", format!("RUN: {FAILS}"))
        .test("arm/known", format!("XFAIL: *\nRUN: {FAILS}"))
        .test("arm/off", "UNSUPPORTED: true\nRUN: :")
        .test("x86/good", "RUN: :")
}

#[test]
fn output_flags_override_each_other_from_the_left() {
    let project = mixed();
    let shown = |flags: &str| {
        let run = project.run(&format!("-j1 --order=lexical --skip-test-time-recording {flags} s"));
        format!("$ rlit {flags}\n{}\n", run.exits(1).stdout)
    };
    insta::assert_snapshot!(
        [
            "",
            "-v -q",
            "-q -vv",
            "-a --filter good|bad",
            "--show-xfail --show-unsup --print-result-after=off"
        ]
        .map(shown)
        .concat()
    );
    project.run("-s s").has_verdicts("arm/bad=FAIL").says("Testing: ");
}

#[test]
fn filters_and_overrides() {
    let project = mixed();
    project
        .run("s --filter ARM/ --filter-out known")
        .has_verdicts("arm/bad=FAIL arm/off=UNSUPPORTED");
    project
        .run("s/arm --xfail 'arm/bad.test' --xfail-not 's :: arm/known.test' --unsupported-not arm/off.test")
        .has_verdicts("arm/bad=XFAIL arm/known=FAIL arm/off=PASS");
    project.run("s --exclude-xfail --unsupported 'arm/bad.test;x86/good.test'").has_verdicts(
        "arm/bad=UNSUPPORTED arm/known=EXCLUDED arm/off=UNSUPPORTED x86/good=UNSUPPORTED",
    );
    project
        .finish(project.command("s --filter bad").env("LIT_OPTS", "--filter 'good'"))
        .has_verdicts("x86/good=PASS");
    project
        .finish(project.command("s").env("LIT_FILTER", "bad").env("LIT_XFAIL", "arm/bad.test"))
        .has_verdicts("arm/bad=XFAIL");
    project.write("args", "--filter\r\ngood\r\ns\r\n");
    project.run("@args").has_verdicts("x86/good=PASS");
    project.run("s --no-execute --filter bad").has_verdicts("arm/bad=PASS");
}

#[test]
fn shards_cover_each_test_once() {
    let project =
        (1..=5).fold(Project::native(""), |project, n| project.test(&n.to_string(), "RUN: :"));
    let shard = |n| project.run(&format!("s --order=lexical --num-shards 2 --run-shard {n}"));
    shard(1).has_verdicts("1=PASS 3=PASS 5=PASS");
    shard(2)
        .has_verdicts("2=PASS 4=PASS")
        .says("Selecting shard 2/2 = size 2/5 = tests #(2*k)+2 = [2, 4]");
    shard(3).exits(2);
}

#[test]
fn failed_then_slow_tests_start_first() {
    let project = ["fast", "failed", "slow", "new"]
        .iter()
        .fold(Project::native(""), |project, name| project.test(name, "RUN: :"));
    let times = b"1e-3 fast.test\n-1e-6 failed.test\n9.0e+00 slow.test\nnan new.test\n\xff\0";
    project.write("s/.lit_test_times.txt", times);
    project.run("s -j1").says("failed.test (1 of").says("slow.test (2 of").says("fast.test (3 of");
    assert_eq!(project.read("s/.lit_test_times.txt").lines().count(), 4);
    project.write("s/.lit_test_times.txt", times);
    project.run("s --filter-failed").has_verdicts("failed=PASS");
}

#[test]
fn max_failures_skips_the_rest() {
    let run = mixed().run("s -j1 --order=lexical --max-failures 1");
    run.exits(1).has_verdicts("arm/bad=FAIL").says("Skipped: 3").says("reached maximum number");
}

#[test]
fn running_nothing_is_an_error_unless_allowed() {
    let project = mixed();
    project.run("s/absent.test").exits(2).says("did not discover any tests");
    project.run("s --filter nothing").exits(2);
    project.run("s --filter nothing --allow-empty-runs").exits(0);
    project.run("s --ignore-fail").exits(0);
    project.run("s --filter '('").exits(2).says("--filter: invalid regular expression");
    project.run("s --no-such-flag").exits(2).says("--no-such-flag");
    project.run("s -j0").exits(2);
}

#[test]
fn listings() {
    let project = mixed();
    assert_eq!(
        project.run("--show-tests s/x86").stdout,
        "-- Available Tests --\n  s :: x86/good.test\n"
    );
    assert_eq!(project.run("--show-used-features s").stdout, "true\n");
    project.run("--show-suites s").says("  s - 4 tests\n    Source Root: $ROOT");
    project.run("--time-tests=2 s").says("Slowest Tests (2 of 4):").says("Test Times (4):");
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let project = Project::native("").test("sub/a", "RUN: :").file("elsewhere/b.test", "RUN: :");
    for (target, link) in [
        (".", "s/sub/self"),
        ("..", "s/sub/up"),
        ("../elsewhere", "s/linked"),
        ("../s", "elsewhere/back"),
    ] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.run("s").has_verdicts("linked/b=PASS sub/a=PASS");
}
