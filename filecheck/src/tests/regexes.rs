//! POSIX matching, and the places where LLVM's engine has ways of its own.

use super::support::{Folder, tells_apart};

#[track_caller]
fn pattern_tells_apart(pattern: &str, good: &str, bad: &str) {
    tells_apart(&format!("CHECK: {pattern}\n"), &[], good, bad);
}

#[test]
fn the_longest_alternative_wins() {
    tells_apart("CHECK: {{a|ab}}\nCHECK-SAME: b\n", &[], "abb", "ab");
    tells_apart("CHECK: [[V:a|ab]]{{b*}};\nCHECK: <[[V]]>\n", &[], "abb; <ab>", "abb; <a>");
}

#[test]
fn repeats_are_settled_one_by_one_whatever_the_groups() {
    tells_apart("CHECK: [[V:a?(ab)?]]{{b?}};\nCHECK: <[[V]]>\n", &[], "ab; <a>", "ab; <ab>");
}

#[test]
fn only_a_class_that_names_the_newline_crosses_lines() {
    pattern_tells_apart("a{{.*}}b", "a b", "a\nb");
    pattern_tells_apart("a{{[^x]*}}b", "a b", "a\nb");
    pattern_tells_apart("a{{[[:space:]]+}}b", "a\n\nb", "ab");
}

#[test]
fn perl_escapes_are_plain_characters() {
    pattern_tells_apart(r"{{\d[\n]}}", r"d\", "1\n");
}

#[test]
fn a_variable_used_on_its_own_line_is_a_back_reference() {
    pattern_tells_apart("<[[V:[a-z]+]][[V]]>", "<tomtom>", "<tomto>");
    pattern_tells_apart("[[V:.]][[V]]0", "aa0", "ab0");
}

#[test]
fn there_can_be_more_than_nine_back_references() {
    let names = || (1..=12).map(|number| format!("V{number}"));
    let pattern: String = names()
        .map(|name| format!("[[{name}:.]]"))
        .chain(names().map(|name| format!("[[{name}]]")))
        .collect();
    pattern_tells_apart(&pattern, "abcdefghijklabcdefghijkl", "abcdefghijklabcdefghijal");
}

#[test]
fn an_ambiguous_back_reference_gets_a_verdict() {
    let zeros = "0".repeat(200);
    pattern_tells_apart(
        "<[[V:(0|00)+]]=[[V]]>",
        &format!("<{zeros}={zeros}>"),
        &format!("<{zeros}={zeros}0>"),
    );
}

#[test]
fn anchors_are_rationed_as_in_llvm() {
    pattern_tells_apart("{{a[[:>:]]( |$)}}", "a b", "a\n");
    pattern_tells_apart("{{(a|^){2}b}}", "ab", "b");
    pattern_tells_apart("{{(a|^){2}b{60}c}}", &("b".repeat(60) + "c"), &("b".repeat(61) + "c"));
}

#[test]
fn a_back_reference_can_start_but_not_end_after_the_final_newline() {
    pattern_tells_apart("[[V:a]][[V]]{{[[:space:]]^}}", "aa\nb", "aa\n");
    pattern_tells_apart("{{^}}[[V:z*]][[V]]{{$}}", "a\n", "a");
}

#[test]
fn a_pattern_that_is_only_an_empty_value_matches_nothing() {
    assert_eq!(Folder::new("CHECK: [[V]]\n").run("a", &["-DV="]).0, 1);
}
