//! The wording of diagnostics, which is LLVM's.

use insta::assert_snapshot;

use super::support::{Folder, transcript};

fn without_dump(checks: &str, input: &str, flags: &[&str]) -> String {
    transcript(checks, input, &[flags, &["--dump-input=never"]].concat())
}

fn for_each_line(lines: &str) -> String {
    lines
        .lines()
        .map(|line| without_dump(&format!("{}\n", line.trim_start()), "a\n", &[]))
        .collect()
}

#[test]
fn mismatches() {
    assert_snapshot!(
        [
            without_dump(
                "CHECK: x = [[V:.]]\nCHECK: store [[V]], [[#@LINE+1]]\n",
                "x = a\nload\nstore a, 4\n",
                &[]
            ),
            without_dump("CHECK: a\nCHECK-NEXT: b\n", "a b\n", &[]),
            without_dump("CHECK: a\nCHECK-EMPTY:\n", "a\nb\n\n", &[]),
            without_dump("CHECK: a\nCHECK-SAME: b\n", "a\nb\n", &[]),
            without_dump(
                "CHECK-NOT: a\nCHECK-NOT: {{b+}}\n",
                "a bbb\n",
                &["--implicit-check-not=a"]
            ),
            without_dump("CHECK-COUNT-2{LITERAL}: a\n", "a\n", &[]),
            without_dump("CHECK: [[U]] [[#A+B]] [[#0-1]] [[V]]\n", "a\n", &["-DV=\"é\t"]),
        ]
        .concat()
    );
}

#[test]
fn remarks() {
    let checks = "CHECK-DAG: [[V:a]]\nCHECK-DAG: a[[#N:]]\nCHECK-NOT: x\n";
    assert_snapshot!(
        [&["-v"], &["-vv"]].map(|flags| without_dump(checks, "a1 a2\n", flags)).concat()
    );
}

#[test]
fn tabs_are_expanded_and_other_scripts_get_no_caret() {
    assert_snapshot!(without_dump("é CHECK-NOT: b\tc\n", "a\tb\tc\n", &["--strict-whitespace"]));
}

#[test]
fn colour() {
    assert_snapshot!(transcript("CHECK: a\nCHECK: bc\n", "x a\nbd\n", &["--color", "-v"]));
}

#[test]
fn malformed_directives() {
    assert_snapshot!(for_each_line(
        "nothing
        CHECK:
        CHECK-EMPTY: a
        CHECK-NEXT: a
        CHECK_NOT: a
        CHECK-DAG-NOT: a
        CHECK-COUNT-0: a
        CHECK-LABEL: [[V:a]]
        CHECK: {{a
        CHECK: [[V
        CHECK: [[V:a]b]]
        CHECK: [[ V]]
        CHECK: [[1]]
        CHECK: [[$]]
        CHECK: [[V-]]
        CHECK: [[@V:a]]"
    ));
}

#[test]
fn malformed_regexes() {
    assert_snapshot!(for_each_line(
        r"CHECK: {{}}
        CHECK: {{a*?}}
        CHECK: {{(a}}
        CHECK: {{[a}}
        CHECK: {{a{1}}
        CHECK: {{(a{256})}}
        CHECK: {{[b-a]}}
        CHECK: {{[[:word:]]}}
        CHECK: {{[[.ab.]]}}
        CHECK: {{\1}}
        CHECK: {{a\}}"
    ));
}

#[test]
fn malformed_expressions() {
    assert_snapshot!(for_each_line(
        "CHECK: [[#%c,N:]]
        CHECK: [[#%#d,N:]]
        CHECK: [[#%.x,N:]]
        CHECK: [[#N*2]]
        CHECK: [[#N+]]
        CHECK: [[#(N]]
        CHECK: [[#==]]
        CHECK: [[#<1]]
        CHECK: [[#pow(1,2)]]
        CHECK: [[#add(1)]]
        CHECK: [[#add(1,)]]
        CHECK: [[@LINE+1+1]]
        CHECK: [[#N:]] [[#N]]
        CHECK: [[#N:]] [[#%x,N:]]
        CHECK: [[#N:]] [[N:a]]"
    ));
}

#[test]
fn faulty_definitions_are_all_reported() {
    let flags =
        ["-D#%x,A=1", "-D#B=2", "-D#C=A+B", "-D#D=E", "-DD=free", "-DB=taken", "-DF G=1", "-D#H="];
    assert_snapshot!(without_dump("CHECK: a\n", "a\n", &flags));
}

#[test]
fn a_faulty_implicit_pattern_is_reported_and_used_up_to_the_fault() {
    let folder = Folder::new("CHECK: a\n");
    let (code, stderr) = folder.run("a", &["--implicit-check-not=x{{y"]);
    assert_eq!(code, 0);
    assert!(
        stderr
            .starts_with("command line:1:23: error: found start of regex string with no end '}}'")
    );
    assert_eq!(folder.run("a x", &["--implicit-check-not=x{{y"]).0, 1);
}

#[test]
fn utf16_is_named() {
    let units = "\u{feff}CHECK: a\n".encode_utf16().flat_map(u16::to_le_bytes);
    let (code, stderr) = Folder::new(units.collect::<Vec<u8>>()).run("a", &[]);
    assert_eq!(code, 2);
    assert!(stderr.contains("'checks' is UTF-16"), "{stderr}");
}

#[test]
fn a_line_longer_than_the_buffer_is_quoted_whole() {
    let blanks = " ".repeat(200_000);
    let input = format!("{blanks}a\tb");
    let (_, stderr) = Folder::new("CHECK-NOT: b\n").run(input, &["--strict-whitespace"]);
    assert!(stderr.contains(&format!("\n{blanks}a       b\n{blanks}        ^\n")));
}
