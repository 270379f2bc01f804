//! RUN, REQUIRES and the rest, and substitutions.

use crate::support::{FAILS, Project};

#[test]
fn conditions_choose_the_result_code() {
    let project = Project::native("features: [asserts, 'target=x86_64-pc-linux']")
        .test("all", "REQUIRES: asserts, target={{.*}}-linux\nREQUIRES: !(msan || asan)\nRUN: :")
        .test("continued", "REQUIRES: asserts && \\\nREQUIRES: msan\nRUN: :")
        .test("partial", "REQUIRES: target={{x86}}\nRUN: :")
        .test("any", format!("RUN: {FAILS}\nUNSUPPORTED: msan, asserts"))
        .test("known", format!("XFAIL: msan, asserts\nRUN: {FAILS}"))
        .test("elsewhere", format!("XFAIL: linux\nRUN: {FAILS}"))
        .test("fixed", "XFAIL: *\nRUN: :")
        .test("ended", format!("RUN: :\nEND.\nRUN: {FAILS}"))
        .test("prose", format!("RUN: :\nEND. not here\nRUN: {FAILS}"));
    project.run("s").exits(1).has_verdicts(
        "all=PASS any=UNSUPPORTED continued=UNSUPPORTED elsewhere=FAIL ended=PASS fixed=XPASS known=XFAIL \
         partial=UNSUPPORTED prose=FAIL",
    );
}

#[test]
fn a_late_pass_is_flaky() {
    let project = Project::native("")
        .test("third", "ALLOW_RETRIES: 5\nRUN: echo try >> %t\nRUN: count 3 < %t")
        .test("never", format!("ALLOW_RETRIES: 2\nRUN: echo try >> %t\nRUN: {FAILS}"));
    project.run("s").has_verdicts("never=FAIL third=FLAKYPASS").says("3 of 6 attempts");
    assert_eq!(project.read("s/Output/never.test.tmp"), "try\ntry\ntry\n");
}

#[test]
fn definitions_and_conditional_text_expand() {
    let test = "DEFINE: %{opt} = -O0\nDEFINE: %{go} = echo %{opt} %{arch}\nRUN: %{go} > %t\n\
                REDEFINE: %{opt} = -O2 \\\nREDEFINE:   -g\nREDEFINE: %{arch} = arm\nRUN: %{go} >> %t\n\
                RUN: echo %if gpu %{ %if arm %{ a %} %else %{ b %} %} %(line) %(line-2) %%s >> %t\n\
                RUN: %if arm %{ nothing %}\nRUN: echo %{s:stem} %basename_t \\\nnoise\nRUN: joined >> %t";
    let project =
        Project::native("features: [gpu]\nsubstitutions: {'%{arch}': x86}").test("a.b", test);
    project.run("s").has_verdicts("a.b=PASS");
    assert_eq!(
        project.read("s/Output/a.b.test.tmp"),
        "-O0 x86\n-O2 -g arm\nb 8 6 %s\na.b a.b.test joined\n"
    );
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
        ("utf16", "R\0U\0N\0:\0 \0:\0"),
        ("z-fine", "RUN: :"),
    ];
    let project =
        tests.iter().fold(Project::native(""), |project, (name, test)| project.test(name, test));
    insta::assert_snapshot!(project.run("-v -j1 s").exits(1).stdout);
}

#[test]
fn limits_are_refused_by_name() {
    let doubling: String =
        (1..40).map(|n| format!("DEFINE: %{{a{n}}} = %{{a{0}}}%{{a{0}}}\n", n - 1)).collect();
    let project = Project::native("")
        .test("if", format!("RUN: {}", "%if a %{".repeat(10_000)))
        .test("not", format!("RUN: :\nREQUIRES: {}a", "!(".repeat(10_000)))
        .test("size", format!("{doubling}RUN: echo %{{a39}}"));
    let run = project.run("-v s");
    run.has_verdicts("if=UNRESOLVED not=UNRESOLVED size=UNRESOLVED").says("size limit of 16 MiB");
    run.says("%if is over the nesting limit").says("expression is over the nesting limit");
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
