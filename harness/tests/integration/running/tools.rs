//! `cat`, `count`, `diff`, `echo`, `mkdir`, `rm` and `split-file`.

use crate::support::Project;

fn without_path() -> Project {
    Project::native("environment: {PATH: /nonexistent}")
}

#[test]
fn they_need_no_programs() {
    let test = "RUN: mkdir -p %t/gone/deep && cd %t\nRUN: echo -n no newline > gone/1\nRUN: echo -e '\\ta\\x21' > gone/2\n\
                RUN: echo 'raw\\n' | cat > gone/3\nRUN: cat gone/1 gone/2 gone/3 > all\nRUN: cat -v %S/control >> all\n\
                RUN: rm -r gone && rm -f absent\nRUN: count 3 < all";
    let project = without_path().test("a", test).file("s/control", b"\x01\xe9\x7f\n");
    project.run("-v s").has_verdicts("a=PASS");
    assert_eq!(project.read("s/Output/a.test.tmp/all"), "no newline\ta!\nraw\\n\n^AM-i^?\n");
    assert!(!project.path("s/Output/a.test.tmp/gone").exists());
}

#[test]
fn a_file_can_be_appended_to_itself() {
    let test = "RUN: echo a > %t\nRUN: cat %t >> %t\nRUN: cat < %t >> %t\nRUN: count 4 < %t";
    without_path().test("a", test).run("-v s --timeout 20").has_verdicts("a=PASS");
}

#[test]
fn their_errors_fail_the_test() {
    let commands = [
        "rm %t",
        "mkdir %t && rm %t",
        "rm -x %s",
        "rm -r ''",
        "mkdir %t/a/b",
        "cat %t",
        "diff %s",
        "diff %s %t",
        "count x",
        "cd a b",
        "popd",
    ];
    for command in commands {
        let project = without_path().test("a", format!("RUN: {command}"));
        project.run("-v s").has_verdicts("a=FAIL").says("command stderr");
        assert!(project.path("s/a.test").exists());
    }
}

#[cfg(unix)]
#[test]
fn diff_prints_both_layouts() {
    let project = without_path()
        .file("s/old", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n")
        .file("s/new", "1\ntwo\n3\n4\n5\n6\n7\n8\n9\n10\n11\n")
        .test("a", "RUN: not diff old new > %t\nRUN: not diff -U1 old new >> %t");
    project.run("s").exits(0);
    insta::assert_snapshot!(project.read("s/Output/a.test.tmp"));
}
