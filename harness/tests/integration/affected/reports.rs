//! A test that was left out is never a pass.

use super::{affected, shell};
use crate::support::Project;

#[test]
fn every_report_has_it_as_skipped_and_is_complete() {
    let project = Project::native("").test("a", "RUN: true").test("b", "RUN: true");
    affected(&project, "").exits(0);
    let files = "-o r.json --xunit-xml-output r.xml --results r.jsonl --resultdb-output db.json";
    insta::assert_snapshot!(
        project.run(&format!("s --affected --show-skipped {files}")).exits(0).stdout
    );
    for (file, mark) in [
        ("r.json", r#""code": "SKIPPED""#),
        ("r.xml", "<skipped"),
        ("r.jsonl", r#""code":"SKIPPED""#),
        ("db.json", r#""status": "SKIP""#),
    ] {
        assert_eq!(project.read(file).matches(mark).count(), 2, "{}", project.read(file));
    }
    for file in ["r.json", "r.xml", "r.jsonl"] {
        let comment = project.run(&format!("premerge comment --fail-on any {file}"));
        comment.exits(0).says("2 tests skipped").does_not_say("all tests passed");
    }
}

#[test]
fn main_is_not_taken_to_have_passed_or_dropped_it() {
    let project = Project::native("").test("a", "RUN: true").test("b", "RUN: true");
    project.write(".gitignore", "Output\n.lit*\n*.jsonl\n*.db*\n");
    let commit = "git add -A; git -c user.name=a -c user.email=a@b.invalid commit -qm x";
    shell(&project, &format!("git init -q -b main; {commit}"));
    for _ in 0..2 {
        affected(&project, "--platform P --results r.jsonl").exits(0);
        project.run("premerge record --history h.db r.jsonl").exits(0);
        shell(&project, &format!("echo >> s/a.test; {commit}"));
    }
    let passes = |test: &str| {
        let timeline =
            project.run(&format!("premerge timeline --history h.db --json 's :: {test}'"));
        timeline.stdout.replace(' ', "").matches(r#""passed":true"#).count()
    };
    assert_eq!([passes("a.test"), passes("b.test")], [2, 1]);
    shell(&project, &format!("git checkout -qb change; echo >> s/a.test; {commit}"));
    affected(&project, "--platform P --results r.jsonl").has_verdicts("a=PASS");
    project.run("premerge comment --history h.db --strict --fail-on new r.jsonl").exits(0);
}

#[test]
fn each_triple_has_a_record_of_its_own_and_lit_opts_can_ask() {
    let project = Project::native("").test("a", "RUN: true %target_triple");
    let run = |triples: &str| {
        project.finish(project.command(&format!("s {triples}")).env("LIT_OPTS", "--affected"))
    };
    run("--triple x86_64-linux-gnu --triple arm-linux-gnu").says("running 2 of 2 tests");
    run("--triple x86_64-linux-gnu --triple aarch64-linux-gnu")
        .says("running 1 of 2 tests")
        .says("PASS: s :: a.test [aarch64");
}
