//! Files that rlit df673fe wrote stay readable, and their failures are still recognised.
//! `released/record.sh` says how they were made.

use super::fixtures::commit;
use crate::support::Project;

const REPORTS: [&str; 3] = ["r.jsonl", "r.json", "r.xml"];
const NINJA_LOG: &str = "FAILED: [code=1] lib/a.o\nc++ -c a.cpp\na.cpp:1:1: error: no\n";

fn with_released_files() -> Project {
    Project::empty()
        .file("history.db", include_bytes!("released/history.db"))
        .file("r.jsonl", include_bytes!("released/r.jsonl"))
        .file("r.json", include_bytes!("released/r.json"))
        .file("r.xml", include_bytes!("released/r.xml"))
        .file("ninja.log", NINJA_LOG)
}

/// The history has each report under a platform of the report's name.
#[track_caller]
fn assert_all_are_known(project: &Project, platform: &str, files: &str) {
    let flags = format!("--history history.db --base {} --fail-on new", commit(1));
    project
        .run(&format!("premerge comment {flags} --platform {platform} {files} ninja.log"))
        .says("* 1 test passed\n* 1 test skipped\n* 21 tests failed\n* 1 build step failed\n")
        .says("**0 new**, 22 already failing")
        // A program that died left its tests without results, however old its crash is.
        .says("CrashTests/0/1 may have kept tests from running")
        .exits(1);
}

#[test]
fn released_reports_match_the_released_history() {
    let project = with_released_files();
    for report in REPORTS {
        assert_all_are_known(&project, report, report);
    }
    assert_all_are_known(&project, "r.jsonl", "r.xml r.json r.jsonl");
}

#[test]
fn a_released_run_is_not_recorded_twice_and_a_new_one_is_added() {
    let project = with_released_files();
    for report in REPORTS {
        let record = |number| {
            let flags = format!("--history history.db --commit {}", commit(number));
            project.run(&format!("premerge record {flags} --platform {report} {report} ninja.log"))
        };
        record(1).exits(0).says("already recorded");
        record(2).exits(0).does_not_say("already");
        assert_all_are_known(&project, report, report);
    }
}

#[test]
fn only_a_write_migrates_the_released_history() {
    let project = with_released_files();
    let bytes = || std::fs::read(project.path("history.db")).unwrap();
    let ask = |command: &str| project.run(&format!("premerge {command} --history history.db"));
    let tests = ask("health --platform r.jsonl");
    tests.exits(0).says("22 broken, 0 flaky");
    assert_all_are_known(&project, "r.jsonl", "r.jsonl");
    assert!(bytes() == include_bytes!("released/history.db"));
    ask("quarantine 's :: not.test' --until 2999-01-01 --reason why --platform r.json").exits(0);
    assert_eq!(ask("health --platform r.jsonl").stdout, tests.stdout);
    ask("health").says("2999-01-01  r.json");
    assert_all_are_known(&project, "r.jsonl", "r.jsonl");
}

#[test]
fn a_changed_failure_does_not_match_the_released_history() {
    let project = with_released_files();
    let flags = format!("--history history.db --base {} --fail-on new", commit(1));
    for report in REPORTS {
        project.write("changed", project.read(report).replace("mov r1", "mov r3"));
        project
            .run(&format!("premerge comment {flags} --platform {report} changed"))
            .says("**1 new**, 20 already failing")
            .exits(1);
    }
}

/// Other systems' shells and programs word some of these failures differently.
#[cfg(target_os = "linux")]
#[test]
fn todays_failures_match_the_released_history() {
    let project = with_released_files().file("suites.sh", include_bytes!("released/suites.sh"));
    project.finish(std::process::Command::new("sh").arg("suites.sh").current_dir(project.root()));
    project.run("s slow bash unit --results r.jsonl -o r.json --xunit-xml-output r.xml").exits(1);
    for report in REPORTS {
        assert_all_are_known(&project, report, report);
    }
    assert_all_are_known(&project, "r.jsonl", "r.xml r.json r.jsonl");
}
