//! `rlit report`: what it writes, and where. `in_browser` uses the page.

mod browser;
mod in_browser;

use serde_json::{Value, json};

use super::fixtures::{failed, passed, results};
use crate::support::Project;

const HOSTILE: &str = "</script><script>document.title = 'taken'</script><!-- <img src=x onerror=\"document.title = 'taken'\">";
const BUILD_LOG: &str = "[1/2] Building\nFAILED: lib/a.o\ncc -c a.c\na.c:1:1: error: no such type\n\
    ninja: build stopped: subcommand failed.\n";

/// A suite whose one test, `s :: add.test`, expects another type than it gets.
fn suite_with_a_mismatch() -> Project {
    let test =
        "RUN: cat %S/add.out | FileCheck %s\nCHECK: entry\nCHECK-NEXT: %sum = add i64 %a, %b\n";
    Project::native("").test("add", test).file("s/add.out", "entry\n%sum = add i32 %a, %b\nret\n")
}

fn data_of(project: &Project) -> Value {
    let page = project.read("page.html");
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(data).unwrap()
}

fn first_failure(project: &Project) -> Value {
    data_of(project)["platforms"][0]["failures"]["0"][0].take()
}

#[test]
fn the_page_holds_its_data_and_loads_nothing() {
    let tests = [failed("a", HOSTILE), passed(HOSTILE)];
    let project = Project::empty().file("r", results("P", 2, &tests));
    project.run("report r --expect GPU -o page.html").exits(0).says("GPU: No results arrived");
    let page = project.read("page.html");
    assert_eq!((page.matches("</script").count(), page.matches("<!--").count()), (2, 0));
    assert!(page.contains("default-src 'none'"));
    assert_eq!(data_of(&project)["names"][0], format!("s :: {HOSTILE}"));
}

#[test]
fn a_build_step_is_no_test_even_with_a_tests_name() {
    let mut test = passed("");
    test["name"] = "lib/a.o".into();
    let project = Project::empty().file("r", results("P", 2, &[test])).file("log", BUILD_LOG);
    project.run("report r log -o page.html").exits(0);
    let data = data_of(&project);
    assert_eq!((&data["names"], &data["build_steps"]), (&json!(["lib/a.o", "lib/a.o"]), &json!(1)));
    let kind = |row: usize| {
        let outcome = data["platforms"][0]["outcomes"][row].as_u64().unwrap();
        &data["outcomes"][outcome as usize]["kind"]
    };
    assert_eq!([kind(0), kind(1)], ["failed", "passed"]);
}

#[test]
fn a_failed_check_has_its_differing_words_marked() {
    let project = suite_with_a_mismatch();
    project.run("s --results r").exits(1);
    project.run("report r -o page.html").exits(0);
    let lines = &first_failure(&project)["step"]["culprit"]["check"]["lines"];
    let runs = |word| json!([["%sum = add ", false], [word, true], [" %a, %b", false]]);
    assert_eq!(lines[1], json!(["expected", null, runs("i64")]));
    assert_eq!(lines[2], json!(["actual", 2, runs("i32")]));

    let damaged = project.read("r").replace(r#""actual""#, r#"{"unwanted":{"start":90,"end":3}}"#);
    project.write("r", damaged);
    project.run("report r -o page.html").exits(0);
    assert_eq!(first_failure(&project)["step"]["culprit"]["check"]["lines"][2][0], "unwanted");
}

#[test]
fn a_failure_in_lits_text_starts_with_what_its_command_printed() {
    let project = suite_with_a_mismatch();
    project.run("s -o r.json").exits(1);
    project.run("report r.json -o page.html").exits(0);
    let step = &first_failure(&project)["step"];
    assert_eq!(step["label"], "RUN: at line 1");
    assert!(step["culprit"]["output"].as_str().unwrap().contains("CHECK-NEXT: expected string"));
}

#[test]
fn the_page_replaces_no_input_however_that_is_named() {
    let inputs =
        [("in/r", &*results("P", 2, &[passed("a")])), ("in/log", BUILD_LOG), ("in/empty", "")];
    let project = Project::empty().file("changed", "a.c\n").file("h.db", "history");
    inputs.iter().for_each(|(name, contents)| project.write(name, contents));
    let refuses = |args: &str, why| {
        project.run(&format!("report {args}")).exits(2).says(why);
    };
    for (name, _) in inputs {
        refuses(&format!("{name} -o ./in/../{name}"), "is an input");
        refuses(&format!("in -o {name}"), "is an input");
    }
    for name in ["h.db", "changed"] {
        refuses(&format!("in --history h.db --changed-files changed -o {name}"), "is an input");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in/log", project.path("link")).unwrap();
        std::os::unix::fs::symlink("in", project.path("folder")).unwrap();
        for args in ["in -o link", "link -o in/log", "in -o folder/log", "folder -o in/log"] {
            refuses(args, "is an input");
        }
    }
    refuses("in/log -o in/r", "holds test results");
    std::fs::hard_link(project.path("in/log"), project.path("twin")).unwrap();
    project.run("report in -o twin").exits(0);
    refuses("in twin -o twin", "is an input");
    for (name, contents) in inputs {
        assert_eq!(project.read(name), contents);
    }
}

#[test]
fn a_page_of_the_first_release_in_an_input_folder_is_replaced() {
    let released = "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
        <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
        <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
        style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>Test results</title>\n";
    let project =
        Project::empty().file("r", results("P", 2, &[passed("a")])).file("page.html", released);
    project.run("report . -o page.html").exits(0).does_not_say("warning");
    assert_eq!(data_of(&project)["names"], json!(["s :: a"]));
}
