//! Which files the updater writes, and when.

use super::checking;
use crate::support::{FAILS, Project};

#[test]
fn a_proposal_shows_the_diff_and_changes_nothing() {
    let project = checking("size 2\nnew\nend\n", "", "; CHECK: size 1\n; CHECK-NEXT: end\n");
    let before = project.read("s/a.test");
    let proposed = project.run("--propose-updates s");
    assert_eq!(project.read("s/a.test"), before);
    let made = project.run("-q --update-tests s");
    insta::assert_snapshot!(
        (proposed.exits(1).stdout.clone() + &made.exits(0).stdout).replace("s\\a", "s/a")
    );
}

#[test]
fn an_update_ends_with_each_kind_of_edit_once() {
    let mut project =
        Project::native("").test("odd", "RUN: echo ret i32 1 | FileCheck %s\nCHECK: ret i32 0");
    for (name, prefix, value) in [("a", "CHECK", "%a"), ("b", "X86", "%b.1"), ("c", "CHECK", "%7")]
    {
        let run = format!("; RUN: cat %s.out | FileCheck %s --check-prefix={prefix}");
        let checks = format!(
            "; {prefix}: f:\n; {prefix}-NEXT: {value} = shl nsw i32 %x, 3\n; {prefix}-NEXT: ret"
        );
        let output = format!(
            "f:\n{value} = shl i32 %x, 3\n{}ret\n",
            if name == "a" { "" } else { "call @log()\n" }
        );
        project = project
            .test(name, format!("{run}\n{checks}\n"))
            .file(&format!("s/{name}.test.out"), output);
    }
    project.run("--propose-updates s").says("Kinds of Proposed Edit (3)");
    let printed = project.run("--update-tests s").stdout.replace("s\\", "s/");
    insta::assert_snapshot!(
        printed[printed.find("Kinds of").unwrap()..printed.find("Testing Time").unwrap()]
    );
}

#[test]
fn line_ends_stray_bytes_and_a_missing_last_newline_are_kept() {
    let file = |checks: &[u8]| {
        [b"\xef\xbb\xbf; RUN: cat %S/out | FileCheck %s\r\n; caf\xe9\r\n", checks].concat()
    };
    let project = Project::native("").file("s/out", "size 2\r\nnew\r\nend 1\r\n");
    let project = project.test("a", file(b";\tCHECK: size 1 \r\n; CHECK-NEXT: end 0"));
    project.run("--update-tests s").has_verdicts("a=FIXED");
    let expected = file(b";\tCHECK: size 2 \r\n; CHECK-NEXT: new\r\n; CHECK-NEXT: end 1");
    assert_eq!(std::fs::read(project.path("s/a.test")).unwrap(), expected);
}

#[test]
fn every_run_line_is_repaired_unless_two_disagree() {
    let runs = |second: &str| {
        format!(
            "RUN: echo size 1 | FileCheck %s --check-prefix=A\nRUN: echo size 2 | FileCheck %s --check-prefix={second}\n"
        )
    };
    let (apart, shared) = (runs("B") + "A: size 0\nB: size 0\n", runs("A") + "A: size 0\n");
    let project = Project::native("").test("apart", apart).test("shared", &shared);
    project
        .run("--update-tests s")
        .has_verdicts("apart=FIXED shared=FAIL")
        .says("need different checks");
    assert_eq!(project.read("s/apart.test"), runs("B") + "A: size 1\nB: size 2\n");
    assert_eq!(project.read("s/shared.test"), shared);
}

#[test]
fn edits_go_to_the_part_of_a_split_file_and_to_a_check_file_of_the_tests_own() {
    let split = |size| {
        format!(
            "RUN: split-file --leading-lines %s %t\nRUN: echo size 2 | FileCheck %t/b\n#--- a\nCHECK: other\n#--- b\nCHECK: size {size}\n"
        )
    };
    let with = |file| format!("RUN: echo size 2 | FileCheck %S/Inputs/{file}");
    let project = Project::native("")
        .test("split", split(1))
        .test("own", with("own.txt"))
        .test("x", with("all.txt"));
    let project =
        project.file("s/Inputs/own.txt", "CHECK: size 1").file("s/Inputs/all.txt", "CHECK: size 1");
    project
        .run("--update-tests s")
        .has_verdicts("own=FIXED split=FIXED x=FAIL")
        .says("may serve other tests");
    assert_eq!(project.read("s/split.test"), split(2));
    assert_eq!(
        [project.read("s/Inputs/own.txt"), project.read("s/Inputs/all.txt")],
        ["CHECK: size 2", "CHECK: size 1"]
    );
}

#[test]
fn tests_that_fail_in_other_ways_are_left_alone() {
    let tests = [
        ("crash", "RUN: cat %S/out missing | FileCheck %s\nCHECK: size 1".to_owned()),
        ("later", format!("RUN: cat %S/out | FileCheck %s\nRUN: {FAILS}\nCHECK: size 1")),
        ("negated", "RUN: cat %S/out | not FileCheck %s\nCHECK: size 2".to_owned()),
        ("xfail", "XFAIL: *\nRUN: cat %S/out | FileCheck %s\nCHECK: size 1".to_owned()),
    ];
    let project = Project::native("").file("s/out", "size 2\n");
    let project = tests.iter().fold(project, |project, (name, text)| project.test(name, text));
    project.run("--update-tests s").has_verdicts("crash=FAIL later=FAIL negated=FAIL xfail=XFAIL");
    for (name, text) in tests {
        assert_eq!(project.read(&format!("s/{name}.test")), text);
    }
}

#[test]
fn a_local_path_never_enters_a_check() {
    let test = "RUN: echo a > %t\nRUN: echo %s >> %t\nRUN: echo zz >> %t\nRUN: FileCheck %s < %t\nCHECK: a\nCHECK-NEXT: zz{{$}}";
    Project::native("")
        .test("a", test)
        .run("--update-tests s")
        .has_verdicts("a=FAIL")
        .says("the local path");
}

#[test]
fn an_edit_that_does_not_survive_being_written_is_taken_back() {
    // The first command sees the file itself, and the copy that trial runs check is not that file.
    let test =
        "RUN: not FileCheck %S/a.guard < %s\nRUN: echo size 2 | FileCheck %s\nCHECK: size 1\n";
    let project = Project::native("").test("a", test).file("s/a.guard", "CHECK: : size 2");
    project.run("--update-tests s").has_verdicts("a=FAIL").says("the edited test failed again");
    assert_eq!(project.read("s/a.test"), test);
}

#[test]
fn several_triples_are_refused() {
    let project = Project::native("")
        .test("a", "RUN: echo size 2 %target_triple | FileCheck %s\nCHECK: size 1");
    let run = project.run("--update-tests --triple x86_64-linux-gnu --triple aarch64-linux-gnu s");
    run.exits(1).says("give one --triple");
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_with_its_mode_and_a_read_only_file_is_not_replaced() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    let test = "RUN: echo size 2 | FileCheck %s\nCHECK: size 1";
    let project = Project::native("").file("real", test).test("locked", test);
    symlink(project.path("real"), project.path("s/link.test")).unwrap();
    fs::set_permissions(project.path("real"), Permissions::from_mode(0o750)).unwrap();
    fs::set_permissions(project.path("s/locked.test"), Permissions::from_mode(0o444)).unwrap();
    project.run("--update-tests s").has_verdicts("link=FIXED locked=FAIL").says("read-only");
    assert!(project.path("s/link.test").is_symlink() && project.read("real").ends_with("size 2"));
    assert_eq!(fs::metadata(project.path("real")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
#[cfg(unix)]
fn a_python_suite_needs_the_lit_package_only_for_its_own_updaters() {
    let without_lit = |config| {
        let project =
            Project::python(config).test("a", "RUN: echo size 2 | FileCheck %s\nCHECK: size 1");
        let project = project.script("bare-python", "#!/bin/sh\nexec python3 -S -E \"$@\"\n");
        project.run("s --update-tests --python ./bare-python")
    };
    without_lit("").has_verdicts("a=FIXED");
    without_lit("lit_config.test_updaters.append(print)")
        .exits(1)
        .says("need the lit package")
        .does_not_say("Traceback");
}

#[test]
fn a_file_that_another_test_reads_is_left_alone() {
    let test = "RUN: echo size 2 | FileCheck %s\nCHECK: size 1\n";
    let project = Project::native("")
        .test("checked", test)
        .test("sub/x", "RUN: echo size 1 | FileCheck %S/../checked.test")
        .test("included", test)
        .test("y", "RUN: true\n#include \"included.test\"")
        .test("mentioned", test)
        .test(
            "sub/mentioned",
            "See ../mentioned.test\nRUN: echo %S/mentioned.test %t/mentioned.test",
        )
        .test("stem", "RUN: echo size 2 | FileCheck %S/stem.txt")
        .test(
            "stem.2",
            "RUN: echo size 1 | FileCheck %S/%{s:stem}.txt || echo size 1 | FileCheck %S/stem.txt",
        )
        .file("s/stem.txt", "CHECK: size 1");
    project
        .run("--update-tests s/checked.test s/included.test s/mentioned.test s/stem.test")
        .has_verdicts("checked=FAIL included=FAIL mentioned=FIXED stem=FAIL")
        .says("checked.test is read by s :: sub/x.test too");
    assert_eq!(project.read("s/checked.test"), test);
}

#[test]
#[cfg(unix)]
fn a_file_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let project = checking("size 2\n", "", "CHECK: size 1");
    // Only root can do it. For anyone else, the file is their own before and after.
    _ = chown(project.path("s/a.test"), Some(1234), Some(1235));
    let owner = || project.path("s/a.test").metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let before = owner();
    project.run("--update-tests s").has_verdicts("a=FIXED");
    assert_eq!(owner(), before);
}
