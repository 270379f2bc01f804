//! What each directive accepts and rejects.

use super::support::{Folder, tells_apart};

#[test]
fn checks_match_in_order() {
    tells_apart("CHECK: a\nCHECK: b\n", &[], "a\nx\nb\n", "b\na\n");
}

#[test]
fn next_same_and_empty_fix_the_line() {
    tells_apart("CHECK: a\nCHECK-NEXT: b\n", &[], "a\nb\n", "a\n\nb\n");
    tells_apart("CHECK: a\nCHECK-NEXT: b\n", &[], "a\rb", "a b\nb\n");
    tells_apart("CHECK: a\nCHECK-SAME: b\n", &[], "a b\n", "a\nb\n");
    tells_apart("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b\n", &[], "a\n\nb\n", "a\n \nb\n");
    tells_apart("CHECK: a\nCHECK-EMPTY:\n", &[], "a\n", "a");
}

#[test]
fn not_covers_only_the_text_between_matches() {
    tells_apart("CHECK: a\nCHECK-NOT: x\nCHECK: b\n", &[], "x a b x", "a x b");
    tells_apart("CHECK: a\nCHECK-NOT: x\n", &[], "x a", "a\n\nx");
    tells_apart("CHECK: ax\n", &["--implicit-check-not=x"], "ax", "x ax");
}

#[test]
fn dag_matches_in_any_order_without_overlap() {
    tells_apart("CHECK-DAG: ab\nCHECK-DAG: bc\n", &[], "bc ab", "abc");
    tells_apart("CHECK-DAG: ab\nCHECK-DAG: bc\n", &["--allow-deprecated-dag-overlap"], "abc", "ab");
    tells_apart(
        "CHECK-DAG: a\nCHECK-DAG: b\nCHECK-NOT: x\nCHECK-DAG: c\n",
        &[],
        "b x a c",
        "b a x c",
    );
}

#[test]
fn equal_dag_directives_each_need_a_match() {
    let checks = "CHECK-DAG: r{{[0-9]}}\nCHECK-DAG: r{{[0-9]}}\nCHECK-DAG: s\n".repeat(20);
    tells_apart(&checks, &[], &"r1 s r2\n".repeat(20), &("r1 s r2\n".repeat(19) + "r1 s"));
}

#[test]
fn labels_confine_checks() {
    tells_apart("CHECK-LABEL: f:\nCHECK: add\nCHECK-LABEL: g:\n", &[], "f: add g:", "f: g: add g:");
}

#[test]
fn count_is_a_minimum() {
    tells_apart("CHECK-COUNT-3: a\n", &[], "a a\na a", "a\na");
}

#[test]
fn literal_turns_blocks_off() {
    tells_apart("CHECK{LITERAL}: [[a]] {{.}}\n", &[], "[[a]] {{.}}", "[[a]] x");
}

#[test]
fn comments_and_longer_words_are_not_directives() {
    tells_apart(
        "COM: CHECK: x\nRUN: CHECK: y\nMY-CHECK: z\nCHECK: a COM: b\n",
        &[],
        "a COM: b",
        "a",
    );
    tells_apart("A: a\nA-B: b\nCHECK: x\n", &["--check-prefixes=A,A-B"], "a b", "a x");
}

#[test]
fn variables_match_their_text_literally() {
    tells_apart(
        "CHECK: def [[V:.+]]\nCHECK: use [[V]]\n",
        &[],
        "def a.*\nuse a.*",
        "def a.*\nuse ab",
    );
    tells_apart("CHECK: <[[V]]>\n", &["-DV=a=b", "-DV=c"], "<a=b>", "<c>");
}

#[test]
fn labels_end_the_scope_of_local_variables_each_time() {
    for (define, use_it) in [("[[V:.]]", "[[V]]"), ("[[#V:]]", "[[#V]]")] {
        let checks = format!(
            "CHECK-LABEL: f\nCHECK: {define}\nCHECK-LABEL: g\nCHECK: {define}\nCHECK-LABEL: h\nCHECK: {use_it}\n"
        );
        assert_eq!(Folder::new(&checks).run("f1g2h2", &[]).0, 0);
        assert_eq!(Folder::new(&checks).run("f1g2h2", &["--enable-var-scope"]).0, 1);
        assert_eq!(
            Folder::new(checks.replace('V', "$V")).run("f1g2h2", &["--enable-var-scope"]).0,
            0
        );
    }
}

#[test]
fn an_implicit_pattern_sees_the_line_of_the_last_substitution() {
    let checks = "CHECK-LABEL: f[[#]]\nCHECK: [[$V]]\nCHECK-LABEL: g\nCHECK: h\n";
    let folder = Folder::new(checks);
    let flags =
        ["--enable-var-scope", "-D$V=v", "--implicit-check-not=<[[#@LINE]]>", "--dump-input=never"];
    // Only the search before the first substitution has no line.
    assert_eq!(folder.run("f1 v g h", &flags).1.matches("undefined variable: @LINE").count(), 1);
    assert!(folder.run("f1 v g <2> h", &flags).1.contains("excluded string found"));
}

#[test]
fn white_space_and_case_follow_the_flags() {
    tells_apart("CHECK: a  b\r\n", &[], "a\t \tb\r\n", "ab");
    tells_apart("CHECK: a  b{{$}}\r\n", &["--strict-whitespace"], "a  b\r\n", "a b\n");
    tells_apart("CHECK: a\n", &["--match-full-lines"], " a \n", "ab\n");
    tells_apart("CHECK: a\n", &["--match-full-lines", "--strict-whitespace"], " a\n", "a\n");
    tells_apart(
        "CHECK: café\nCHECK: {{[a-f]+}}x\n",
        &["--ignore-case"],
        "CAFé BEEFX",
        "CAFÉ BEEFX",
    );
}

#[test]
fn input_need_not_be_utf8() {
    let folder = Folder::new(b"CHECK: a{{..}}\xfe\n");
    assert_eq!(folder.run(b"a\0\xff\xfe", &[]).0, 0);
    assert_eq!(folder.run(b"a\0\xff\xfd", &[]).0, 1);
}
