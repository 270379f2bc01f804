use super::checking;
use crate::support::{FAILS, Project};

/// Three tests that one change has broken, one that another has, and one that fails for no known cause.
fn broken_by_two_changes() -> Project {
    let test =
        |output: &str, check: &str| format!("RUN: echo '{output}' | FileCheck %s\nCHECK: {check}");
    Project::native("")
        .test("a", test("$a = shl i32 $x, 1", "$a = shl nsw i32 $x, 1"))
        .test("b", test("$b = shl i32 $x, 9", "$b = shl nsw i32 $x, 2"))
        .test("c", test("$c = shl i8 $y, 3, !dbg", "shl nsw i8 $y, 3"))
        .test("d", test("$d = shl i64 $z, 4", "[[D:.*]] = shl nsw i64 {{.*}}, 4"))
        .test("e", "RUN: not echo")
}

#[test]
fn a_run_ends_with_its_failures_by_cause_and_shows_each_cause_once() {
    let run = broken_by_two_changes().run("--glance -j1 --order=lexical s");
    let lines = run.exits(1).stdout.lines().filter(|line| !line.starts_with("  Rerun: "));
    let text = lines.filter(|line| !line.starts_with("  $ ")).collect::<Vec<_>>().join("\n");
    insta::assert_snapshot!(text.replace('\\', "/"));
}

#[test]
fn lits_output_and_a_single_failure_have_no_list_of_causes() {
    let project = broken_by_two_changes();
    for args in ["s", "-v s", "--glance -q s", "--glance s/a.test"] {
        project.run(args).exits(1).does_not_say("Causes");
    }
}

#[test]
fn comments_have_the_same_groups() {
    let project = broken_by_two_changes();
    project.run("s --results r").exits(1);
    let comment = project.run("premerge comment r");
    comment.says("3 tests with one cause: <code>`shl nsw` became `shl`</code>");
    comment.says("<summary>s.s/b.test</summary>");
}

#[test]
fn a_changed_file_has_the_cause_of_its_first_change() {
    let project = Project::native("").file("s/old", "error: a\nsext $x\nend\n");
    let project = project
        .file("s/new", "error: a\nzext $x\nend\n")
        .file("s/more", "error: a\nnop\nsext $x\nend\n");
    let project =
        project.test("a", "RUN: diff %S/old %S/new").test("b", "RUN: diff -u %S/old %S/new");
    let run = project.test("c", "RUN: diff %S/old %S/more").run("--glance s");
    run.says("2 tests: `sext $x` became `zext $x`").says("c.test: a new line like `nop`");
}

#[test]
fn the_expected_line_has_nothing_but_the_check() {
    let checks = "CHECK: f([[X:%.]], [[Y:%.]])\nCHECK-NEXT: xor [[X]], [[Y]]";
    let run = checking("f(%x, %y)\n%r = xor %y, %x, !dbg\n", "", checks).run("--glance s");
    run.says("-      xor %x, %y\n").says("+ %r = xor %y, %x, !dbg\n");
    // The regex could stand for any of the line, now that the mark after it has gone.
    let run =
        checking("load ptr %p, align 4\n", "", "CHECK: load {{.*}}* %p, align 4").run("--glance s");
    run.says("- load {{.*}}* %p, align 4\n");
}

#[test]
fn the_other_blocks_that_fail_are_named() {
    let block = |name| format!("CHECK-LABEL: {name}:\nCHECK-NOT: a1\nCHECK-NOT: a2\nCHECK: ret\n");
    let checks = ["f", "g", "h", "i"].map(block).concat();
    let output = "f:\na1 a2\nret\ng:\nret\nh:\njump\ni:\na2\nret\n";
    let run = checking(output, "", &checks).run("--glance s");
    run.says("2 more CHECK-LABEL blocks fail, at s").says("a.test:13, 16\n");
}

#[test]
fn a_test_may_be_named_with_a_line() {
    let project = Project::native("").test("a", "RUN: echo").test("b", format!("RUN: {FAILS}"));
    for place in ["s/a.test:1", "s/a.test:12:7", "s/a.test:12:7:"] {
        project.run(place).exits(0).has_verdicts("a=PASS");
    }
    project.run("s:1").exits(2);
    project.run("s/c.test:1").exits(2).says("input 's/c.test:1' contained no tests");
}

#[test]
#[cfg(unix)]
fn a_crash_shows_its_signal_its_own_frames_and_a_command_that_crashes_again() {
    let tool = "#!/bin/sh\n[ \"$(cat)$MODE$(cat flag)\" = 'x y12' ] || exit 0\ncat >&2 <<E\n\
        PLEASE submit a bug report\n #0 0x1 llvm::sys::PrintStackTrace(int) (/l/libLLVM.so+0x1)\n\
         #1 0x2 (/l/libc.so.6+0x2)\n #2 0x3 fold(int) /src/Fold.cpp:7:1\nE\nkill -SEGV $$\n";
    let test = "RUN: export MODE=1\nRUN: cd %S/in\nRUN: tr - ' ' < text | not %S/tool 2>&1 | FileCheck %s\nCHECK: a";
    let project = Project::native("").file("s/in/text", "x-y").file("s/in/flag", "2");
    let project = project.script("s/tool", tool).test("a", test);
    let run = project.run("--glance s");
    run.says("\n  | #2 fold(int) Fold.cpp:7:1\n  The command was ended by SIGSEGV (");
    run.does_not_say("PrintStackTrace").does_not_say("PLEASE");
    let line = run.stdout.lines().find_map(|line| line.strip_prefix("  $ ")).unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &line.replace("$ROOT", project.root().to_str().unwrap())]);
    project.finish(shell.current_dir(project.root())).says("fold(int)");
}
