//! What is written is read back, and no damaged or stopped file looks whole.

use super::native::{Header, Plan, TestFiles, Writer};
use super::*;
use crate::{Note, Output, TestCode, TestId, TestResult};

const TRANSCRIPT: &str = "Exit Code: 1\n\nCommand Output (stdout):\n--\n# RUN: at line 2\ncc\n\
    # executed command: cc\n# .---command stderr------------\n# | a ]]> é\n\
    # `-----------------------------\n# error: command failed with exit status: 1\n\n--\n";

fn read_bytes(file: impl AsRef<[u8]>) -> Report {
    read(file.as_ref())
}

fn problems(file: impl AsRef<[u8]>) -> String {
    read_bytes(file).problems.iter().map(|problem| format!("{problem}\n")).collect()
}

/// The results file, lit's JSON and JUnit of one run.
fn files(tests: &[(&str, TestResult)], status: RunStatus) -> [String; 3] {
    let tests = tests.iter().map(|(name, result)| RunTest {
        id: TestId::parse(name),
        suite_number: 0,
        result,
    });
    let run = Run { tests: tests.collect(), seconds: 1.0, status };
    let mut files = [const { Vec::new() }; 3];
    let header = Header { rlit_results: 1, host: "P".to_owned(), ..Header::default() };
    let mut writer = Writer::new(&mut files[0], &header).unwrap();
    writer
        .plan(Plan { tests: run.tests.len(), shard: None, no_execute: status.no_execute })
        .unwrap();
    for test in &run.tests {
        writer.add(&test.id, test.result, None, TestFiles::default).unwrap();
    }
    writer.end(1.0, status).unwrap();
    write(OutputFormat::LitJson, &run, &mut files[1]).unwrap();
    write(OutputFormat::Junit, &run, &mut files[2]).unwrap();
    files.map(|file| String::from_utf8(file).unwrap())
}

fn two_passes() -> [String; 3] {
    let pass = TestResult::new(TestCode::Pass, "");
    files(&[("s :: a", pass.clone()), ("s :: b", pass)], RunStatus::default())
}

#[test]
fn each_format_gives_back_the_same_tests() {
    let tests = [
        ("my.s :: a", TestResult::new(TestCode::FlakyPass, "")),
        ("my.s :: v1.2/<b>.c", TestResult::new(TestCode::Fail, Output::parse(TRANSCRIPT))),
        ("my.s :: w", TestResult::new(TestCode::Fail, "\x1b[31mred\r\n\0 \u{ffff}\n")),
        ("my.s :: x", TestResult::new(TestCode::Xfail, "")),
    ];
    let facts = files(&tests, RunStatus::default()).map(|file| {
        let report = read_bytes(file);
        assert_eq!(report.problems, []);
        assert_eq!(report.tests[1].result.output.failing_step().unwrap().line, Some(2));
        let facts = |it: ReportedTest| (junit::full_name(&it.id), it.result.code, it.output_hash);
        Vec::from_iter(report.tests.into_iter().map(facts))
    });
    assert_eq!(facts[0][1].0, "my-s.v1_2/<b>.c");
    assert_ne!(facts[0][1].2, facts[0][2].2);
    assert_eq!((&facts[0], &facts[0]), (&facts[1], &facts[2]));
}

#[test]
fn recorded_steps_count_only_while_they_give_the_text() {
    let Output::Transcript(mut steps) = Output::parse(TRANSCRIPT) else { panic!() };
    steps.was_parsed = false;
    let mut result = TestResult::new(TestCode::Fail, *steps);
    result.notes.push(Note::RerunPassed);
    let [file, ..] = files(&[("s :: a", result.clone())], RunStatus::default());
    let read_back = |file: &str| read_bytes(file).tests.remove(0).result;
    assert_eq!(
        (read_back(&file).output, read_back(&file).notes),
        (result.output.clone(), result.notes.clone())
    );
    assert_eq!(read_back(&file.replace("rerun_passed", "unknown")).text(), result.text());
    assert_eq!(
        read_back(&file.replace("# | a", "# | b")).text(),
        result.text().replace("# | a", "# | b")
    );
}

#[test]
fn no_part_of_a_file_looks_whole() {
    for file in two_passes() {
        assert_eq!(problems(&file), "");
        for length in 0..file.trim_end().len() {
            assert_ne!(problems(&file[..length]), "", "{}", &file[..length]);
        }
    }
}

#[test]
fn each_format_keeps_how_its_run_fell_short() {
    let tests = [("s :: a", TestResult::new(TestCode::Pass, ""))];
    for (status, why, kept) in [
        (RunStatus { unfinished: 2, ..RunStatus::default() }, "cut short, and 2 tests", 1),
        (RunStatus { errors: 1, ..RunStatus::default() }, "1 error outside its tests", 1),
        (RunStatus { no_execute: true, ..RunStatus::default() }, "passes mean nothing", 0),
    ] {
        for file in files(&tests, status) {
            assert!(problems(&file).contains(why), "{file}");
            assert_eq!(read_bytes(&file).tests.len(), kept);
        }
    }
}

#[test]
fn a_googletest_shard_that_died_is_a_problem_in_each_format() {
    for (end, has_died) in [("shard JSON output does not exist: a", true), ("", false)] {
        let output = format!("Script(shard):\n--\n./Tests\n--\n\n--\nexit: 1\n--\n{end}");
        let tests = [("s :: ./Tests/0/2", TestResult::new(TestCode::Fail, Output::parse(&output)))];
        for file in files(&tests, RunStatus::default()) {
            assert_eq!(problems(&file).contains("kept tests from running"), has_died, "{file}");
        }
    }
}

#[test]
fn a_skip_in_a_complete_run_of_rlits_is_no_stop() {
    let tests = [("s :: a.test", TestResult::new(TestCode::Skipped, ""))];
    assert_eq!(problems(&files(&tests, RunStatus::default())[2]), "");
}

#[test]
fn in_lits_junit_only_a_googletest_case_may_have_skipped_itself() {
    for (class, name, is_stopped) in [
        ("s.s", "a.test", true),
        ("s.s", "a", true),
        ("s.x/y", "a", true),
        ("s.x/y/z", "a-b", true),
        ("Unit.ADT/_/ADTTests/3", "8", true),
        ("Unit.Exec/Orc/_", "OrcTests", true),
        ("Unit._/MathTests/Int", "Divides", false),
        ("Unit.ADT/_/ADTTests/Sizes/Vector", "Grows/3", false),
        ("Unit.ADT/Release/ADTTests_exe/Typed/0", "Grows", false),
    ] {
        let test = format!("<testcase classname='{class}' name='{name}'>");
        let file =
            format!("<testsuite>{test}<skipped message='User interrupt'/></testcase></testsuite>");
        assert_eq!(problems(file).contains("cut short"), is_stopped, "{class} {name}");
    }
}

#[test]
fn a_bad_file_gives_its_line_and_the_cause() {
    let [good, json, _] = two_passes();
    let without_a: String = good.split_inclusive('\n').filter(|it| !it.contains(":: a")).collect();
    for (file, why) in [
        (
            &*good.replace("\"rlit_results\":1", "\"rlit_results\":2"),
            "line 1: the file has version 2",
        ),
        (&good.replace("[]", "[\"--help\"]"), "line 1: a commit is not"),
        (&good.replacen("\"code\"", "\"cod\"", 1), "line 3: missing field `code`\n"),
        (&good.repeat(2), "line 6: there is more after"),
        (&without_a, "1 result of the 2 written"),
        (&json.replacen("\"code\"", "\"cod\"", 1), "line 14: missing field `code`\n"),
        ("<testsuite>\n<testcase name='a'/>\n</wrong>", "line 3: "),
        (
            "<testsuite failures='1'><testcase name='a'/></testsuite>",
            "counts 1 failure, but lists none",
        ),
        ("<html/>", "not JUnit XML"),
        ("hello", "not rlit's results"),
        (" \n", "the file is empty"),
    ] {
        assert!(problems(file).contains(why), "{}", problems(file));
    }
}

#[test]
fn a_byte_order_mark_or_a_stray_byte_loses_nothing() {
    for file in two_passes() {
        let marked = format!("\u{feff}{file}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let (before, after) = file.split_at(file.rfind("b\"").unwrap());
        let stray = [before.as_bytes(), b"\xfc", after.as_bytes()].concat();
        for bytes in [marked.into_bytes(), utf16, stray] {
            let report = read_bytes(bytes);
            assert_eq!((report.tests.len(), report.problems), (2, Vec::new()));
        }
    }
}

#[test]
fn lits_json_may_hold_what_json_forbids() {
    let json =
        "{\"tests\": [{\"code\": \"FAIL\", \"name\": \"s :: a\\udcfc\", \"output\": \"\x07 ok\"}]}";
    assert_eq!(read_bytes(json).tests[0].result.text(), "␇ ok");
}
