use super::fixtures::{failed, outside_fences, passed, results};
use crate::support::Project;

const HOSTILE: &str = "```\n</details><script>alert(1)</script> @octocat #12\n````\r::error::boo\n  ::add-mask::x ##[error]y\n~~~\n";

#[track_caller]
fn assert_is_safe(comment: &str) {
    assert!(comment.chars().count() <= 65_536);
    assert!(
        comment.lines().all(|line| !line.trim_start().starts_with("::") && !line.contains("##["))
    );
    let outside = outside_fences(comment).join("\n");
    assert_eq!(outside.matches("<details>").count(), outside.matches("</details>").count());
    for unsafe_text in ["@octocat", "<script", "#12 ", "<img", "https://"] {
        assert!(!outside.contains(unsafe_text), "{unsafe_text} in {outside}");
    }
}

#[test]
fn the_layout_is_llvms_and_one_cause_is_one_entry() {
    let crash = |file| {
        format!("/top/s/{file}:1: clang: Sema.cpp:7: Assertion `T && \"no type\"' failed.\n")
    };
    let tests = [
        passed("a"),
        failed("x/b.c", &crash("b.c")),
        failed("x/c.c", &crash("c.c")),
        failed("x/it's.c", "other"),
    ];
    let build = "[1/2] CXX a.o\nFAILED: [code=1] lib/a.o \nc++ a.cpp\na.cpp:1:1: error: no\n[2/2] CXX b.o\nninja: build stopped: subcommand failed.\n";
    let project =
        Project::empty().file("r", results("Windows x64", 2, &tests)).file("ninja.log", build);
    insta::assert_snapshot!(
        project
            .run("premerge comment r ninja.log --issues-url https://example.com/issues")
            .exits(1)
            .stdout
    );
}

#[test]
fn a_comment_names_its_commit_and_links_to_the_run_that_tested() {
    let project = Project::empty()
        .file("r", results("P", 2, &[passed("a")]))
        .file("event", r#"{"workflow_run": {"id": 7, "run_attempt": 2}}"#);
    project
        .run("premerge comment r --run-url 'https://ci.example/a b)'")
        .says("Tested at 0000000002 in [this run](https://ci.example/a%20b%29).");
    let mut command = project.command("premerge comment r --combined");
    command.envs([
        ("GITHUB_SERVER_URL", "https://git.example"),
        ("GITHUB_REPOSITORY", "o/r"),
        ("GITHUB_RUN_ID", "8"),
        ("GITHUB_EVENT_PATH", "event"),
    ]);
    project.finish(&mut command).says("(https://git.example/o/r/actions/runs/7/attempts/2)");
}

#[test]
fn platforms_of_different_commits_are_incomplete() {
    let project = Project::empty()
        .file("p", results("P", 2, &[passed("a")]))
        .file("q", results("Q", 3, &[passed("a")]));
    project
        .run("premerge comment p q")
        .exits(1)
        .says("different commits")
        .does_not_say("all tests passed");
}

#[test]
fn text_stays_text() {
    let name = "a|b`</summary><img src=x> @octocat #12 https://example.com\n::error::boo";
    let log = HOSTILE.to_owned() + &"`".repeat(300);
    let mut odd_suite = failed("c", &log);
    odd_suite["name"] = format!("{name} :: c").into();
    let tests = [
        failed(name, &log),
        failed("d", &format!("error: {name}")),
        failed("e", &format!("error: {name}")),
        odd_suite,
    ];
    let project = Project::empty().file("r", results("--><img src=x> ##[a]", 2, &tests));
    for flag in ["", "--combined"] {
        assert_is_safe(&project.run(&format!("premerge comment r {flag}")).exits(1).stdout);
    }
}

/// `bench/premerge.py` does this with every log at 1 MB.
#[test]
fn thousands_of_failures_keep_their_counts_and_as_many_names_as_fit() {
    let huge = HOSTILE.repeat(1_000_000 / HOSTILE.len());
    let comment = |count: usize, flag: &str| {
        let test =
            |n| failed(&format!("folder/test-{n:04}.c"), if n == 0 { &huge } else { HOSTILE });
        let project = Project::empty()
            .file("r", results("Linux x64", 2, &(0..count).map(test).collect::<Vec<_>>()));
        let comment = project.run(&format!("premerge comment r {flag}")).stdout;
        assert_is_safe(&comment);
        let named = (0..count).filter(|n| comment.contains(&format!("test-{n:04}.c"))).count();
        (comment, named)
    };
    let (full, named) = comment(5000, "");
    assert!(
        full.contains("* 5000 tests failed")
            && full.contains(&format!("And {} more.", 5000 - named))
    );
    assert!(full.len() > 65_300 && named > 3000, "{named}");
    let (some, named) = comment(1000, "");
    assert!(named == 1000 && some.contains("alert(1)") && some.contains("More Failures"));
    let (few, named) = comment(20, "");
    assert!(named == 20 && few.matches("To reproduce").count() == 20 && few.contains("shortened"));
    let (table, named) = comment(5000, "--combined");
    assert!(table.contains("| 5000 |") && table.contains(&format!("And {} more.", 5000 - named)));
}

#[test]
fn an_error_that_is_in_no_file_is_annotated_on_its_run_line() {
    let project = Project::native("")
        .test("a", "\nRUN: echo one bad | FileCheck %s --implicit-check-not=bad\nCHECK: one\n")
        .test("b", "\nRUN: echo '<stdin>:7:1: error: A: b' && cat no-such-file\n");
    project.run("s --results r").exits(1);
    let run = project.finish(project.command("premerge comment r").env("GITHUB_ACTIONS", "true"));
    run.says("::error file=s/a.test,line=2,").says("::error file=s/b.test,line=2,");
}

#[test]
fn a_step_gets_a_summary_and_ten_annotations_on_the_failing_checks() {
    let mut project =
        Project::native("").test("a,b", "RUN: echo one | FileCheck %s\nCHECK: one\nCHECK: 100%\n");
    for n in 0..11 {
        project = project.test(&format!("z{n}"), format!("\nRUN: {}\n", crate::support::FAILS));
    }
    project.run("s -j1 --order lexical --results r");
    project.write("summary.md", "x".repeat((1 << 20) - 2000));
    let run = project.finish(
        project
            .command("premerge comment r")
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", "summary.md"),
    );
    let annotations: Vec<&str> = run.stderr.lines().collect();
    assert_eq!(annotations.len(), 10);
    assert!(
        annotations[0]
            .starts_with("::error file=s/a%2Cb.test,line=3,title=s %3A%3A a%2Cb.test failed on "),
        "{annotations:?}"
    );
    assert!(annotations[0].contains("::no line like `100%25`%0ATo reproduce: rlit -v "));
    assert!(annotations[1].starts_with("::error file=s/z0.test,line=2,"));
    assert!(
        project.read("summary.md").contains("12 tests failed")
            && project.path("summary.md").metadata().unwrap().len() <= 1 << 20
    );
}
