//! Reports in the shapes that other test runners write.

use crate::formats::{Report, read};

/// Each test as `name=CODE`, and then each problem.
fn facts(xml: &str) -> Vec<String> {
    let report: Report = read(xml.as_bytes());
    let tests = report.tests.iter().map(|test| format!("{}={}", test.id, test.result.code.name()));
    tests.chain(report.problems.iter().map(ToString::to_string)).collect()
}

fn output(xml: &str) -> String {
    let report: Report = read(xml.as_bytes());
    assert_eq!(report.problems, []);
    report.tests[0].result.text()
}

#[test]
fn a_name_has_the_suites_that_its_class_does_not_tell() {
    for (suite, class, name) in [
        ("LLVM", "LLVM.CodeGen/X86", "LLVM.CodeGen/X86/t"),
        ("Math", "Math", "Math/t"),
        ("pytest", "tests.test_a", "tests.test_a/t"),
        ("a.B-20260102030405", "a.B", "a.B/t"),
        ("reader", "test", "reader/test/t"),
        ("read", "reader", "read/reader/t"),
        ("reader", "", "reader/t"),
    ] {
        let test = format!("<testcase classname='{class}' name='t'/>");
        let xml = format!(
            "<testsuites name='run'><testsuite name='{suite}'>{test}</testsuite></testsuites>"
        );
        assert_eq!(facts(&xml), [format!("{name}=PASS")]);
    }
    let nested = "<testsuites><testsuite name='a'><testsuite name='b'><testcase name='t'/></testsuite>\
        <testcase name='t'/></testsuite><testcase name='t'/></testsuites>";
    assert_eq!(facts(nested), ["a/b/t=PASS", "a/t=PASS", "t=PASS"]);
}

#[test]
fn each_suite_must_list_what_it_counts() {
    let failed = "<testcase name='t'><failure/></testcase>";
    let suites = |counts: &str, inside: &str| {
        let first = format!("<testsuite name='a' failures='1'>{failed}</testsuite>");
        facts(&format!(
            "<testsuites failures='2'>{first}<testsuite name='b' {counts}>{inside}</testsuite></testsuites>"
        ))
    };
    assert_eq!(
        suites("errors='1'", ""),
        ["a/t=FAIL", "the suite b counts 1 failure, but lists none"]
    );
    assert_eq!(
        suites("failures='1' errors='1'", failed)[2],
        "the suite b counts 2 failures, but lists 1"
    );
    assert_eq!(suites("", ""), ["a/t=FAIL", "the report counts 2 failures, but lists 1"]);
    let twice = "<testcase name='t'><failure/><error/></testcase>";
    assert_eq!(suites("failures='1' errors='1'", twice), ["a/t=FAIL", "b/t=FAIL"]);
    let node = "<testsuites><testsuite name='p' failures='0'><testcase name='c'/></testsuite><!-- fail 1 --></testsuites>";
    assert_eq!(facts(node), ["p/c=PASS", "the report counts 1 failure, but lists none"]);
}

#[test]
fn a_failure_is_tolerated_only_if_the_test_is_marked() {
    let may_fail = "<skipped message='TEST_CASE tagged with !mayfail'/>";
    for (counts, mark, expected) in [
        ("failures='0'", "<skipped/>", &["t=XFAIL"][..]),
        ("failures='0'", "", &["t=FAIL"]),
        ("", "<skipped/>", &["t=FAIL"]),
        ("failures='0' errors='1'", "<skipped/>", &["t=FAIL"]),
        ("failures='1'", "<skipped type='todo'/>", &["t=XFAIL"]),
        ("failures='1'", may_fail, &["t=XFAIL", "the report counts 1 failure, but lists none"]),
    ] {
        let xml = format!(
            "<testsuite {counts}><testcase name='t'>{mark}<failure/></testcase></testsuite>"
        );
        assert_eq!(facts(&xml), expected, "{xml}");
    }
}

#[test]
fn ctest_fails_what_it_could_not_start() {
    let report = |status: &str, inside: &str| {
        let test =
            format!("<testcase name='t' classname='t' status='{status}'>{inside}</testcase>");
        format!("<testsuite name='(empty)' failures='0'>{test}</testsuite>")
    };
    for (status, why, code) in [
        ("notrun", "Unable to find executable", "FAIL"),
        ("notrun", "Fixture dependency failed", "FAIL"),
        ("notrun", "SKIP_RETURN_CODE=77", "SKIPPED"),
        ("notrun", "SKIP_REGULAR_EXPRESSION_MATCHED", "SKIPPED"),
    ] {
        assert_eq!(
            facts(&report(status, &format!("<skipped message='{why}'/>"))),
            [format!("t/t={code}")]
        );
    }
    assert_eq!(facts(&report("disabled", "")), ["t/t=SKIPPED"]);
    assert_eq!(facts(&report("fail", "")), ["t/t=FAIL"]);
    let missing = "<skipped message='Required Files Missing'/><system-out>/b/data</system-out>";
    assert_eq!(output(&report("notrun", missing)), "Required Files Missing\n/b/data");
}

#[test]
fn a_failure_that_is_no_tests_has_a_name_and_is_a_problem() {
    for (inside, name) in [
        ("<error message='no database'>trace</error>", "s/(outside any test)"),
        ("<testcase name='' classname=''><failure/></testcase>", "s/(outside any test)"),
        (
            "<testcase name='TestA'><failure>\npanic: no\ngoroutine 7</failure></testcase>",
            "s/TestA",
        ),
        (
            "<testcase classname='' name='a.b'><error message='collection failure'/></testcase>",
            "s/a.b",
        ),
        ("<testcase name='b.js' failure='test failed'><failure/></testcase>", "s/b.js"),
        (
            "<testcase name='t' status='run'><error>\nSIGSEGV - Segmentation violation signal\n</error></testcase>",
            "s/t",
        ),
    ] {
        let problem = format!("the failure of {name} may have kept tests from running");
        let xml = format!("<testsuite name='s' errors='1'>{inside}</testsuite>");
        assert_eq!(facts(&xml), [format!("{name}=FAIL"), problem]);
    }
    let report: Report =
        read(&b"<testsuite><error message='no database'>trace</error></testsuite>"[..]);
    assert_eq!(report.tests[0].result.text(), "no database\ntrace");
}

#[test]
fn pytests_attempts_are_one_test_and_its_abort_is_none() {
    let xml = "<testsuite name='pytest'><testcase name='a'/><testcase name='b'/><testcase name='a'/>\
        <testcase name='b'><failure/></testcase><testcase time='0'/></testsuite>";
    assert_eq!(
        facts(xml),
        ["a=FLAKYPASS", "b=FAIL", "the run was aborted in a test that has no result"]
    );
}

#[test]
fn a_reference_that_xml_forbids_stays_as_text() {
    let text = "a&#0;&lt; &nbsp;&#xD83D; b & c\x01";
    let expected = "a&#0;< &nbsp;&#xD83D; b & c␁";
    for failure in [format!("<failure message='{text}'/>"), format!("<failure>{text}</failure>")] {
        assert_eq!(
            output(&format!("<testsuite><testcase name='t'>{failure}</testcase></testsuite>")),
            expected
        );
    }
}

#[test]
fn a_second_report_in_a_file_does_not_hide_the_firsts_stop() {
    let xml = "<testsuites rlit-unfinished='2'/><testsuites><testcase name='t'/></testsuites>";
    assert_eq!(facts(xml), ["t=PASS", "the run was cut short, and 2 tests did not finish"]);
}

#[test]
fn suites_have_limits() {
    assert!(
        facts(&format!("<testsuite name='{}'>", "s".repeat(4097)))[0].contains("limit of 4096")
    );
    assert!(facts(&"<testsuite name='s'>".repeat(65))[0].contains("limit of 64"));
}
