//! Timeouts, interrupts, parallelism groups, and processes that outstay their test.

use std::process::{Command, Stdio};

use crate::support::{Project, has_ended, wait_until};

/// Leaves an orphan that ignores SIGTERM, and then hangs.
const HANGS: &str = "RUN: sh -c '(trap \"\" TERM; sleep 300 >/dev/null 2>&1 & echo $! >pid.new; mv pid.new pid); sleep 300'";

#[test]
fn a_timeout_ends_the_whole_tree_and_cannot_be_negated() {
    let project = Project::native("timeout: 2")
        .test("stuck", HANGS)
        .test("xfail", "XFAIL: *\nRUN: ! sleep 300")
        .test("endless", "RUN: cat /dev/zero | count 0")
        .test("fifo", "RUN: mkfifo %t\nRUN: cat %t");
    let run = project.run("-v -j4 s");
    run.exits(1)
        .has_verdicts("endless=TIMEOUT fifo=TIMEOUT stuck=TIMEOUT xfail=TIMEOUT")
        .says("Reached timeout of 2 seconds");
    wait_until(|| has_ended(&project.read("s/pid")));
}

#[test]
fn an_interrupt_leaves_no_process_and_a_valid_report() {
    for (signal, exit) in [("INT", 130), ("TERM", 143)] {
        let project = Project::native("").test("a", "RUN: :").test("b", HANGS).test("c", "RUN: :");
        let mut command = project.command("-j1 --order=lexical -o report s");
        // SAFETY: `signal` is async-signal-safe. A background job inherits an ignored SIGINT.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL))
            })
        };
        let rlit = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(|| project.path("s/pid").exists());
        Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", rlit.id())).status().unwrap();
        project
            .collect(rlit.wait_with_output().unwrap())
            .exits(exit)
            .has_verdicts("a=PASS")
            .says("Skipped: 2");
        let report: serde_json::Value = serde_json::from_str(&project.read("report")).unwrap();
        assert_eq!(report["tests"].as_array().unwrap().len(), 1);
        wait_until(|| has_ended(&project.read("s/pid")));
    }
}

#[test]
fn a_child_that_holds_a_pipe_is_ended_and_named() {
    let project = Project::native("")
        .test("captured", "RUN: sh -c 'sleep 300 & echo $! > pid'")
        .test("piped", "RUN: sh -c 'sleep 300 2>/dev/null & echo a' | FileCheck %s\nCHECK: a")
        .test("late", "RUN: sh -c '(sleep 0.3; echo late) &' | FileCheck %s\nCHECK: late")
        .test(
            "server",
            "RUN: sh -c 'sleep 300 >/dev/null 2>&1 & echo $! > server'\nRUN: sh -c 'kill -0 `cat server`'",
        );
    let run = project.run("-a -j4 s");
    run.has_verdicts("captured=PASS late=PASS piped=PASS server=PASS");
    assert_eq!(run.stdout.matches("still held its output").count(), 2);
    wait_until(|| has_ended(&project.read("s/pid")) && has_ended(&project.read("s/server")));
}

#[test]
fn a_command_that_stops_gets_no_verdict() {
    let project = Project::native("")
        .test("terminal", "RUN: ! sh -c 'kill -TTIN $$'")
        .test("stopped", "RUN: ! sh -c 'kill -STOP $$'");
    let run = project.run("-v -j2 s");
    run.has_verdicts("stopped=UNRESOLVED terminal=UNRESOLVED")
        .says("tried to use the terminal")
        .says("not continued");
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_does_not_lead_its_process_group() {
    // `setsid` forks, and so loses the status, if it is a leader.
    Project::native("").test("a", "RUN: setsid false").run("s").has_verdicts("a=FAIL");
}

#[test]
fn a_full_group_holds_no_worker() {
    let meet = "touch $1; while ! test -e $2; do sleep 0.05; done";
    let alone = "RUN: sh -c 'mkdir device && sleep 0.1 && rmdir device'";
    let project = Project::native("parallelism_groups: {gpu: 1}\ntimeout: 60")
        .file("s/meet", meet)
        .file("s/gpu/rlit.local.yaml", "parallelism_group: gpu")
        .test("gpu/1", format!("RUN: sh ../meet ../gpu.here ../cpu.here\n{alone}"))
        .test("gpu/2", alone)
        .test("gpu/3", alone)
        .test("z", "RUN: sh meet cpu.here gpu.here");
    project.run("-j2 --order=lexical s").has_verdicts("gpu/1=PASS gpu/2=PASS gpu/3=PASS z=PASS");
}

#[test]
fn max_time_ends_the_run() {
    Project::native("")
        .test("a", "RUN: sleep 300")
        .run("--max-time 1 s")
        .says("reached timeout")
        .says("Skipped: 1");
}
