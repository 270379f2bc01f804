use crate::formats::{Problem, Report, TestRunner, read};

const STOP: &str = "ninja: build stopped: subcommand failed.\n";
const SUMMARY: &str =
    "-- Testing: 2 tests --\n********************\nFailed Tests (1):\n  s :: a\n\n";
const CHECK: &str = "FAILED: [code=1] check \ncd /b && python3 bin/llvm-lit.py -sv s\n";

fn log(parts: &[&str]) -> Report {
    read(parts.concat().as_bytes())
}

fn gap(parts: &[&str]) -> Option<Problem> {
    let report = log(parts);
    assert_eq!(report.problems, []);
    report.build_log.unwrap().gap
}

/// Each step's target and text, with a star if it only failed because its tests did.
fn steps(parts: &[&str]) -> Vec<(String, String)> {
    let steps = log(parts).tests.into_iter().map(|step| {
        let star =
            if step.source.runner == (TestRunner::Ninja { runs_lit: true }) { "*" } else { "" };
        (format!("{}{star}", step.id), step.result.text())
    });
    steps.collect()
}

fn targets(parts: &[&str]) -> Vec<String> {
    steps(parts).into_iter().map(|(target, _)| target).collect()
}

#[test]
fn a_step_keeps_lines_that_look_like_ninjas() {
    for before in ["", "[1/5] Do a\n", "[7/40] Do a\n", "[1/5] Do b\n[1/2] own\n[2/5] Do a\n"] {
        let block =
            "FAILED: [code=1] a \n./gen\n[1/2] x\nFAILED: 3 checks\n[2/2] y\n[1/2/3] z\nerror\n";
        let block = if before.is_empty() { &block.replace("[1/2/3] z\n", "") } else { block };
        assert_eq!(steps(&[before, block, STOP]), [("a".to_owned(), block.to_owned())]);
    }
}

#[test]
fn ninjas_next_status_ends_a_block() {
    for next in ["[8/40] B\n", "[8/31] B\n", "[7/40] Console\n", "\r[8/40] B\x1b[K\r\n"] {
        let found = steps(&["[7/40] A\nFAILED: a\n./gen\nerror\n", next, "warning\n", STOP]);
        assert_eq!(found[0].1.trim_end(), "FAILED: a\n./gen\nerror");
    }
}

#[test]
fn a_console_steps_output_comes_before_its_block() {
    let found = steps(&["[0/1] Lint\nbad.c: tabs\nFAILED: lint\n./lint\n", STOP]);
    assert_eq!(found[0].1, "FAILED: lint\n./lint\nbad.c: tabs\n");
}

#[test]
fn a_nested_builds_failure_is_read_once() {
    let inner = "[1/9] A\r\nFAILED: [code=1] a.o b.o\r\ncc a.c\r\nerror\r\n";
    let outer = "FAILED: [code=1] runtimes\ncmake --build .\n";
    for parts in [["[4/6] R\n", inner, STOP, outer, STOP], ["[5/6] R\n", outer, inner, STOP, STOP]]
    {
        assert_eq!(targets(&parts), ["a.o"]);
        assert_eq!(log(&parts).tests[0].source.ninja_flags, None);
    }
    let nested_check =
        |outer_status| gap(&[outer_status, "[0/1] T\n", SUMMARY, CHECK, STOP, outer, STOP]);
    assert_eq!(nested_check("[5/6] R\n"), None);
    assert_eq!(nested_check("[3/6] R\n"), Some(Problem::StepsLeft(2)));
}

#[test]
fn a_step_whose_tests_failed_leaves_no_gap_if_every_step_ran() {
    for parts in [
        &["[0/1] Check\n", SUMMARY, CHECK][..],
        &["[1/1] Check\n", CHECK, SUMMARY],
        &["[1/1] Check\n", CHECK, "FAIL: s :: a (1 of 2)\n"],
        &["[5999/6000] Check\n", SUMMARY, CHECK],
        &["[0/2] Re-checking globbed directories...\n[1/40] Gen\n[1/2] Check\n", SUMMARY, CHECK],
        &["\r[0/2] A\x1b[K\r[1/2] A\x1b[K\r[1/2] Check\x1b[K\r\n", SUMMARY, CHECK],
        // What other steps print is held back until the console is free.
        &["[0/2] Check\n", SUMMARY, "[1/2] B\nwarning: b\n", CHECK],
        &["[0/3] Check\n", SUMMARY, CHECK, "[1/3] Check b\nfine\n[2/3] Check c\nfine\n"],
    ] {
        let parts = [parts, &[STOP]].concat();
        assert_eq!((gap(&parts), targets(&parts)), (None, vec!["check*".to_owned()]), "{parts:?}");
        assert_eq!(log(&parts).build_log.unwrap().failed_tests, ["s :: a"]);
    }
}

#[test]
fn steps_that_never_ran_are_counted() {
    for (parts, left) in [
        (&["[0/2] Check\n", SUMMARY, CHECK, STOP][..], 1),
        (&["[1/2] Check\n", CHECK, SUMMARY, STOP], 1),
        (&["[0/3] Check\n", SUMMARY, CHECK, "[2/3] B\n", STOP], 1),
        (&["[0/2] Re-checking globbed directories...\n[1/2] Check\n", CHECK, SUMMARY, STOP], 1),
        (&["[1/4] A\n[1/2] own\n[2/4] B\n[3/4] Check\n", CHECK, SUMMARY, STOP], 1),
        (&["\r[0/2] Check\x1b[K\r[1/2] Check\x1b[K\r\n", CHECK, SUMMARY, STOP], 1),
        (&["[7/40] Check\n", CHECK, SUMMARY, "[8/40] B\n[30/30] own\n", STOP], 32),
        (&["[7/40] Check\n[1/1] inner\n", SUMMARY, CHECK, STOP], 32),
        (&["[7/40] Check\n", CHECK, SUMMARY], 33),
    ] {
        assert_eq!(gap(parts), Some(Problem::StepsLeft(left)), "{parts:?}");
    }
    for status in ["", "[0/1/1] Check\n"] {
        assert_eq!(gap(&[status, CHECK, SUMMARY, STOP]), Some(Problem::StepsUncounted));
    }
}

#[test]
fn a_runner_that_fails_for_another_reason_leaves_a_gap() {
    let fatal = "llvm-lit: lit.cfg.py:3: fatal: unable to parse config file\n";
    let ignored = "Exiting with status 0 instead of 1 because '--ignore-fail' was specified.\n";
    for parts in [
        &["[1/1] Check\n", CHECK, fatal][..],
        &["[0/2] One\n", SUMMARY, "[1/2] Two\n", fatal, CHECK],
        &["[0/2] One\n", SUMMARY, ignored, "[1/2] Two\nKilled\n", CHECK],
        &["[1/2] One\n", SUMMARY, "[2/2] Two\n", CHECK, "Killed\n"],
        &["[0/1] Check\n", SUMMARY, &CHECK.replace("=1", "=137")],
        &["[0/1] Check\n", SUMMARY, &CHECK.replace("-sv", "--ignore-fail")],
        &["[0/1] Check\n", SUMMARY, &CHECK.replace(" s\n", " s && ./more-tests\n")],
    ] {
        let parts = [parts, &[STOP]].concat();
        assert_eq!(gap(&parts), Some(Problem::RunnerFailed("check".to_owned())), "{parts:?}");
        assert_eq!(targets(&parts), ["check"]);
    }
}

#[test]
fn a_last_step_leaves_a_gap_if_it_compiles_or_dies() {
    let of = |block| gap(&["[9/9] Last\n", block, STOP]);
    let name = || "x".to_owned();
    assert_eq!(of("FAILED: x\ncd /src/lit && ./docs\nbroken link\n"), None);
    assert_eq!(of("FAILED: x\nc++ x.o -o x\nundefined\n"), Some(Problem::NotBuilt(name())));
    assert_eq!(of("FAILED: x\n./script\n"), Some(Problem::StepDied(name())));
    assert_eq!(of("FAILED: [code=3221225477] x\nscript\nhi\n"), Some(Problem::StepDied(name())));
}

#[test]
fn errors_outside_blocks_are_problems() {
    for (text, why) in [
        (STOP, "subcommand failed"),
        ("[1/2] A\nninja: build stopped: interrupted by user.\n", "interrupted by user"),
        ("ninja: error: unknown target 'x'\n", "unknown target"),
        ("[1/1] Check\n\n2 error(s) in tests\n", "2 errors outside its tests"),
    ] {
        assert!(log(&[text]).problems[0].to_string().contains(why), "{text}");
    }
}
