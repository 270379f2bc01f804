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

const REPORTS: [&str; 5] = ["r.jsonl", "r.json", "r.xml", "r.db", "r.trace"];
const ALL_REPORTS: &str = "--results r.jsonl -o r.json --xunit-xml-output=r.xml --resultdb-output r.db --time-trace r.trace";

fn with_green_reports(project: Project) -> Project {
    let project = project.test("a", "RUN: echo");
    project.run(&format!("s/a.test {ALL_REPORTS}")).exits(0);
    assert_eq!(existing(&project), REPORTS);
    project
}

fn existing(project: &Project) -> Vec<&'static str> {
    REPORTS.into_iter().filter(|name| project.path(name).exists()).collect()
}

#[test]
fn a_run_that_ends_before_its_tests_leaves_no_earlier_report() {
    for args in ["bad", "empty", "s --filter nothing", "s -Doutput_limit=x"] {
        let project = with_green_reports(Project::native(""))
            .file("bad/rlit.yaml", "nonsense")
            .file("empty/rlit.yaml", "suffixes: [.test]");
        project.run(&format!("{args} {ALL_REPORTS}")).exits(2);
        assert_eq!(existing(&project), ["r.jsonl"], "{args}");
        project.run("premerge comment r.jsonl").exits(1).says("Incomplete");
    }
}

#[test]
fn bad_arguments_remove_earlier_reports_and_nothing_else() {
    for args in ["s --no-such-flag", "s -j 0", "s --filter (", "s @missing", ""] {
        let project = with_green_reports(Project::native(""));
        project.run(&format!("{args} {ALL_REPORTS}")).exits(2);
        assert_eq!(existing(&project), [""; 0], "{args}");
        project.run(&format!("{args} -o s/a.test")).exits(2);
        assert_eq!(project.read("s/a.test"), "RUN: echo");
    }
}

#[test]
fn a_command_that_runs_nothing_leaves_the_reports_alone() {
    let project = with_green_reports(Project::native(""));
    let before = REPORTS.map(|name| project.read(name));
    for args in [
        "--show-tests",
        "--show-suites",
        "--show-used-features",
        "--print-script",
        "--print-script --filter nothing",
        "--show-tests --no-such-flag",
        "--help",
        "--version",
    ] {
        project.run(&format!("s {ALL_REPORTS} {args}"));
        assert_eq!(REPORTS.map(|name| project.read(name)), before, "{args}");
    }
}

#[test]
fn a_killed_run_leaves_only_what_it_wrote_itself() {
    let project =
        with_green_reports(Project::native("")).test("b", crate::support::waits_to_be_killed());
    let mut command = project.command(&format!("s/b.test {ALL_REPORTS}"));
    let mut rlit = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    crate::support::wait_until(|| project.path("s/started").exists());
    rlit.kill().and_then(|()| rlit.wait()).unwrap();
    assert_eq!(existing(&project), ["r.jsonl"]);
    project.run("premerge comment r.jsonl").exits(1).says("truncated");
}

#[test]
fn a_run_that_executed_nothing_or_stopped_is_green_in_no_format() {
    let no_execute = Project::python("lit_config.noExecute = True").test("a", "RUN: false");
    let plain = Project::native("").test("a", "RUN: echo");
    let stopped = Project::empty()
        .file("s/rlit.yaml", "suffixes: ['']\nexcludes: [rlit.yaml]")
        .file("s/a", format!("RUN: {}", crate::support::FAILS))
        .file("s/b", "RUN: echo");
    for (project, args, why) in [
        (&no_execute, "", "--no-execute"),
        (&plain, "--no-execute", "--no-execute"),
        (&plain, "--no-execute --report-failures-only", "--no-execute"),
        (&stopped, "-j1 --order=lexical --max-failures 1", "cut short"),
    ] {
        project.run(&format!("s {args} {ALL_REPORTS}"));
        for name in REPORTS {
            let run = project.run(&format!("premerge comment {name}"));
            run.exits(1).says(if REPORTS[..3].contains(&name) { why } else { "Incomplete" });
        }
    }
}

#[cfg(unix)]
#[test]
fn a_device_or_a_fifo_is_written_to_and_never_removed() {
    use std::os::unix::fs::FileTypeExt;
    let project = Project::native("").test("a", "RUN: echo");
    let fifo = project.path("fifo");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    project.run("no-such-suite -o fifo").exits(2);
    assert!(fifo.metadata().unwrap().file_type().is_fifo());
    let reader = std::thread::spawn(|| std::fs::read_to_string(fifo).unwrap());
    project.run("s -o fifo --xunit-xml-output /dev/stdout").exits(0).says("</testsuites>");
    assert!(reader.join().unwrap().contains("s :: a.test"));
}

#[test]
fn the_page_describes_these_results_or_does_not_exist_and_replaces_no_input() {
    let project = Project::native("").test("a", "RUN: echo").file("out/r", "");
    project.run("s --results out/r --platform P").exits(0);
    let results = project.read("out/r");
    for input in ["out", "out/r"] {
        project.run(&format!("report {input} -o out/r")).exits(2).says("is an input");
        assert_eq!(project.read("out/r"), results);
    }
    for mistake in ["--platform Q", "--no-such-flag"] {
        for _ in 0..2 {
            project.run("report out -o out/page.html").exits(0).does_not_say("warning");
        }
        project.run(&format!("report {mistake} out -o out/page.html")).exits(2);
        assert!(!project.path("out/page.html").exists());
    }
}
