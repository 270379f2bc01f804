//! Formats, silencing and exit codes.

use super::{CHECKED, findings_in, findings_of};
use crate::support::Project;

fn project() -> Project {
    let checks = "é\t// CHECK-LABLE: \x1b[31m100%\n; CHECK-DAG-SAME: two\n; WIDE-NOT: a\n; WIDE: b\n; CHECK: {{\\d}}\n";
    Project::native("").test("a,b", format!("{CHECKED}{checks}; REQUIRES: system-linx\n"))
}

fn printed(args: &str) -> String {
    project().run(args).exits(1).stdout.replace("s\\\\a,b", "s/a,b").replace("s\\a,b", "s/a,b")
}

#[test]
fn text() {
    insta::assert_snapshot!(printed("lint s"));
}

#[test]
fn json() {
    insta::assert_snapshot!(printed("lint --format json --disable unused-prefix,regex-escape s"));
}

#[test]
fn github() {
    insta::assert_snapshot!(printed("lint --format github s"));
}

#[test]
fn annotations_are_relative_to_the_workspace() {
    let project = project();
    let mut command = project.command("lint --format github .");
    command.current_dir(project.path("s")).env("GITHUB_WORKSPACE", project.root());
    project.finish(&mut command).says("::error file=s/a%2Cb.test,line=3,");
}

#[test]
fn text_cannot_be_turned_around() {
    let project = Project::native("").test("a", format!("{CHECKED}; CHECK-NEXT a\u{202e}b\n"));
    project.run("lint s").exits(1).says(r"CHECK-NEXT a\u{202e}b");
}

#[test]
fn a_long_line_is_cut() {
    let project = Project::native("")
        .test("a", format!("{CHECKED}; CHECK: {0}{{{{\\d}}}}{0}\n", "é".repeat(5000)));
    let run = project.run("lint s");
    assert!(run.exits(1).says("a.test:3:5012: regex-escape").says("é...\n").stdout.len() < 1500);
}

#[test]
fn a_comment_silences_one_rule_on_the_next_line_or_in_the_file() {
    let slips = "; CHECK-NEXT a\n; CHECK-NEXT b\n";
    let with = |comment: &str| findings_in("", &format!("{CHECKED}; {comment}\n{slips}"));
    assert_eq!(with("rlit-lint-allow(unused-prefix, missing-colon) since"), "5 missing-colon");
    assert_eq!(with("rlit-lint-allow(unused-prefix)"), "4 missing-colon, 5 missing-colon");
    assert_eq!(with("rlit-lint-allow-file(missing-colon)"), "");
}

#[test]
fn a_silenced_or_disabled_finding_is_not_fixed_and_the_test_still_passes() {
    let test =
        format!("{CHECKED}; rlit-lint-allow(missing-colon)\n; CHECK-NEXT two\n; CHECK : two\n");
    let project = Project::native("").test("a", &test);
    assert!(findings_of(&project, "--fix --disable space-before-colon s").is_empty());
    assert_eq!(project.read("s/a.test"), test);
    project.run("s").has_verdicts("a=PASS");
}

#[test]
fn trouble_exits_2() {
    let project = Project::native("").test("a", CHECKED);
    project.run("lint s").exits(0).says("0 findings in 1 file");
    project.run("lint nowhere").exits(2).says("did not discover any tests");
    project.run("lint --disable nothing s").exits(2).says("missing-colon");
    Project::native("nonsense: 1").test("a", CHECKED).run("lint s").exits(2).says("nonsense");
}

#[test]
fn run_lines_that_cannot_be_expanded_are_a_warning() {
    let project =
        Project::native("").test("a", "; REDEFINE: %{x} = 1\n; RUN: true\n; IDLE-NOT: a\n");
    project.run("lint s").exits(0).says("a.test:1: the RUN lines are not linted");
}
