//! Tests whose checks are comments in the program that they compile.
//!
//! `cargo test --example inline_checks` runs them, and `cargo run --example inline_checks` shows a failure.

mod calc;

const SUM: &str = "
    2 3 + x *
    # PLAIN:      push 2
    # PLAIN-NEXT: push 3
    # PLAIN-NEXT: add
    # FOLD:       push 5
    # BOTH-NEXT:  load x
    # BOTH-NEXT:  mul
";

fn check_folding(output: &str) -> Result<(), filecheck::Failure> {
    filecheck::check(SUM, output, &["--check-prefixes=FOLD,BOTH", "--implicit-check-not=add"])
}

#[test]
fn without_folding_each_word_is_an_instruction() -> Result<(), filecheck::Failure> {
    filecheck::check(SUM, calc::compile(SUM, false), &["--check-prefixes=PLAIN,BOTH"])
}

#[test]
fn constants_are_folded() -> Result<(), filecheck::Failure> {
    check_folding(&calc::compile(SUM, true))
}

#[test]
fn the_checks_notice_when_they_are_not() {
    assert!(check_folding(&calc::compile(SUM, false)).unwrap_err().is_mismatch());
}

fn main() {
    println!("{}", check_folding(&calc::compile(SUM, false)).unwrap_err());
}
