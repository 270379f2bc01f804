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

#[test]
fn diff_options_decide_what_differs() {
    let files = [
        ("one", "a b\n"),
        ("wide", "a   b\n"),
        ("tight", "ab\n"),
        ("crlf", "a b\r\n"),
        ("dated", "# today\na b\n"),
    ];
    let test = "RUN: diff -b one wide\nRUN: not diff one wide\nRUN: diff -w one tight\nRUN: not diff -b one tight\n\
                RUN: diff --strip-trailing-cr one crlf\nRUN: not diff one crlf\nRUN: diff -I '#.*y$' one dated\n\
                RUN: echo a b | diff -u one -\nRUN: diff -r left left\nRUN: not diff -r left right\nRUN: not diff -w binary1 binary2";
    let project = files
        .iter()
        .fold(without_path(), |project, (name, text)| project.file(&format!("s/{name}"), text));
    let project =
        project.file("s/left/d/f", "x").file("s/right/d/f", "x").file("s/right/d/extra", "y");
    project
        .file("s/binary1", b"\xff ")
        .file("s/binary2", b"\xff")
        .test("a", test)
        .run("-v s")
        .has_verdicts("a=PASS");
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

#[test]
fn split_file_writes_each_part() {
    let project = without_path()
        .test(
            "a",
            "RUN: split-file %s %t\nRUN: split-file --leading-lines %s %t.lines\n#--- a\none\n//--- d/b\ntwo",
        )
        .test("bad", "RUN: split-file %s %t\n#--- a\n#--- a\n#--- \n");
    project
        .run("-v s")
        .has_verdicts("a=PASS bad=FAIL")
        .says(":3: error: '#--- a' occurs more than once")
        .says(":4: error: empty part");
    let parts = ["tmp/a", "tmp/d/b", "tmp.lines/a"]
        .map(|part| project.read(&format!("s/Output/a.test.{part}")));
    assert_eq!(parts, ["one\n", "two", "\n\n\none\n"]);
}
