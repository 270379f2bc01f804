//! Which differences between two logs make another failure.

use proptest::prelude::*;
use results::{TestCode, TestId};

use super::*;

fn failed(output: &str) -> ReportedTest {
    let mut test = ReportedTest::new(TestId::default(), TestCode::Fail, 0.0).with_output(output);
    test.source.source_root = "/top/s".to_owned();
    test.source.exec_root = "/top/build".to_owned();
    test.source.repository = "/top".to_owned();
    test
}

fn signature(output: &str) -> String {
    FailingStep::of(&failed(output)).signature().unwrap()
}

fn are_alike(pairs: &[(&str, &str)]) -> Vec<bool> {
    pairs.iter().map(|(old, new)| signature(old) == signature(new)).collect()
}

#[test]
fn paths_addresses_and_timings_do_not_count() {
    let pairs = [
        ("cannot open /tmp/lit-tmp-1/a-1f2e3d.o", "cannot open /tmp/other/deeper/a-09abcd.o"),
        (r"C:\w\1\Sema.cpp:9: boom", r"D:\a\b\c\Sema.cpp:9: boom"),
        (
            " #3 0x0000000104a31f00 foo() (/home/a/clang+0x51a2b)",
            " #3 0x0000000102c31f00 foo() (/home/b/clang+0x61b2c)",
        ),
        (r#"[11 x i8] c"/home/a/f.c""#, r#"[13 x i8] c"/home/abc/f.c""#),
        ("FunctionDecl 0x55d0c8a4b2c8 f", "FunctionDecl 0x5611aa30f1d8 f"),
        (
            "==12==ERROR: use-after-free on address 0x602000000010",
            "==345==ERROR: use-after-free on address 0x502000000030",
        ),
        ("[  FAILED  ] A.b (12 ms)", "[  FAILED  ] A.b (7 ms)"),
        (
            "2026-01-02 03:04:05,678 gave up after 1.5s",
            "2026-02-03 04:05:06,789 gave up after 2.25s",
        ),
        ("thread 'a' (101) panicked", "thread 'a' (20202) panicked"),
        ("\x1b[31mboom\x1b[0m\r\n", "boom\n"),
        (
            "<stdin>:1:12: note: here\n/home/a/x y\n           ^",
            "<stdin>:1:14: note: here\n/home/abc/x y\n             ^",
        ),
    ];
    assert_eq!(are_alike(&pairs), pairs.map(|_| true));
}

#[test]
fn in_filechecks_dump_only_numbers_outside_the_search_do_not_count() {
    let log = "<stdin>:2:1: note: scanning from here\n<<<<<<\n 1: size 10\n 2: mov 20\n 3: add 30\n>>>>>>";
    let changed = [("10", "11"), ("size", "kind"), ("20", "21"), ("30", "31")]
        .map(|(old, new)| log.replace(old, new));
    assert_eq!(
        are_alike(&changed.each_ref().map(|new| (log, new.as_str()))),
        [true, false, false, false]
    );
}

#[test]
fn everything_else_counts() {
    let step = |line, printed| {
        format!(
            "Exit Code: 1\n\nCommand Output (stdout):\n--\n# RUN: at line {line}\ncc\n# executed command: cc\n# | {printed}\n"
        )
    };
    let pairs = [
        ("call 0x401000", "call 0x401008"),
        ("and x0, 0x7fffffffffff", "and x0, 0x7ffffffffffe"),
        ("add v0.4s, v1.4s", "add v0.2s, v1.2s"),
        ("http://a/b/c", "http://x/b/c"),
        ("x /tmp/a/b/ 1", "x /tmp/a/b/ 2"),
        (r#"[4 x i8] c"a/b""#, r#"[5 x i8] c"a/b""#),
        ("expected 5s", "expected 6s"),
        ("-L/usr/lib/x", "-L/usr/lib64/x"),
        ("DW_AT_name (\"/src/a/f.c\")", "DW_AT_name (\"/src/b/f.c\")"),
        ("/top/s/Inputs/a/f.h", "/top/s/Inputs/b/f.h"),
        ("cannot open /tmp/x/a.o", "cannot open /tmp/x/b.o"),
        ("a.c:3:1: error: x\nint a;\n^", "a.c:3:5: error: x\nint a;\n    ^"),
        (" #3 0x000055d0c8a4b2c8 foo()", " #3 0x000055d0c8a4b2c8 bar()"),
        ("==1==SEGV on address 0x000000000000", "==1==SEGV on address 0x55d0c8a4b2c8"),
        ("<<<<<<\n  1: mov r0\n>>>>>>", "<<<<<<\n  1: mov r1\n>>>>>>"),
        (&step(1, "boom"), &step(2, "boom")),
        (
            &step(1, "a\n# | # RUN: at line 9\n# | end"),
            &step(1, "b\n# | # RUN: at line 9\n# | end"),
        ),
    ];
    assert_eq!(are_alike(&pairs), pairs.map(|_| false));
}

#[test]
fn a_rerun_does_not_count_and_rlits_own_trouble_matches_nothing() {
    let with = |note| {
        let mut test = failed("boom");
        test.result.notes.push(note);
        FailingStep::of(&test).signature()
    };
    assert_eq!(with(Note::RerunPassed), Some(signature("boom")));
    assert_eq!(with(Note::Text("leak".to_owned())), Some(signature("boom\nleak\n")));
    assert_eq!(with(Note::Trouble("no memory".to_owned())), None);
}

proptest! {
    #[test]
    fn any_change_at_the_end_of_a_log_changes_its_signature(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "Exit Code: 1\n", "\nCommand Output (stdout):\n--\n", "\nCommand Output (stderr):\n--\n",
            "# RUN: at line 3", " # RUN: at line ", "\n", "é", "+ a", "/a/b", "x:1:2: error: A: b",
            "\r", "\x1b[0m", "<<<<<<", "# | ", "^~", "Script:\n--\n", " ",
        ]), 0..16),
    ) {
        let log = pieces.concat();
        prop_assert_ne!(signature(&format!("{log}\nsaw 1\n")), signature(&format!("{log}\nsaw 2\n")));
    }
}
