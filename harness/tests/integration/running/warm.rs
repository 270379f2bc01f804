//! A warm start must not be observable.

use std::process::Stdio;

use crate::support::{Project, Run, has_ended, wait_until};

/// Its first argument says what to do. It can tell a warm start, as a test needs to, by its process id.
const TOOL: &str = r#"
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static pid_t loaded_in;
static const char *mode_at_load;
static pthread_t first;
static void *signal_first(void *unused) { pthread_kill(first, SIGUSR1); pause(); return unused; }
static void *idle(void *unused) { pause(); return unused; }
__attribute__((constructor)) static void load(void) {
  loaded_in = getpid();
  mode_at_load = getenv("MODE");
  if (getenv("THREAD")) pthread_create(&first, 0, idle, 0);
  if (getenv("OPEN")) fopen("/dev/null", "r");
}
int main(int argc, char **argv, char **envp) {
  const char *what = argv[1];
  int is_warm = loaded_in != getpid();
  if (!strcmp(what, "describe")) {
    sigset_t blocked;
    sigprocmask(0, 0, &blocked);
    printf("%s %s %s blocked=%d\n", program_invocation_name, getcwd(0, 0), mode_at_load, !sigisemptyset(&blocked));
    for (int i = 0; i < argc; i++) printf("<%s>", argv[i]);
    for (char **e = envp; *e; e++) if (!strstr(*e, "lit-tmp-")) puts(*e);
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(open_files));) printf("%s ", entry->d_name);
    for (int c; (c = getchar()) != EOF;) putchar(c);
    printf("leader=%d pipe=%p\n", getpgrp() == getpid(), (void *)signal(SIGPIPE, SIG_DFL));
    fflush(stdout);
    return system("grep -c rlit_warm /proc/self/maps; true") + 7;
  }
  if (!strcmp(what, "address")) printf("%p %p\n", (void *)main, malloc(1));
  if (!strcmp(what, "signal")) { pthread_t other; first = pthread_self(); pthread_create(&other, 0, signal_first, 0); pause(); }
  if (!strcmp(what, "hang")) { FILE *f = fopen("pids.new", "w"); fprintf(f, "%d %d", loaded_in, getpid()); fclose(f); rename("pids.new", "pids"); pause(); }
  return !strcmp(what, "fail-warm") ? is_warm : !strcmp(what, "fail-cold") ? !is_warm : 0;
}
"#;

/// Its first tests use the tool often enough for two servers to be started.
fn primed(config: &str) -> Project {
    let project = Project::native(&format!("path: [../bin]\n{config}"));
    project.compile("bin/tool", TOOL, &["-pthread"]);
    (0..8)
        .fold(project, |project, n| project.test(&format!("a/{n}"), "RUN: tool once && tool twice"))
}

fn invited() -> Project {
    primed("warm_tools: [tool]")
}

const IN_ORDER: &str = "s -v -j1 --order=lexical --time-tests";

fn warm_starts(run: &Run) -> usize {
    run.stdout.split_once("Warm starts: ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_tool_sees_the_same_world() {
    let test = "RUN: mkdir -p %t.dir && cd %t.dir\nRUN: echo input | not tool describe 'a b' '' > %t\n\
                RUN: env MODE=other not tool describe >> %t\nRUN: not tool fail-warm || tool fail-warm";
    let project = invited().test("z", test);
    project.run(&format!("{IN_ORDER} --cold")).exits(0).says("Warm starts: 0 of");
    let cold = project.read("s/Output/z.test.tmp");
    let before = warm_starts(&project.run(&format!("{IN_ORDER} --filter-out z.test")));
    assert_eq!(warm_starts(project.run(IN_ORDER).exits(0).does_not_say("FLAKY")), before + 2);
    assert_eq!(project.read("s/Output/z.test.tmp"), cold);
}

#[test]
fn signals_and_timeouts_reach_a_fork() {
    let project =
        invited().test("y", "RUN: ! tool signal\nRUN: tool fail-cold").test("z", "RUN: tool hang");
    project
        .run(&format!("{IN_ORDER} --timeout 3"))
        .says("\nPASS: s :: y.test")
        .says("TIMEOUT: s :: z.test");
    assert!(project.read("s/pids").split(' ').all(has_ended));
}

#[test]
fn a_test_for_nondeterminism_can_still_fail() {
    let project = invited()
        .test("z", "RUN: tool address > %t.1\nRUN: tool address > %t.2\nRUN: not diff %t.1 %t.2");
    let before = warm_starts(&project.run(&format!("{IN_ORDER} --filter-out z.test")));
    assert_eq!(warm_starts(project.run(IN_ORDER).says("\nPASS: s :: z.test")), before + 2);
}

#[test]
fn a_warm_failure_is_judged_again_cold_from_clean_files() {
    let project =
        invited().test("z", "RUN: echo once >> %t\nRUN: count 1 < %t\nRUN: tool fail-warm");
    let run = project.run(&format!("{IN_ORDER} -a"));
    run.exits(0)
        .says("FLAKYPASS: s :: z.test")
        .says("after it had failed with warm starts:\n\nExit Code: 1");
}

#[test]
fn verify_warm_catches_a_pass_that_needs_warmth() {
    let project = invited().test("z", "RUN: tool fail-cold");
    project.run(IN_ORDER).exits(0);
    project
        .run(&format!("{IN_ORDER} --verify-warm"))
        .exits(1)
        .says("after it had passed with warm starts");
}

#[test]
fn a_rebuilt_tool_is_not_served_by_the_old_one() {
    let project =
        invited().test("y", "RUN: mv %S/../bin/new %S/../bin/tool").test("z", "RUN: not tool once");
    project.compile("bin/new", "int main(void) { return 1; }", &[]);
    project.run(IN_ORDER).exits(0).says("\nPASS: s :: z.test");
}

#[test]
fn a_tool_with_llvm_linked_in_needs_no_invitation() {
    let project = primed("");
    project.compile(
        "bin/tool",
        &format!("{TOOL}const char *fatal = \"LLVM ERROR: \";"),
        &["-pthread"],
    );
    assert!(warm_starts(project.run(IN_ORDER).exits(0)) > 0);
}

#[test]
fn doubtful_tools_start_cold() {
    let configs = ["", "warm_tools: ['*']\ncold_tools: [tool]"].map(str::to_owned);
    let variables = ["THREAD", "OPEN", "LD_BIND_NOT"]
        .map(|name| format!("warm_tools: [tool]\nenvironment: {{{name}: '1'}}"));
    for config in configs.iter().chain(&variables) {
        assert_eq!(warm_starts(primed(config).run(IN_ORDER).exits(0)), 0, "{config}");
    }
    let script = invited().script("bin/tool", "#!/bin/sh\necho ran >> \"$0.log\"");
    assert_eq!(warm_starts(script.run(IN_ORDER).exits(0)), 0);
    assert_eq!(script.read("bin/tool.log").lines().count(), 16);
}

#[test]
fn no_server_outlives_a_killed_rlit() {
    let project = invited().test("z", "RUN: tool hang").file("tmp/keep", "");
    let mut rlit = project
        .command(IN_ORDER)
        .env("TMPDIR", project.path("tmp"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| project.path("s/pids").exists());
    rlit.kill().unwrap();
    rlit.wait().unwrap();
    let pids = project.read("s/pids");
    let (server, fork) = pids.split_once(' ').unwrap();
    // SAFETY: no memory is involved, and the process is this test's own.
    unsafe { libc::kill(fork.parse().unwrap(), libc::SIGKILL) };
    assert_ne!(server, fork);
    wait_until(|| has_ended(server));
}
