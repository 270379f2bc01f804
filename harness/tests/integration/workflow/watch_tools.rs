//! Watching, where it takes programs.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use super::watcher::{Watcher, save};
use crate::support::{Project, has_ended};

const PASSES: &str = "#!/bin/sh\nexit 0\n";
const FAILS: &str = "#!/bin/sh\nexit 1\n";
/// A test's command that the test of rlit holds up, through two FIFOs.
struct Gate<'a>(&'a Project);

impl<'a> Gate<'a> {
    const SCRIPT: &'static str = "#!/bin/sh\necho $$ > ../started\nread line < ../go\n";

    fn new(project: &'a Project) -> Self {
        let made =
            Command::new("mkfifo").args(["started", "go"]).current_dir(project.root()).status();
        assert!(made.unwrap().success());
        Self(project)
    }

    /// The command's process id. Only a hang takes as long as the time-out.
    fn wait_for_start(&self) -> String {
        let (fifo, (sender, pid)) = (self.0.path("started"), mpsc::channel());
        std::thread::spawn(move || sender.send(fs::read_to_string(fifo).unwrap()));
        pid.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    fn open(&self) {
        self.0.write("go", "\n");
    }
}

fn project() -> Project {
    Project::native("path: [../bin]")
}

#[test]
fn a_rebuilt_tool_reruns_the_tests_that_use_it() {
    let project = project()
        .script("bin/cc-1", PASSES)
        .script("bin/opt", PASSES)
        .test("by-link", "RUN: mycc")
        .test("nested", "RUN: sh -c 'env mycc'")
        .test("opt", "RUN: opt")
        .test("unbuilt", "RUN: not-built-yet");
    symlink("cc-1", project.path("bin/mycc")).unwrap();
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("by-link=PASS nested=PASS opt=PASS unbuilt=FAIL");
    let project = project.script("bin/cc-1", FAILS);
    watcher.round().has_verdicts("by-link=FAIL nested=FAIL");
    let _project = project.script("bin/not-built-yet", PASSES);
    watcher.round().has_verdicts("unbuilt=PASS");
}

#[test]
fn a_tool_that_is_being_linked_is_waited_for() {
    let project = project().script("bin/mycc", FAILS).test("a", "RUN: mycc");
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("a=FAIL");
    save(&project, "bin/mycc", "half");
    watcher.until("waiting for bin/mycc").has_verdicts("");
    let _project = project.script("bin/mycc", PASSES);
    watcher.round().has_verdicts("a=PASS");
}

#[cfg(target_os = "linux")]
#[test]
fn a_tool_that_is_open_for_writing_is_waited_for() {
    use std::io::Write;
    let project = project().script("bin/mycc", "#!/bin/sh\nfalse\n").test("a", "RUN: mycc");
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("a=FAIL");
    let mut linker = fs::File::options().append(true).open(project.path("bin/mycc")).unwrap();
    linker.write_all(b"exit ").unwrap();
    watcher.until("waiting for bin/mycc").has_verdicts("");
    linker.write_all(b"0\n").unwrap();
    drop(linker);
    watcher.round().has_verdicts("a=PASS");
}

#[test]
fn a_long_round_gives_way_to_a_saved_test() {
    let project = project().script("bin/waits", Gate::SCRIPT).test("a", "RUN: waits");
    let project = project.test("b", "RUN: :").test("z", "RUN: :");
    let (gate, watcher) = (Gate::new(&project), Watcher::start(&project, "s --order=lexical"));
    gate.wait_for_start();
    save(&project, "s/z.test", "RUN: false");
    watcher.until("a file has changed");
    gate.open();
    watcher.round().has_verdicts("a=PASS").says("(2 still to run)");
    watcher.round().has_verdicts("b=PASS z=FAIL").says("z.test (1 of 2)");
}

#[cfg(target_os = "linux")]
#[test]
fn a_rebuilt_library_reruns_the_tests_of_its_tools() {
    let project = project().test("a", "RUN: mycc").test("b", "RUN: :");
    let build_library = |status: u8| {
        project.compile(
            "lib/new",
            &format!("int f(void) {{ return {status}; }}"),
            &["-shared", "-fPIC"],
        );
        fs::rename(project.path("lib/new"), project.path("lib/libf.so")).unwrap();
    };
    build_library(1);
    project.compile(
        "bin/mycc",
        "int f(void); int main(void) { return f(); }",
        &["-Llib", "-lf", "-Wl,-rpath,$ORIGIN/../lib"],
    );
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("a=FAIL b=PASS");
    build_library(0);
    watcher.round().has_verdicts("a=PASS").says("Changed: lib/libf.so");
}

#[test]
fn a_change_during_a_round_is_not_lost() {
    let project =
        project().script("bin/waits", Gate::SCRIPT).test("a", "RUN: :").test("b", "RUN: waits");
    let (gate, watcher) = (Gate::new(&project), Watcher::start(&project, "s"));
    gate.wait_for_start();
    save(&project, "s/a.test", "RUN: false");
    gate.open();
    watcher.round().has_verdicts("a=PASS b=PASS");
    watcher.round().has_verdicts("a=FAIL");
}

#[test]
fn what_tests_write_makes_no_loop() {
    let project = project()
        .script("bin/appends", "#!/bin/sh\necho >> \"$1\"\n")
        .file("s/log.txt", "")
        .test("open", "RUN: date > out.txt && cat out.txt %S/out.txt && touch %s && ls %S")
        .test("hidden", "RUN: appends log.txt")
        .test("other", "RUN: :");
    let watcher = Watcher::start(&project, "s --no-tracing");
    watcher.until("the tests seem to write s/log.txt");
    watcher.round();
    save(&project, "s/other.test", "RUN: false");
    watcher.round().has_verdicts("other=FAIL");
    save(&project, "s/log.txt", "edited");
    watcher.round().says("PASS: s :: hidden.test");
    save(&project, "s/other.test", "RUN: :");
    watcher.round().has_verdicts("other=PASS");
}

#[test]
fn an_interrupt_ends_the_watch_and_its_tests() {
    let project = project().script("bin/waits", Gate::SCRIPT).test("a", "RUN: waits");
    let (gate, mut watcher) = (Gate::new(&project), Watcher::start(&project, "s"));
    let pid = gate.wait_for_start();
    assert!(Command::new("kill").arg(watcher.child.id().to_string()).status().unwrap().success());
    assert_eq!(watcher.child.wait().unwrap().code(), Some(143));
    assert!(has_ended(&pid));
}
