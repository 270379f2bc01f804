//! The rules of advice, and the database's promises.

use std::process::Stdio;

use serde_json::Value;

use super::fixtures::{commit, failed, passed, results};
use crate::support::{Project, Run};

fn record(project: &Project, number: usize, tests: &[Value], flags: &str) {
    project.write("main", results("P", number, tests));
    project.run(&format!("premerge record --history h.db main {flags}")).exits(0);
}

/// A word for each commit from 1, with a letter for each run: `p` passed, `r` passed on a retry,
/// `f` failed, `o` failed in another way, `n` did not run the test.
fn main_with(commits: &str) -> Project {
    let project = Project::empty();
    for (number, runs) in (1..).zip(commits.split(' ')) {
        for run in runs.chars() {
            let mut test = match run {
                'p' | 'r' => passed("a"),
                'f' => failed("a", "boom"),
                'o' => failed("a", "bang"),
                _ => passed("other"),
            };
            if run == 'r' {
                test["code"] = "FLAKYPASS".into();
            }
            record(&project, number, &[test], "");
        }
    }
    project
}

fn advise(project: &Project, base: usize, test: Value, flags: &str) -> Run {
    project.write("proposed", results("P", base + 1, &[test]));
    project.run(&format!("premerge comment --history h.db --fail-on new proposed {flags}"))
}

#[test]
fn recorded_runs_reach_the_rules() {
    for (commits, exit_code, reason) in [
        ("p f f", 0, "Fails the same way at 0000000003 (the base), and has since 0000000002."),
        ("f o", 1, "in another way"),
        ("f n", 1, "No result is recorded"),
        ("p r", 1, "on a retry"),
        ("p pf p", 0, "1 of 4 recent runs (25%), and both passed and failed at 0000000002"),
        ("f f p", 1, "It passed at 0000000003 (the base)."),
        ("f", 0, "since 0000000001 or earlier"),
        ("pf f f", 0, "Fails the same way"),
        ("p po p", 1, "It passed"),
        // Without a repository, three could be relands.
        ("p f p f p f p", 1, "It passed"),
        ("p f p f p f p f p f p f p", 0, "failed between two passes 6 times"),
    ] {
        let base = commits.split(' ').count();
        advise(&main_with(commits), base, failed("a", "boom"), "").exits(exit_code).says(reason);
    }
}

#[test]
fn doubt_makes_a_failure_new() {
    let project = main_with("pf p");
    let mut retried = failed("a", "boom");
    retried["failure"]["attempts"] = 3.into();
    advise(&project, 2, retried, "").exits(1).says("failed on every retry");
    advise(&project, 2, failed("a", "boom"), "--flaky-days 0").exits(1);
    project.write("changed", "s/a\n");
    advise(&project, 2, failed("a", "boom"), "--changed-files changed")
        .exits(1)
        .says("this change edits s/a");
    advise(&project, 9, failed("a", "boom"), "")
        .exits(1)
        .says("No ancestor of the base is recorded");

    record(&project, 3, &[failed("a", "boom"), failed("silent", "")], "");
    advise(&project, 3, failed("silent", ""), "").exits(1).says("no output to compare");
    // Another platform's runs tell how commits follow each other, and no more.
    for number in [4, 5] {
        project.write("other", results("Q", number, &[failed("a", "boom")]));
        project.run("premerge record --history h.db other").exits(0);
    }
    advise(&project, 5, failed("a", "boom"), "--flaky-days 0")
        .exits(1)
        .says("(2 commits before the base), but this clone does not show");
    advise(&project, 5, failed("a", "boom"), "--max-distance 1").exits(1).says("too far back");
}

#[test]
fn one_timeout_proves_little() {
    let mut timeout = failed("a", "late");
    timeout["code"] = "TIMEOUT".into();
    let project = main_with("p");
    record(&project, 2, &[timeout.clone()], "");
    advise(&project, 2, timeout.clone(), "").exits(1).says("may be a slow machine's");
    record(&project, 3, &[timeout.clone()], "");
    advise(&project, 3, timeout.clone(), "").exits(0).says("Already Failing");

    project.write("rerun", results("P", 4, &[passed("a")]));
    record(&project, 3, &[passed("a")], "");
    advise(&project, 3, timeout.clone(), "rerun").exits(1).says("It passed at");
    record(&project, 2, &[passed("a")], "");
    advise(&project, 3, timeout.clone(), "").exits(1).says("it was not run again");
    advise(&project, 3, timeout, "rerun").exits(0).says("Likely Flaky");
}

#[test]
fn a_flake_must_be_believable_in_the_changes_own_runs() {
    let project = main_with("pf p p p p p p p p p p p p p p p p p p p");
    let write = |file, platform, test| project.write(file, results(platform, 21, &[test]));
    ["f1", "f2", "f3", "f4"].iter().for_each(|file| write(file, "P", failed("a", "boom")));
    write("pass", "P", passed("a"));
    write("elsewhere", "Q", failed("a", "boom"));
    project.write("other-flags", project.read("pass").replacen('{', r#"{"flags":["-Dx"],"#, 1));
    project.write("none", "");
    for (more, exit_code, reason) in [
        ("", 0, "Likely Flaky"),
        ("f1 f2", 1, "failed in all 3 runs"),
        ("f1 pass", 0, "Here it passed on a rerun."),
        ("f1 other-flags", 1, "failed in all 2 runs"),
        ("f1 f2 f3 f4 pass", 1, "failed in 5 of 6 runs"),
        ("pass elsewhere", 1, "it fails on Q too"),
        ("--strict --changed-files none", 1, "it was not run again"),
        ("--strict pass", 1, "does not show what the change edits"),
        ("--strict --changed-files none pass", 1, "does not reach back"),
    ] {
        advise(&project, 20, failed("a", "boom"), more).exits(exit_code).says(reason);
    }
}

#[test]
fn the_oldest_commits_are_dropped_whenever_they_were_recorded() {
    let project = main_with("p p f");
    record(&project, 1, &[passed("a")], "--keep 2");
    advise(&project, 3, failed("a", "boom"), "").exits(0).says("has since 0000000003.");
    assert_eq!(count(&project, "runs"), 2);
}

#[test]
fn a_file_with_no_stem_is_no_tests_module() {
    let junit = r#"<testsuite><testcase classname="app" name="m::b"><failure>boom</failure></testcase></testsuite>"#;
    let project = Project::empty().file("r.xml", junit).file("changed", ".gitignore\n");
    project.run(&format!("premerge record --history h.db --commit {} r.xml", commit(1))).exits(0);
    let advise =
        format!("premerge comment --fail-on new --history h.db --base {} r.xml", commit(1));
    project.run(&format!("{advise} --changed-files changed")).exits(0).says("Already Failing");
}

#[test]
fn later_commits_of_main_do_not_count() {
    advise(&main_with("p p f"), 2, failed("a", "boom"), "")
        .exits(1)
        .says("It passed at 0000000002");
}

#[test]
fn without_a_history_there_is_still_a_report() {
    let project = Project::empty();
    advise(&project, 2, failed("a", "boom"), "").exits(1).says("There is no advice").says("boom");
    advise(&project, 2, passed("a"), "").exits(0);
    assert!(!project.path("h.db").exists());
    project.write("h.db", "not a database, but somebody's notes");
    project.run("premerge record --history h.db proposed").exits(2).says("h.db: ");
    assert_eq!(project.read("h.db"), "not a database, but somebody's notes");
}

#[test]
fn a_later_version_of_the_database_is_refused() {
    let project = main_with("f");
    rusqlite::Connection::open(project.path("h.db"))
        .unwrap()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    project.run("premerge record --history h.db main").exits(2).says("has version 2");
}

#[test]
fn only_mains_own_results_are_recorded() {
    let project = main_with("p");
    project
        .finish(
            project
                .command("premerge record --history h.db main")
                .env("GITHUB_EVENT_NAME", "pull_request"),
        )
        .exits(2);
    project
        .run(&format!("premerge record --history h.db main --commit {}", commit(9)))
        .exits(2)
        .says("not of");
}

fn count(project: &Project, table: &str) -> i64 {
    let database = rusqlite::Connection::open(project.path("h.db")).unwrap();
    database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

#[test]
fn concurrent_writers_store_each_run_once() {
    let project = Project::empty();
    (1..=4).for_each(|number| {
        project.write(&number.to_string(), results("P", number, &[failed("a", "boom")]))
    });
    let start = |n: usize| {
        project
            .command(&format!("premerge record --history h.db {}", n % 4 + 1))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let writers: Vec<_> = (0..8).map(start).collect();
    let runs: Vec<Run> = writers
        .into_iter()
        .map(|writer| project.collect(writer.wait_with_output().unwrap()))
        .collect();
    assert_eq!(
        runs.iter().filter(|run| run.exits(0).stderr.contains("already recorded")).count(),
        4
    );
    assert_eq!(count(&project, "runs"), 4);
}

#[test]
fn old_runs_go_with_the_names_that_only_they_had() {
    let project = Project::empty();
    (1..=4).for_each(|number| {
        record(&project, number, &[passed(&number.to_string()), failed("a", "boom")], "--keep 2")
    });
    assert_eq!(["runs", "failures", "tests"].map(|table| count(&project, table)), [2, 2, 3]);
    advise(&project, 4, failed("a", "boom"), "").exits(0).says("since 0000000003 or earlier");
}

#[test]
fn a_writer_that_is_killed_loses_no_earlier_run() {
    let project = main_with("p f");
    project.write("next", results("P", 3, &[passed("a"), passed("b")]));
    // A reader keeps the writer from finishing, so that it is surely killed in the middle.
    let reader = rusqlite::Connection::open(project.path("h.db")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_row("SELECT count(*) FROM runs", [], |_| Ok(())).unwrap();
    let mut writer = project.command("premerge record --history h.db next").spawn().unwrap();
    crate::support::wait_until(|| project.path("h.db-journal").exists());
    writer.kill().unwrap();
    writer.wait().unwrap();
    drop(reader);
    advise(&project, 2, failed("a", "boom"), "").exits(0).says("since 0000000002");
    project.run("premerge record --history h.db next").exits(0).does_not_say("already");
}
