use results::{TestResult, Unmet};

use super::*;
use crate::config::Config;
use crate::discovery::Test;
use crate::testing::TestSuite;

/// The commands of `a.test`, or the result that it has without any.
fn outline(suite: TestSuite, test: &str) -> String {
    outline_with(suite, test, &Additions::default(), |_| {})
}

/// `change` does what only a Python config can.
fn outline_with(
    suite: TestSuite,
    test: &str,
    additions: &Additions,
    change: fn(&mut Config),
) -> String {
    let suite = suite.file("a.test", test);
    let list = suite.load();
    let mut test = Test::clone(&list.tests[0]);
    change(std::sync::Arc::make_mut(&mut test.config));
    match TestPlan::new(&test, &list.settings, additions) {
        Ok(TestPlan { commands: Commands::Shell(shell), expects_failure, .. }) => {
            let lines: Vec<_> = shell.lines.iter().map(|line| line.command.as_str()).collect();
            format!("{}{}", if expects_failure { "XFAIL " } else { "" }, lines.join("; "))
        }
        Ok(other) => panic!("{other:?}"),
        Err(why) => {
            let result = TestResult::from(why);
            suite.scrub(&format!("{}: {}", result.code.name(), result.output))
        }
    }
}

#[test]
fn conditions_decide_whether_a_test_runs_and_what_it_expects() {
    let missing = "UNSUPPORTED: Test requires the following unavailable features:";
    let ruled_out = "UNSUPPORTED: Test does not support the following features and/or targets:";
    let cases = [
        ("REQUIRES: asserts, target={{.*}}-linux\nREQUIRES: !(msan || asan)", "a".to_owned()),
        ("REQUIRES: asserts && \\\nREQUIRES: msan", format!("{missing} asserts && msan")),
        ("REQUIRES: target={{x86}}", format!("{missing} target={{{{x86}}}}")),
        ("UNSUPPORTED: msan, asserts", format!("{ruled_out} asserts")),
        ("UNSUPPORTED: asserts\nREQUIRES: msan", format!("{missing} msan")),
        ("XFAIL: msan, asserts", "XFAIL a".to_owned()),
        ("XFAIL: *", "XFAIL a".to_owned()),
        ("XFAIL: linux", "a".to_owned()),
        ("END.\nRUN: b", "a".to_owned()),
        ("END. not here\nRUN: b", "a; b".to_owned()),
    ];
    for (directives, expected) in cases {
        let suite = TestSuite::new("features: [asserts, 'target=x86_64-pc-linux']");
        assert_eq!(outline(suite, &format!("RUN: a\n{directives}")), expected, "{directives}");
    }
}

#[test]
fn an_unmet_condition_has_the_line_on_which_it_starts() {
    let suite = TestSuite::new("").file("a.test", "RUN: a\nREQUIRES: a, b \\\nREQUIRES: || c, d");
    let list = suite.load();
    let plan = TestPlan::new(&list.tests[0], &list.settings, &Additions::default());
    let expected = [("a", 2), ("b || c", 2), ("d", 3)]
        .map(|(it, line)| Unmet::Requires { condition: it.to_owned(), line: Some(line) });
    assert_eq!(TestResult::from(plan.unwrap_err()).unmet, expected);
}

#[test]
fn before_lit_16_a_part_of_the_triple_counts_except_in_requires() {
    let old = |test| {
        outline_with(TestSuite::new(""), test, &Additions::default(), |config| {
            config.matched_triple = "x86_64-pc-linux".to_owned();
        })
    };
    assert_eq!(old("XFAIL: linux && !arm\nRUN: a"), "XFAIL a");
    assert!(old("UNSUPPORTED: 86_64-pc\nRUN: a").starts_with("UNSUPPORTED"));
    assert!(old("REQUIRES: linux\nRUN: a").starts_with("UNSUPPORTED"));
}

#[test]
fn a_limited_run_takes_only_tests_that_require_the_feature() {
    let limited = |test| {
        outline_with(TestSuite::new("features: [long]"), test, &Additions::default(), |config| {
            config.limit_to_features.insert("long".to_owned());
        })
    };
    assert_eq!(limited("REQUIRES: long\nRUN: a"), "a");
    assert!(limited("RUN: a").ends_with("limit_to_features: long"));
}

#[test]
fn additions_replace_what_the_config_says() {
    let test = "REQUIRES: gpu\nRUN: a %if fast %{-O3%} %else %{-O0%}";
    let mut additions = Additions::default();
    additions.features.add("gpu");
    additions.features.set("fast", Err("this device is slow"));
    let suite = || TestSuite::new("features: [fast]");
    assert!(outline(suite(), test).starts_with("UNSUPPORTED"));
    assert_eq!(outline_with(suite(), test, &additions, |_| {}), "a -O0");
}

#[test]
fn no_execute_stops_before_substitutions_as_in_lit() {
    let no_execute = || {
        let mut suite = TestSuite::new("");
        suite.settings.no_execute = true;
        suite
    };
    assert_eq!(outline(no_execute(), "RUN: %if a"), "PASS: ");
    assert_eq!(outline(no_execute(), "XFAIL: *\nRUN: a"), "XPASS: ");
    assert!(outline(no_execute(), "no commands").starts_with("UNRESOLVED"));
}

#[test]
fn definitions_and_conditional_text_expand() {
    let test = "DEFINE: %{opt} = -O0\nDEFINE: %{go} = cc %{opt} %{arch}\nRUN: %{go}\n\
                REDEFINE: %{opt} = -O2 \\\nREDEFINE:   -g\nREDEFINE: %{arch} = arm\nRUN: %{go}\n\
                RUN: %if gpu %{%if arm %{a%} %else %{b%}%} %(line) %(line-2) %%s\n\
                RUN: %if arm %{ nothing %}\nRUN: %{s:stem} %basename_t \\\nnoise\nRUN:joined";
    let suite = TestSuite::new("features: [gpu]\nsubstitutions: {'%{arch}': x86}");
    assert_eq!(outline(suite, test), "cc -O0 x86; cc -O2 -g arm; b 8 6 %s; ; a a.test joined");
}

#[test]
fn a_native_configs_substitutions_are_whole_words_in_order() {
    let suite = TestSuite::new(
        "substitutions: {'%all': '%cc %cc_flags', '%cc': gcc, '%cc_flags': -O2, opt: /x/opt}",
    );
    let found = outline(suite, "RUN: %all opt llvm-opt opt-x a.opt");
    assert_eq!(found, "gcc -O2 /x/opt llvm-opt opt-x a.opt");
}

#[test]
fn limits_are_refused_by_name() {
    let doubling: String =
        (1..40).map(|n| format!("DEFINE: %{{a{n}}} = %{{a{0}}}%{{a{0}}}\n", n - 1)).collect();
    let cases = [
        (format!("RUN: {}", "%if a %{".repeat(10_000)), "1: error: %if is over the nesting limit"),
        (format!("REQUIRES: {}a", "!(".repeat(10_000)), "1: error: the expression is over the"),
        (format!("{doubling}RUN: %{{a39}}"), "40: error: the expanded RUN line is over the size"),
    ];
    for (test, expected) in cases {
        let found = outline(TestSuite::new(""), &test);
        assert!(found.starts_with(&format!("UNRESOLVED: a.test:{expected}")), "{found:.200}");
    }
}
