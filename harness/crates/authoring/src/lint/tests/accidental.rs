//! Lines that lit reads, although nobody meant it to.

use super::{CHECKED, assert_all_clean, findings_in};

fn after_checks(lines: &str) -> String {
    findings_in("", &format!("{CHECKED}{lines}\n"))
}

#[test]
fn a_line_that_only_looks_switched_off() {
    for line in [
        "; xRUN: false",
        "; DONT-RUN: false",
        ";_RUN: false",
        "; XXFAIL: *",
        "; NOREQUIRES: a",
        "; COM: RUN: false",
        "; COM: XFAIL: *",
        "; TODO(someone): RUN: false",
        "; ; RUN: false",
    ] {
        assert_eq!(after_checks(line), "3 still-enabled", "{line}");
    }
}

#[test]
fn other_ways_to_write_a_directive_are_meant() {
    let lines = [
        "--RUN: true",
        "CRUN: true",
        "dnl RUN: true",
        "int a; // RUN: true",
        "; FIXME: XFAIL: *",
        "; This needs a port. UNSUPPORTED: a",
        "case DRY_RUN:",
    ];
    assert_all_clean("", CHECKED, &lines);
    assert_eq!(after_checks("; DEFINE: %{a} = b\n; REDEFINE: %{a} = c\n; END.\n; xRUN: false"), "");
    assert_eq!(findings_in("", "; ; RUN: true\n"), "");
}

#[test]
fn a_directive_in_the_tests_data() {
    for (lines, expected) in [
        ("a = \"\"\"\n; UNSUPPORTED: a\n\"\"\"\n; REQUIRES: b", "4 directive-in-data"),
        ("f(R\"x(\n; RUN: false\n)x\");", "4 directive-in-data"),
        ("cat <<EOF\n; XFAIL: *\nEOF", "4 directive-in-data"),
        ("; CHECK: // REQUIRES: a", "3 directive-in-data"),
        (
            "; RUN: echo | FileCheck %s --check-prefix=A-UNSUPPORTED\n; A-UNSUPPORTED: a",
            "4 directive-in-data",
        ),
        (
            "; RUN: echo | FileCheck %s --check-prefix=A-DEFINE\n; A-DEFINE: a",
            "4 malformed-test, 4 directive-in-data",
        ),
        ("case E_UNSUPPORTED: return", "3 directive-in-data"),
        ("; RUN: split-file %s %t\n;--- a\n; UNSUPPORTED: a", "5 directive-in-data"),
        ("; RUN: split-file %s %t\n;--- a\n; REQUIRES: a\n; RUN: cat %t/a", ""),
        ("; END.\na = \"\"\"\n; UNSUPPORTED: a\n\"\"\"", ""),
        ("; Tests the BACKEND.\n; RUN: false", "3 directive-in-data"),
        ("; Tests the BACKEND.", ""),
    ] {
        assert_eq!(after_checks(lines), expected, "{lines}");
        assert_eq!(after_checks(&lines.replace('\n', "\r\n")), expected, "{lines}");
    }
}

#[test]
fn directives_may_be_kept_in_a_docstring() {
    assert_eq!(findings_in("", "\"\"\"\nREQUIRES: a\n\"\"\"\n# RUN: true\n"), "");
    assert_eq!(findings_in("", "doc = \"\"\"\nREQUIRES: a\nRUN: true\n\"\"\"\n"), "");
}
