//! Tracing changes no verdict, and says what it cannot see.

use std::process::Command;

use super::{affected, shell};
use crate::support::{Project, RLIT, Run, has_ended, wait_until};

/// `forbid NUMBER COMMAND...` runs the command as a container does that forbids that system call.
const FORBID: &str = r#"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(int count, char **words) {
  struct sock_filter code[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(words[1]), 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {4, code};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter) || execv(words[2], words + 2);
}"#;

/// The interpreter itself, since tracing a version manager's scripts takes long.
fn python() -> String {
    let asked = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    String::from_utf8(asked.unwrap().stdout).unwrap().trim().to_owned()
}

fn without_call(project: &Project, number: &str) -> Run {
    let mut command = Command::new(project.path("forbid"));
    project.finish(command.args([number, RLIT, "--affected", "s"]).current_dir(project.root()))
}

#[test]
fn with_no_tracing_every_test_runs_and_with_no_userfaultfd_it_is_coarser() {
    let (seccomp, userfaultfd) = ("317", "323");
    let project = Project::native("path: [..]").test("a", "RUN: tool").test("b", "RUN: true");
    project.compile("forbid", FORBID, &[]);
    project.compile("tool", "int main(void) { return 0; }", &[]);
    for _ in 0..2 {
        without_call(&project, seccomp).has_verdicts("a=PASS b=PASS").says("cannot trace here");
    }
    without_call(&project, userfaultfd).has_verdicts("a=PASS b=PASS").says("is coarser here");
    project.compile("tool", "int main(void) { return 1; }", &[]);
    without_call(&project, userfaultfd).has_verdicts("a=FAIL");
}

#[test]
fn a_test_that_reaches_past_its_files_has_no_record() {
    let interpreter = python();
    let python = |code: &str| format!("RUN: {interpreter} -S -c 'import socket; {code}'");
    let project = Project::native("")
        .test("network", python("socket.socket()"))
        .test("socket", python(r#"socket.socket(socket.AF_UNIX).connect("%S/../server")"#))
        .test("plain", python(""));
    let _server = std::os::unix::net::UnixListener::bind(project.path("server")).unwrap();
    // Python writes its caches in the first run.
    (0..2).for_each(|_| _ = affected(&project, "").exits(0));
    affected(&project, "")
        .says("network.test: it uses the network")
        .says("socket.test: it uses $ROOT/server, which is no plain file");
}

#[test]
fn what_a_python_tool_imports_counts_even_if_it_may_start_warm() {
    let project =
        Project::native("warm_tools: [python]\nenvironment: {PYTHONDONTWRITEBYTECODE: '1'}")
            .file("tool.py", "import helper\nraise SystemExit(helper.status)")
            .file("helper.py", "status = 0");
    let line = format!("RUN: {} %S/../tool.py", python());
    let project = (0..8).fold(project, |it, n| it.test(&n.to_string(), &line));
    affected(&project, "-j1").exits(0);
    project.write("helper.py", "status = 1");
    affected(&project, "").says("Failed: 8");
}

#[test]
fn a_test_that_tracing_is_in_the_way_of_is_judged_without_it() {
    let project = Project::native("path: [..]").test("a", "RUN: unconfined");
    let source =
        "#include <sys/prctl.h>\nint main(void) { return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); }";
    project.compile("unconfined", source, &[]);
    let plain = project.run("s").verdicts();
    affected(&project, "").has_verdicts(&plain);
}

#[test]
fn a_signal_does_not_make_a_call_fail() {
    let source = r#"
        #include <signal.h>
        #include <sys/time.h>
        #include <unistd.h>
        void ignore(int number) {}
        int main(void) {
          sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, 0);
          setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, 0);
          for (int turn = 0; turn < 3000; turn++)
            if (access("/", F_OK)) return 1;
        }"#;
    let project = Project::native("path: [..]").test("a", "RUN: tool").test("b", "RUN: not tool");
    project.compile("tool", source, &[]);
    affected(&project, "").has_verdicts("a=PASS b=FAIL");
}

#[test]
fn a_daemon_goes_on_working_after_the_run() {
    let daemon =
        "echo $$ > pid; while [ ! -e go ] && [ -e daemon ]; do sleep 0.05; done; cat go > done";
    let project = Project::native("").file("daemon", daemon).test(
        "a",
        "RUN: cd %S/.. && sh -c 'setsid sh daemon >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done'",
    );
    project.run("s --affected").exits(0);
    shell(&project, "echo yes > draft; mv draft go");
    wait_until(|| has_ended(&project.read("pid")));
    assert_eq!(project.read("done"), "yes\n");
}
