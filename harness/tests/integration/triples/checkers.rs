//! `%test_errors` and `%test_modfile`, against a script that plays the compiler.

use crate::support::{Project, Run};

/// `$1` in the script is the source.
fn check(checker: &str, source: &str, compiler: &str) -> Run {
    let project = Project::empty()
        .file("a.src", source)
        .script("compiler", &format!("#!/bin/sh\n{compiler}\n"));
    project.run(&format!("--builtin {checker} a.src ./compiler"))
}

fn check_errors(source: &str, printed: &str, status: i32) -> Run {
    check("test_errors", source, &format!("cat >&2 <<END\n{printed}\nEND\nexit {status}"))
}

#[test]
fn each_compilers_layout_is_read() {
    let cases = [
        (
            "!ERROR: no",
            "error: Semantic errors in $1\n$1:2:3: error: no\n  x: error: y\n$1:9:1: Declaration of 'x'",
            1,
        ),
        ("! PORTABILITY: odd", "$1:2:3: portability: odd [-Wodd]", 0),
        (
            "// WARNING: odd [-Wodd]",
            "$1: In function 'f':\n$1:2:3: warning: odd [-Wodd]\n$1:1:1: note: see",
            0,
        ),
        (
            "// ERROR: no file",
            "\x1b[1m$1:2:3: \x1b[31mfatal error: \x1b[0mno file\n1 error generated.",
            1,
        ),
        (
            "// ERROR: undefined",
            "$1(2): error: undefined\n\n1 error detected in the compilation of \"a\".",
            2,
        ),
        ("// WARNING: unused", "$1(2): warning #177-D: unused\r", 0),
        ("// ERROR: C2065: 'x': undeclared", "a.src\n$1(2,5): error C2065: 'x': undeclared", 2),
        (
            "// ERROR: mismatched",
            "$1:2:9: error[E0308]: mismatched\nerror: aborting due to 1 previous error",
            1,
        ),
    ];
    for (annotation, printed, status) in cases {
        check_errors(&format!("{annotation}\ncode\n"), printed, status).exits(0);
        check_errors(&format!("{annotation} else\ncode\n"), printed, status).exits(1);
        check_errors("\ncode\n", printed, status).exits(1).says("a.src:2: code\n+ ");
    }
}

#[test]
fn annotations_stack_in_any_order_and_each_counts_once() {
    let source = "!BECAUSE: why\n!ERROR: no\n!ERROR: no\ncode\n";
    check_errors(source, "$1:4:1: error: no\n$1:4:1: because: why\n$1:4:2: error: no", 1).exits(0);
    check_errors(source, "$1:4:1: error: no\n$1:4:1: because: why", 1).exits(1).says("- ERROR: no");
}

#[test]
fn a_difference_is_shown_line_by_line() {
    let source = "!ERROR: right\nfirst\n!ERROR: level\nsecond\n!WARNING: missing\nthird\n";
    let printed = "$1:2:1: error: right\n$1:4:1: warning: level\nother.h:6:1: warning: missing\ncc: error: bad flag";
    insta::assert_snapshot!(check_errors(source, printed, 1).exits(1).stderr);
}

#[test]
fn the_exit_status_must_fit_the_diagnostics() {
    check_errors("code\n", "", 0).exits(0);
    check_errors("code\n", "unreadable", 1).exits(1).says("exited 1 without reporting an error");
    check_errors("!ERROR: no\ncode\n", "$1:2:1: error: no", 0).exits(1).says("yet exited 0");
}

#[test]
fn a_crash_fails_even_after_the_right_diagnostics() {
    for ending in
        ["kill -SEGV $$", "exit 101", "echo 'a:1:1: internal compiler error: in f'; exit 1"]
    {
        let compiler = format!("echo \"$1:2:1: error: no\"; {ending}");
        check("test_errors", "!ERROR: no\ncode\n", &compiler)
            .exits(2)
            .says("the compiler crashed on a.src");
    }
}

#[test]
fn annotations_that_could_check_nothing_are_refused() {
    check_errors("code\n!ERROR: no\n", "", 0).exits(2).says("a.src:2: ERROR: has no line below it");
    check_errors("!WARNING:\ncode\n", "", 0).exits(2).says("a.src:1: WARNING: has no message");
    check("test_modfile", "module m\n", "").exits(2).says("a.src:1: there is no `!Expect:");
    check("test_modfile", "!Expect: m.mod\n\n!Expect: m.mod\n", "").exits(2).says("a.src:3: ");
    Project::empty().run("--builtin test_modfile").exits(2).says("expected FILE... COMPILER");
}

const MODULE: &str = "!Expect: m.mod\n!module m\n!  real :: x\n!end\n\n! A comment.\n";

#[test]
fn a_module_file_is_compared_without_its_header_and_spaces() {
    let write =
        r"printf '\357\273\277!mod$ v1 sum:1\n!need$ 2 i n\nmodule m\nreal::x\nend\n' > m.mod";
    check("test_modfile", MODULE, write).exits(0);
    check("test_modfile", MODULE, &format!("{write}; exit 1")).exits(1).says("exited 1");
    check("test_modfile", MODULE, "").exits(1).says("a.src:1: m.mod was not written");
    let wrong = format!("{}; touch n.mod", write.replace("real", "integer"));
    insta::assert_snapshot!(check("test_modfile", MODULE, &wrong).exits(1).stderr);
}

#[test]
fn several_sources_share_one_folder_and_a_native_suite_has_the_checkers() {
    let project = Project::native("")
        .file("s/m.f90", "!Expect: m.mod\n!m\n")
        .file("s/n.f90", "!Expect: n.mod\n!m\n")
        .script(
            "s/compiler",
            "#!/bin/sh\nif [ -e m.mod ]; then cp m.mod n.mod; else echo m > m.mod; fi\n",
        )
        .test("in_order", "RUN: %test_modfile m.f90 n.f90 ./compiler")
        .test("reversed", "RUN: %test_modfile n.f90 m.f90 ./compiler")
        .test("silent", "RUN: %test_errors %s ./compiler\n# ERROR: no\ncode");
    project.run("s").has_verdicts("in_order=PASS reversed=FAIL silent=FAIL");
}

#[test]
fn rustcs_own_short_format_is_read() {
    let source = "// ERROR: E0425: cannot find value `y` in this scope: not found in this scope\nfn main() { y; }\n";
    let check = |source: &str| {
        Project::empty()
            .file("a.rs", source)
            .run("--builtin test_errors a.rs rustc --error-format=short --emit=metadata")
    };
    check(source).exits(0);
    check(&source.replace("{ y; }", "{}")).exits(1).says("- ERROR: E0425");
}
