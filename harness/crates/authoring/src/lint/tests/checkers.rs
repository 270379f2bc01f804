//! Which program reads the checks.

use super::findings_in;

const DIGITS: &str = "; CHECK: {{\\d}}\n";

#[test]
fn perls_escapes_are_wrong_only_where_llvms_filecheck_reads_them() {
    let (python, llvm) = ("; RUN: echo | filecheck %s\n", "; RUN: echo | FileCheck %s\n");
    assert_eq!(findings_in("", &format!("{DIGITS}{python}")), "");
    assert_eq!(findings_in("", &format!("{DIGITS}{python}{llvm}")), "1 regex-escape");
    assert_eq!(findings_in("", &format!("{DIGITS}{llvm}{python}")), "1 regex-escape");
    let config = "substitutions: {FileCheck: filecheck}";
    assert_eq!(findings_in(config, &format!("{DIGITS}{llvm}")), "");
}

#[test]
fn the_other_rules_hold_for_pythons_filecheck() {
    let test = "; RUN: echo | filecheck %s --check-prefixes=A,A-NO\n; RUN: cat %s filecheck %s\n\
                ; A: a\n; A-NOT: b\n; A-NEXT c\n";
    assert_eq!(findings_in("", test), "2 missing-pipe, 5 missing-colon");
}

#[test]
fn a_checker_with_its_own_language_is_left_to_it() {
    let lint = |command| findings_in("", &format!("; RUN: {command}\n; CHECK-L: a\n"));
    assert_eq!(lint("echo | littlecheck %s"), "");
    assert_eq!(lint("OutputCheck --file-to-check %t %s"), "");
    assert_eq!(lint("clang-check %s"), "2 no-filecheck");
}

#[cfg(unix)]
#[test]
fn a_link_or_a_launcher_does_not_hide_the_checker() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let suite = super::TempSuite::new("");
    let path = |name| suite.0.path().join(name);
    suite
        .write("llvm/FileCheck", "")
        .write("pip/FileCheck", "#!python\nfrom filecheck.main import a");
    for program in ["llvm/FileCheck", "pip/FileCheck"] {
        set_permissions(path(program), Permissions::from_mode(0o755)).unwrap();
    }
    symlink(path("llvm/FileCheck"), path("filecheck")).unwrap();
    suite.write("link.test", &format!("{DIGITS}; RUN: echo | %S/filecheck %s\n"));
    suite.write("launcher.test", &format!("{DIGITS}; RUN: echo | %S/pip/FileCheck %s\n"));
    assert_eq!(suite.findings("."), ["link:1 regex-escape"]);
}
