//! Which prefixes are enabled, and when that cannot be known.

use super::{TempSuite, findings_in};

const CHECKS: &str = "; ONE: a\n; TWO-NOT: b\n; IDLE-NOT: c\n; IDLE-NEXT: d\n";

fn with_checks(config: &str, script: &str) -> String {
    findings_in(config, &format!("{CHECKS}{script}\n"))
}

#[test]
fn every_way_to_enable_a_prefix_counts() {
    let config = "substitutions:\n  '%check': FileCheck %s --check-prefix=ONE\n";
    for script in [
        "; RUN: echo | FileCheck %s \\\n; RUN: --check-prefixes ONE,TWO",
        "; RUN: echo | not env A=1 /opt/bin/FileCheck-22 -check-prefix ONE %s --check-prefix=TWO",
        "; RUN: echo | %check --check-prefix=TWO",
        "; RUN: echo | FileCheck %s %if wide %{ --check-prefix=ONE %} %else %{ --check-prefix=TWO %}",
        "; RUN: %if a && !b %{ echo | FileCheck %s --check-prefixes=ONE,TWO %}",
        "; DEFINE: %{p} = ONE\n; RUN: echo | FileCheck %s --check-prefix=%{p}\n\
         ; REDEFINE: %{p} = TWO\n; RUN: echo | FileCheck %s --check-prefix=%{p}",
        "; REQUIRES: absent\n; RUN: cd %S && echo | FileCheck a.test --check-prefixes=ONE,TWO",
        "; RUN: sed s/a/b/ %s > %t\n; RUN: echo | FileCheck %t --check-prefixes=ONE,TWO",
        "; RUN: echo | %check\n; FIXME: echo | FileCheck %s --check-prefix=TWO",
    ] {
        assert_eq!(with_checks(config, script), "3 unused-prefix", "{script}");
    }
}

#[test]
fn prefixes_that_cannot_be_known_are_not_guessed() {
    let config = "substitutions:\n  '%os': Linux\n";
    let many: String = (0..12).map(|number| format!("%if f{number} %{{ -v %}} ")).collect();
    for script in [
        "; RUN: echo | FileCheck %s --check-prefix=CHECK-%os",
        "; RUN: echo | FileCheck %s --check-prefix=%undefined",
        "; RUN: echo | FileCheck %s --newer-flag",
        "; RUN: echo | env FILECHECK_OPTS=--check-prefix=IDLE FileCheck %s",
        "; RUN: python3 %S/checker.py %s",
        "; RUN: %defined_elsewhere %s",
        "; RUN: sh -c 'echo | FileCheck %s'",
        "; RUN: echo | valgrind -q FileCheck %s",
        &format!("; RUN: echo | FileCheck %s {many}"),
    ] {
        assert_eq!(with_checks(config, script), "", "{script}");
    }
}

#[test]
fn a_longer_prefix_can_swallow_a_suffix() {
    for (prefixes, line, expected) in [
        ("A,A-NO", "A-NOT: b", "3 swallowed-suffix"),
        ("A,A-C", "A-COUNT-2: b", "3 swallowed-suffix"),
        ("A,A-NEXT", "A-NEXT: b\n; A-NEXT: c", "3 swallowed-suffix"),
        ("A,A-NOT", "A-NOT{LITERAL}: b", "3 swallowed-suffix"),
        ("A --comment-prefixes=RUN,A-S", "A-SAME: b", "3 swallowed-suffix"),
        ("A,A-NO", "A-NEXT: b\n; A-NO: c\n; A-NO-NOT: d", ""),
        ("A,A-NOTE", "A-NOT: b", ""),
        ("A,A-EMPTY", "A-EMPTY: b", ""),
        ("A\n; RUN: echo | FileCheck %s --check-prefix=A-NO", "A-NOT: b", ""),
    ] {
        let test =
            format!("; RUN: echo | FileCheck %s --check-prefixes={prefixes}\n; A: a\n; {line}\n");
        assert_eq!(findings_in("", &test), expected, "{prefixes} {line}");
    }
}

#[test]
fn a_test_that_never_runs_filecheck_has_one_finding() {
    assert_eq!(with_checks("", "; RUN: cat %s"), "2 no-filecheck");
}

#[test]
fn a_part_that_split_file_cuts_has_its_own_prefixes() {
    let test = "# RUN: split-file %s %t && cd %t\n# RUN: echo | FileCheck a.txt\n\
                # RUN: echo | FileCheck %t/b.txt --check-prefix=B\n\
                #--- a.txt\n# CHECK: a\n# B-NOT: a\n#--- b.txt\n# B: b\n# B-NEXT b\n# CHECK: b\n";
    assert_eq!(findings_in("", test), "6 unused-prefix, 9 missing-colon, 10 unused-prefix");
}

#[test]
fn a_shared_check_file_has_the_prefixes_of_tests_that_were_not_named() {
    let suite = TempSuite::new("");
    suite.write("a.test", "; RUN: echo | FileCheck %s\n; RUN: echo | FileCheck %S/x.txt\n; CHECK: a\n; FAR-NOT: b\n; IDLE-NOT: c\n")
        .write("x.txt", "CHECK: a\nFAR-NOT: b\nCHECK-NEXT c\n")
        .write("sub/b.test", "; RUN: echo | FileCheck %S/../a.test --check-prefix=FAR\n; RUN: echo | FileCheck %S/../x.txt --check-prefix=FAR\n");
    for paths in [".", "a.test"] {
        assert_eq!(
            suite.findings(paths),
            ["a:5 unused-prefix", "x.txt:3 missing-colon"],
            "{paths}"
        );
    }
}
