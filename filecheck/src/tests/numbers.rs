//! Numeric variables and expressions.

use super::support::tells_apart;

#[test]
fn a_variable_keeps_its_format() {
    tells_apart(
        "CHECK: [[#%#.4x,A:]]\nCHECK: <[[#A+12]]>\n",
        &[],
        "0x00fe <0x010a>",
        "0x00fe <0x10a>",
    );
    tells_apart("CHECK: [[#%d,A:]]\nCHECK: <[[#%.3d,A-2]]>\n", &[], "-3 <-005>", "-3 <-5>");
    tells_apart("CHECK: <[[#%X,]]>\n", &[], "<FE>", "<fe>");
}

#[test]
fn operators_go_left_to_right_and_division_rounds_to_zero() {
    let checks =
        "CHECK: <[[#N-2+10]] [[#N-(2+10)]] [[#div(N,2)]] [[#min(mul(N,N),max(0x10,010))]]>\n";
    tells_apart(checks, &["-D#%d,N=-7"], "<1 -19 -3 16>", "<1 -19 -4 16>");
}

#[test]
fn numbers_have_any_size() {
    let ones = "f".repeat(40);
    let checks = "CHECK: [[#%x,W:]]\nCHECK: <[[#W+1]]>\n";
    tells_apart(checks, &[], &format!("{ones} <1{}>", "0".repeat(40)), &format!("{ones} <0>"));
}

#[test]
fn line_is_the_directives_own() {
    tells_apart("\n\nCHECK: [[@LINE]] [[@LINE-1]] [[#@LINE + 10]]\n", &[], "3 2 13", "1 0 11");
}

#[test]
fn a_counted_definition_advances_with_each_match() {
    tells_apart("CHECK-COUNT-3: <[[#N:N+1]]>\n", &["-D#N=0"], "<1><2><3>", "<1><1><1>");
}

#[test]
fn a_long_sum_is_not_a_deep_one() {
    tells_apart(&format!("CHECK: <[[#0{}]]>\n", "+1".repeat(100_000)), &[], "<100000>", "<1>");
}
