//! The rules about lit's directives and the commands.

use super::{CHECKED, assert_all_clean, findings_in, table};

const FEATURES: &str = "features: [asserts, aarch64, lld, asan, arm64, clang, cuda-12]\n";

#[test]
fn keywords_and_features() {
    let lines = [
        "; RUN echo two > %t",
        "; RUN : true",
        "; RUN; cat %s",
        "; RUN %tool is what we would do",
        "; RNU: cat %s",
        "; Run: %tool",
        "; REQUIRE: asserts",
        "; REQUIRED: shell && !zlib",
        "; Requires: asserts",
        "; REQUIRES x86-registered-target",
        "; UNSUPORTED: system-windows",
        "; XFAIL *",
        "; XFAILS: target={{.*}}",
        "; REQUIRES: assert",
        "; REQUIRES: lld && !AArch64",
        "; UNSUPPORTED: system-window",
        "; XFAIL: system_darwin",
        "; RUN: echo %if asertss || assetrs %{ a %}",
        "; REQUIRES: a b",
    ];
    insta::assert_snapshot!(table(FEATURES, CHECKED, &lines));
}

#[test]
fn a_run_with_no_colon_beside_one_that_works() {
    let lines = [
        "; RUN false",
        "; RUN mkdir out",
        "; RUN not mytool --bad",
        "; RUN echo this is the end",
        "; RUN mytool",
        "; RUN ./a.out 1 2",
        "; RUN LC_ALL=C sort a",
        "; RUN   --verbose",
        "; RUN%tool",
        "; RUN\u{ff1a} mytool",
    ];
    insta::assert_snapshot!(table("", CHECKED, &lines));
    let remarks =
        ["; RUN 2", "; RUN TESTS", "; RUN - slow", "; RUN twice to be sure", "RUN make all"];
    assert_all_clean("", CHECKED, &remarks);
    assert_eq!(
        findings_in("", "; xRUN: a\n; RUN: b\n; RUN c\n"),
        "1 still-enabled, 3 misspelt-keyword"
    );
    assert_eq!(findings_in("", "RUN: true\nRUN make\n\nFROM a\nRUN make\n"), "2 misspelt-keyword");
}

#[test]
fn remarks_disabled_lines_and_other_machines_features_are_left_alone() {
    let lines = [
        "; RUN lines use %s as the input.",
        "; Run: twice",
        "; RUNX: cat %s",
        "; run: cat %s",
        "; UN: cat %s",
        "; FAIL: asserts",
        "; Requires: care",
        "; Unsupported: -O0",
        "; UNSUPPORTED targets",
        "; REQUIRES: lldb, msan, arm64e, flang, cuda-13, zlib, system-aix, {{assert}}",
    ];
    assert_all_clean(FEATURES, CHECKED, &lines);
    assert_eq!(findings_in("", &format!("{CHECKED}; END.\n; RUN cat %s\n")), "");
}

#[test]
fn a_test_with_no_run_line_is_reported_once() {
    assert_eq!(findings_in("", "; CHECK: one\n"), "1 malformed-test");
    assert_eq!(findings_in("", "; run: cat %s\n"), "1 misspelt-keyword");
    assert_eq!(findings_in("", "; RUN echo | FileCheck %s\n; CHECK: one\n"), "1 misspelt-keyword");
}

#[test]
fn a_line_that_the_shell_cannot_parse_is_malformed() {
    for (script, expected) in [
        ("; REQUIRES: system-windows\n; RUN: echo 'one | FileCheck %s", "3 malformed-test"),
        ("; RUN: echo one | \\\n; RUN: | FileCheck %s", "2 malformed-test"),
        ("; RUN: echo one | FileCheck %s;", "2 malformed-test"),
        ("; RUN: echo %if a %{ \" %} one | FileCheck %s", "2 malformed-test"),
        // These parse wherever they run.
        ("; REQUIRES: a\n; RUN: %if a %{ echo one %} | FileCheck %s", ""),
        ("; REQUIRES: tool\n; RUN: %absent | FileCheck %s", ""),
        ("; REQUIRES: shell\n; RUN: (echo one;) | FileCheck %s;", ""),
    ] {
        let found =
            findings_in("substitutions: {'%absent': ''}", &format!("; CHECK: one\n{script}\n"));
        assert_eq!(found, expected, "{script}");
    }
}

#[test]
fn line_endings() {
    let test = format!("{CHECKED}; CHECK-NEXT two\n");
    assert_eq!(findings_in("", &test.replace('\n', "\r\n")), "3 missing-colon");
    assert_eq!(findings_in("", &test.replace('\n', "\r")), "1 malformed-test");
}

#[test]
fn output_that_misses_filecheck() {
    for (script, expected) in [
        ("; RUN: cat %s FileCheck %s", "2 missing-pipe"),
        ("; RUN: not cat %s 2>&1 \\\n; RUN: FileCheck --check-prefix=CHECK %s", "3 missing-pipe"),
        ("; RUN: cat %s | sort - FileCheck %s", "2 missing-pipe"),
        ("; RUN: cat %s > FileCheck %s", "2 missing-pipe"),
        ("; RUN: cat %s > %t | FileCheck --allow-empty %s", "2 missing-pipe"),
        ("; RUN: cat %s 2> %t | FileCheck %s\n; RUN: cat %s 2>&1 > %t | FileCheck %s", ""),
        ("; RUN: cat %s || FileCheck %s", "2 missing-pipe"),
        ("; RUN: cat %s\n; RUN: FileCheck --allow-empty %s", "3 missing-pipe"),
        ("; RUN: cat %s\n;   | FileCheck %s", "3 missing-pipe"),
        ("; RUN: FileCheck %s < %t\n; RUN: FileCheck %s --input-file=%t", ""),
        ("; RUN: echo FileCheck %s > %t.sh\n; RUN: which FileCheck\n; RUN: not FileCheck %s", ""),
        ("; RUN: %if a %{ cat %s | %} %if !a %{ echo | %} FileCheck %s", ""),
    ] {
        assert_eq!(findings_in("", &format!("; CHECK: one\n{script}\n")), expected, "{script}");
    }
}

#[test]
fn implicit_patterns() {
    for (pattern, expected) in [
        ("{{(}}", "2 bad-implicit-check"),
        ("a{{b", "2 bad-implicit-check"),
        ("", "2 bad-implicit-check"),
        (r"r{{\d}}", "2 regex-escape"),
        (r"\d{{[0-9]}}", ""),
    ] {
        let test = format!(
            "; RUN: echo | FileCheck %s \\\n; RUN: --implicit-check-not='{pattern}'\n; CHECK: one\n"
        );
        assert_eq!(findings_in("", &test), expected, "{pattern}");
    }
}

#[test]
fn a_test_that_expects_one_target_must_name_it() {
    let lint = |config, command: &str, more: &str| {
        findings_in(config, &format!("; RUN: {command} | FileCheck %s\n; {more}\n"))
    };
    let (ir, mangled) = ("clang -cc1 -emit-llvm %s -o -", "CHECK: define void @_Z1fv()");
    for (command, more) in [
        (ir, mangled),
        (ir, "CHECK: call void @llvm.x86.sse2.pause()"),
        (ir, "REQUIRES: arm-registered-target"),
        ("clang -cc1 -target-feature +avx -E %s", "CHECK: a"),
        (ir, "CHECK: target triple = \"x86_64-unknown-linux-gnu\""),
        ("llc < %s", "CHECK: movq %rdi, %rax"),
        ("llc < %s", "CHECK: vaddps %xmm1, %xmm2"),
        ("llc < %s", "CHECK: add w0, w0, #1"),
    ] {
        assert_eq!(lint("", command, more), "1 missing-triple", "{command} {more}");
    }
    for (command, more) in [
        (ir, "CHECK: define void @f()"),
        (ir, "CHECK-NOT: @_Z1fv"),
        (ir, "CHECK: target triple = \"{{.*}}-{{.*}}\""),
        (ir, "CHECK: @_Z1fv\n; REQUIRES: target={{.*}}-linux-gnu"),
        (ir, "CHECK: @_Z1fv\n; UNSUPPORTED: ms-abi"),
        ("clang -cc1 -triple %itanium_abi_triple -emit-llvm %s -o -", mangled),
        ("llc < %s", "CHECK: movq %rdi, %rax\ntarget triple = \"x86_64\""),
        ("llc -march=x86-64 < %s", "CHECK: movq %rdi, %rax"),
        ("cat %s", mangled),
    ] {
        assert_eq!(lint("", command, more), "", "{command} {more}");
    }
    assert_eq!(lint("triples: [x86_64-unknown-linux-gnu]", ir, mangled), "");
}
