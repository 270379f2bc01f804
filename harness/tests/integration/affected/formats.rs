//! Tests of a format that is written in Python. Its code is not traced, and runs each time instead.

use super::affected;
use crate::support::Project;

const BOTH_PASS: &str = "a=PASS b=PASS";

fn recorded(body: &str) -> Project {
    let project = Project::subclass(body)
        .file("in", "1")
        .file("word", "true")
        .test("a", "RUN: grep 1 %S/../in > %t && cat %t")
        .test("b", "RUN: %word");
    affected(&project, "").has_verdicts(BOTH_PASS);
    project
}

const READS_WORD: &str = "word = open(test.suite.source_root + '/../word').read()\n\
                          test.config.substitutions.append(('%word', word))\n";

#[test]
#[ignore = "needs the lit package"]
fn a_test_runs_when_its_script_or_what_that_reads_has_changed() {
    let project = recorded(&format!("{READS_WORD}return run()"));
    affected(&project, "").exits(0).says("running 0 of 2 tests");
    project.write("in", "2");
    affected(&project, "").has_verdicts("a=FAIL").says("in changed");
    project.write("in", "1");
    project.write("word", "false");
    affected(&project, "").has_verdicts("a=PASS b=FAIL").says("b.test: its commands");
}

#[test]
#[ignore = "needs the lit package"]
fn a_format_that_comes_to_do_more_than_its_script_runs_every_test() {
    let project = recorded(&format!("{READS_WORD}return run()"));
    for (body, verdicts, reason) in [
        (
            "r = run()\nreturn T.Result(T.FAIL) if '# | 1' in r.output else r",
            "a=FAIL b=PASS",
            "does more",
        ),
        ("return max(map(lambda _: run(), 'ab'), key=id)", BOTH_PASS, "does more"),
        (
            "try: return run()\nfinally: assert test.path_in_suite[0] < 'b'",
            "a=PASS b=UNRESOLVED",
            "does more",
        ),
        (
            "open(test.getSourcePath() + '.log', 'x').close()\nreturn run()",
            BOTH_PASS,
            "changes files",
        ),
        ("os.mkdir(test.getSourcePath() + '.dir')\nreturn run()", BOTH_PASS, "changes files"),
        ("subprocess.run('true')\nreturn run()", BOTH_PASS, "starts processes"),
        (
            "return R._runShTest(test, lit_config, False, ['true'], test.getSourcePath())",
            BOTH_PASS,
            "keeps %t outside",
        ),
        ("test.xfails.append('*')\nreturn run()", "a=XPASS b=XPASS", "does not pass it"),
        ("return T.Result(T.FAIL) or run()", "a=FAIL b=FAIL", "does not pass it"),
    ] {
        project.write_subclass(&format!("{READS_WORD}{body}"));
        affected(&project, "").has_verdicts(verdicts).says(reason);
        project.write_subclass(&format!("{READS_WORD}return run()"));
        affected(&project, "").has_verdicts(BOTH_PASS);
        affected(&project, "").says("running 0 of 2 tests");
    }
}

#[test]
#[ignore = "needs the lit package"]
fn a_script_that_did_not_run_gets_no_record() {
    // Only a rehearsal has an alarm, so only the other script ever runs.
    let body = "import signal\nword = 'false' if signal.alarm(0) else 'true'\n\
                test.config.substitutions.append(('%word', word))\nreturn run()";
    affected(&recorded(body), "").has_verdicts("b=PASS").says("other commands each time");
}

#[test]
#[ignore = "needs the lit package"]
fn the_formats_variables_are_as_if_each_test_ran_once() {
    let body = "seen = vars(R).setdefault('seen', [])\nassert test.path_in_suite not in seen\n\
                seen.append(test.path_in_suite)\n";
    affected(&recorded(&format!("{body}{READS_WORD}return run()")), "").says("running 0 of 2");
}

#[test]
#[ignore = "needs the lit package"]
fn an_input_that_the_format_writes_for_another_test_is_noticed() {
    let body = "top = test.suite.source_root + '/../'\n\
                if test.path_in_suite[0] == 'b.test': open(top + 'in', 'w').write(open(top + 'word').read())\n";
    let project = recorded(&format!("{READS_WORD}return run()"));
    project.write_subclass(&format!("{body}{READS_WORD}return run()"));
    affected(&project, "").exits(2).says("a.test was left out, but it depends on $ROOT/in");
    affected(&project, "").has_verdicts("a=FAIL b=PASS");
}
