//! RUN, REQUIRES and the rest, and substitutions.

use crate::support::{FAILS, Project};

#[test]
fn conditions_choose_the_result_code() {
    let project = Project::native("features: [asserts]")
        .test("met", "REQUIRES: asserts\nRUN: :")
        .test("unmet", format!("RUN: {FAILS}\nUNSUPPORTED: asserts"))
        .test("known", format!("XFAIL: asserts\nRUN: {FAILS}"))
        .test("elsewhere", format!("XFAIL: msan\nRUN: {FAILS}"))
        .test("fixed", "XFAIL: *\nRUN: :");
    let expected = "elsewhere=FAIL fixed=XPASS known=XFAIL met=PASS unmet=UNSUPPORTED";
    project.run("s").exits(1).has_verdicts(expected);
}

#[test]
fn a_late_pass_is_flaky() {
    let project = Project::native("")
        .test("third", "ALLOW_RETRIES: 5\nRUN: echo try >> %t\nRUN: count 3 < %t")
        .test("never", format!("ALLOW_RETRIES: 2\nRUN: echo try >> %t\nRUN: {FAILS}"));
    project.run("s").has_verdicts("never=FAIL third=FLAKYPASS").says("3 of 6 attempts");
    assert_eq!(project.read("s/Output/never.test.tmp"), "try\ntry\ntry\n");
}

#[cfg(unix)]
#[test]
fn path_substitutions() {
    let test = "RUN: echo %s %S %p %t %/t %:s %{t:real} %{/S:regex_replacement} > %t\n\
                RUN: echo %{pathsep} %{fs-sep} %{fs-src-root} %{s:basename} %{t:stem} %T >> %t";
    let project = Project::native("").test("d@/a", test);
    project.run("s").exits(0);
    let relative = project.root().strip_prefix("/").unwrap().to_str().unwrap();
    insta::assert_snapshot!(
        project.read("s/d@/Output/a.test.tmp").replace(relative, "ROOT").replace(' ', "\n")
    );
}

#[cfg(unix)]
#[test]
fn a_test_that_cannot_be_read_is_unresolved_with_its_line_and_the_rest_run() {
    let tests = [
        ("no-run", "CHECK: x"),
        ("dangling", "\nRUN: a \\"),
        ("condition", "RUN: :\nREQUIRES: a b"),
        ("wildcard", "RUN: :\nUNSUPPORTED: *"),
        ("open-condition", "XFAIL: a \\\nRUN: :"),
        ("retries", "ALLOW_RETRIES: some\nRUN: :"),
        ("name", "DEFINE: x = 1\nRUN: :"),
        ("twice", "DEFINE: %{a} = 1\nDEFINE: %{a} = 2\nRUN: :"),
        ("unknown", "RUN: :\nREDEFINE: %{a} = 1"),
        ("if", "RUN: %if a %{ b"),
        ("quote", "RUN: :\nRUN: echo 'a"),
        ("background", "RUN: a & b"),
        ("redirect", "XFAIL: *\nRUN: not cat < absent"),
        ("z-fine", "RUN: :"),
    ];
    let project =
        tests.iter().fold(Project::native(""), |project, (name, test)| project.test(name, test));
    let project = project.test("utf16", b"\xff\xfeR\0U\0N\0:\0 \0:\0");
    insta::assert_snapshot!(project.run("-v -j1 s").exits(1).stdout);
}

#[test]
fn a_test_means_the_same_however_it_was_saved() {
    let clean = "RUN: echo a \\\nRUN: b | FileCheck '%s'\nCHECK: {{^}}a b{{$}}\nRUN: not count 1\n";
    let project = Project::native("")
        .test("crlf", clean.replace('\n', "\r\n"))
        .test("bom", format!("\u{feff}{clean}"))
        .test("tabs", clean.replace(' ', "\t"))
        .test("unended", clean.replace("not count", "count").trim())
        .test("größe & so", clean);
    project.run("s").has_verdicts("bom=PASS crlf=PASS größe & so=PASS tabs=PASS unended=FAIL");
}

#[cfg(unix)]
#[test]
fn bytes_that_are_not_utf8_reach_the_tool() {
    let project = Project::native("").test("a", b"RUN: printf caf\xe9 > %t");
    project.run("s").exits(0);
    assert_eq!(std::fs::read(project.path("s/Output/a.test.tmp")).unwrap(), b"caf\xe9");
}
