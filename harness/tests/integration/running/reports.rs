//! JUnit XML and the JSON reports.

use serde_json::Value;

use crate::support::Project;

fn run_with(flags: &str) -> Project {
    let project = Project::native("name: my.suite")
        .file("s/v1.2/noise", b"a<b&c \x1b[0m\0 \xff \xef\xbf\xbf ]]\x1b> \xc3\xa9\n")
        .test("v1.2/bad", "RUN: cat noise\nRUN: count 1")
        .test("flaky", "ALLOW_RETRIES: 1\nRUN: echo >> %t\nRUN: count 2 < %t")
        .test("\"gpu\"".trim_matches(|c| cfg!(windows) && c == '"'), "REQUIRES: gpu && big\nRUN: :")
        .test("good", "RUN: :")
        .test("left-out", "RUN: :");
    project.run(&format!("s --filter-out left {flags}")).exits(1);
    project
}

fn json(project: &Project) -> Value {
    let text = project.read("report");
    assert!(text.is_ascii());
    serde_json::from_str(&text).unwrap()
}

#[cfg(unix)]
#[test]
fn junit_is_well_formed_whatever_tests_print() {
    let report = run_with("--xunit-xml-output report").read("report");
    insta::with_settings!({ filters => vec![(r#"time="[0-9.]+""#, r#"time="0""#)] }, { insta::assert_snapshot!(report) });
}

#[test]
fn json_has_each_test_that_ran() {
    let report = json(&run_with("-o report"));
    let tests = report["tests"].as_array().unwrap();
    let codes: Vec<_> = tests.iter().map(|test| test["code"].as_str().unwrap()).collect();
    assert_eq!(
        codes
            .iter()
            .filter(|code| ["UNSUPPORTED", "FLAKYPASS", "PASS", "FAIL"].contains(code))
            .count(),
        4
    );
    let bad = tests.iter().find(|test| test["name"] == "my.suite :: v1.2/bad.test").unwrap();
    let output = bad["output"].as_str().unwrap();
    assert!(
        output.starts_with("Exit Code: 1\n")
            && output.contains('é')
            && bad["elapsed"].is_f64()
            && tests.len() == 4
    );
}

#[test]
fn the_other_reports() {
    let report = json(&run_with("--resultdb-output report --report-failures-only"));
    assert_eq!(
        (&report["tests"][0]["status"], &report["tests"][1]),
        (&Value::from("FAIL"), &Value::Null)
    );
    assert_eq!(
        json(&run_with("--time-trace-output report"))["traceEvents"].as_array().unwrap().len(),
        3
    );
    let project = run_with("-o report.json --use-unique-output-file-name");
    let names = std::fs::read_dir(project.root())
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(
        names.filter(|name| name.starts_with("report.") && name != "report.json").count(),
        1
    );
}
