//! Expected diagnostics: how a difference is shown, and how it is updated.
#![cfg(unix)]

use crate::support::Project;

fn with_clang(source: &str) -> Project {
    Project::native("").file("s/h.h", "int h(void);\n").test("a", source)
}

#[test]
#[ignore = "needs clang 22: ci/install-compilers"]
fn verify_is_shown_as_a_diff_and_updated_together_with_check_lines() {
    let project = with_clang(
        "// RUN: clang-22 -cc1 -E -x c %s | FileCheck %s\n\
         // RUN: clang-22 -cc1 -verify=expected,c -x c %s\n\
         // RUN: clang-22 -cc1 -verify -x c++ %s\n\
         #include \"h.h\"\n\
         // CHECK: int f(void)\n// CHECK-NEXT: int k;\n\
         int f(void) { return y + h(); } // expected-error {{use of unknown identifier 'y'}}\n\
         int g(void) { return 0; }\n\
         int k;\n",
    );
    let fixed = project.run("--update-tests s");
    fixed.has_verdicts("a=FIXED");
    let updated = project.read("s/a.test");
    assert!(updated.contains("// CHECK-NEXT: int g(void)"), "{updated}");
    project.write("s/a.test", updated.replace("undeclared", "unknown"));
    project.run("--glance s").says(
        "    - error: use of unknown identifier 'y'\n    + error: use of undeclared identifier 'y'\n",
    );
}

#[test]
#[ignore = "needs clang 22: ci/install-compilers"]
fn verify_is_updated_in_a_split_file_and_with_the_prefix_of_its_own_run_line() {
    let source = |end: &str| {
        format!(
            "// RUN: split-file %s %t\n// RUN: cd %t\n// RUN: clang-22 -cc1 -verify a.c\n\
             // RUN: clang-22 -cc1 -verify=expected,all -Wall a.c\n//--- a.c\n\
             int a = b; // expected-error {{{{undeclared}}}}\nint f(int x) {{ return x || x && x; }}{end}\n"
        )
    };
    let project = with_clang(&source(""));
    project.run("--update-tests s").has_verdicts("a=FIXED");
    assert_eq!(
        project.read("s/a.test"),
        source(
            " // all-warning {{'&&' within '||'}} all-note {{place parentheses around the '&&' expression to silence this warning}}"
        )
    );
}

#[test]
fn annotations_are_updated_unless_the_error_has_gone_or_the_compiler_crashes() {
    let source =
        |message| format!("! RUN: %test_errors %s %S/compiler\n  !ERROR: {message}\n  x = 1\n");
    let with = |body: &str| {
        let project = Project::native("").script("s/compiler", &format!("#!/bin/sh\n{body}\n"));
        project.test("a", source("No type for 'x'"))
    };
    let prints = "echo \"$1:3:3: error: No explicit type for 'x'\"";
    let project = with(&format!("{prints}; exit 1"));
    project
        .run("--glance s")
        .says("a.test:3: x = 1\n    - ERROR: No type for 'x'\n    + ERROR: No explicit");
    project.run("--update-tests s").has_verdicts("a=FIXED");
    assert_eq!(project.read("s/a.test"), source("No explicit type for 'x'"));
    with("")
        .run("--update-tests s")
        .has_verdicts("a=FAIL")
        .says("a.test:2: this diagnostic is no longer");
    with(&format!("{prints}; kill -ABRT $$")).run("--update-tests s").has_verdicts("a=FAIL");
}

#[test]
fn a_report_longer_than_the_transcript_keeps_is_updated_whole() {
    let source = |word: &str| {
        let line = format!("op // expected-error {{{{the operand is {word}}}}}\n");
        format!("// RUN: %S/opt %s -verify-diagnostics\n{}", line.repeat(300))
    };
    let opt = "#!/bin/sh\ngrep -n 'operand is odd' \"$1\" | while IFS=: read -r n _; do\n\
        echo \"$1:$n:1: error: unexpected error: the operand is even\"\n\
        echo \"$1:$n:7: error: expected error \\\"the operand is odd\\\" was not produced\"\n\
        done >&2\n! grep -q 'operand is odd' \"$1\"\n";
    let project = Project::native("").script("s/opt", opt).test("a", source("odd"));
    project.run("--update-tests s").has_verdicts("a=FIXED");
    assert_eq!(project.read("s/a.test"), source("even"));
}
