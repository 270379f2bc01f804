//! Which differences between two logs make another failure.

use super::fixtures::{failed, outside_fences, results};
use crate::support::Project;

/// For each pair of main's log and the pull request's, whether they are taken for one failure.
fn are_alike(pairs: &[(&str, &str)]) -> Vec<bool> {
    let name = |n: usize| format!("t{n:02}");
    let (main, proposed): (Vec<_>, Vec<_>) = pairs
        .iter()
        .enumerate()
        .map(|(n, (old, new))| (failed(&name(n), old), failed(&name(n), new)))
        .unzip();
    let project = Project::empty()
        .file("main", results("P", 1, &main))
        .file("proposed", results("P", 2, &proposed));
    project.run("premerge record --history h.db main").exits(0);
    let comment = project.run("premerge comment --combined --history h.db proposed").stdout;
    let rows = outside_fences(&comment);
    let row =
        |n| rows.iter().find(|row| row.starts_with(&format!("| s :: {} |", name(n)))).unwrap();
    (0..pairs.len()).map(|n| row(n).contains("already failing")).collect()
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
fn real_failures_are_known_in_another_folder_under_either_shell() {
    for shell in ["internal", "external"] {
        let project = Project::empty();
        let run = |folder: &str, word: &str| {
            project.write(
                &format!("{folder}/s/rlit.yaml"),
                format!("name: s\nsuffixes: [.test]\nshell: {shell}\n"),
            );
            project.write(
                &format!("{folder}/s/a.test"),
                "RUN: echo %s %t > %t\nRUN: cat %t %S/word | FileCheck %s\nCHECK: tmp good\n",
            );
            project.write(&format!("{folder}/s/word"), word);
            project.run(&format!("{folder}/s --results r")).exits(1);
        };
        let base = super::fixtures::commit(1);
        run("one", "bad");
        project.run(&format!("premerge record --history h.db --commit {base} r")).exits(0);
        for (word, exit_code) in [("bad", 0), ("worse", 1)] {
            run("a/longer/folder", word);
            project
                .run(&format!("premerge comment --history h.db --base {base} --fail-on new r"))
                .exits(exit_code);
        }
    }
}
