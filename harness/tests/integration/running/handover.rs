//! A Python format runs its own code, and the commands that it gives to lit's shell run in rlit's.

use crate::support::{Project, has_ended, wait_until};

const PREPARES: &str = "test.config.substitutions.append(('%word', test.path_in_suite[-1][0]))\n\
                        test.config.environment['MODE'] = 'prepared'\nreturn run()";

#[test]
#[ignore = "needs the lit package"]
fn a_subclass_has_the_verdicts_and_the_failure_view_of_a_plain_shtest() {
    let project = Project::subclass(PREPARES)
        .test("a", "RUN: echo %word | FileCheck %s\nRUN: printenv MODE\nCHECK: a")
        .test("b", "RUN: echo %word is 1 | FileCheck %s\nCHECK: b is 2")
        .test("c", "RUN: false\nXFAIL: *")
        .test("d", "RUN: echo 'open")
        .test("e", "RUN: sh -c '! mkdir %t'\nALLOW_RETRIES: 1")
        .test("f", "RUN: no-such-program")
        .test("g", "RUN: true\nREQUIRES: nothing");
    let run = project.run("s -j1 --glance");
    run.has_verdicts("a=PASS b=FAIL c=XFAIL d=UNRESOLVED e=FLAKYPASS f=FAIL g=UNSUPPORTED");
    run.does_not_say("without rlit's shell");
    assert!(
        run.stdout.lines().any(|line| line.contains("+ ") && line.ends_with("b is 1")),
        "{run:?}"
    );
}

#[test]
#[ignore = "needs the lit package"]
fn the_format_has_the_last_word_and_cleans_up_after_a_timeout() {
    let body = "child = subprocess.Popen(['sleep', '300'])\n\
                open(test.getSourcePath() + '.pid', 'w').write(str(child.pid))\nresult = run()\n\
                open(test.getSourcePath() + '.seen', 'w').write(result.code.name)\n\
                return T.Result(T.FAIL, 'it warned') if '# | warning' in result.output else result";
    let project = Project::subclass(body)
        .test("a", "RUN: echo warning")
        .test("b", "RUN: sleep 300")
        .test("c", "RUN: true");
    let run = project.run("s -v -j1 --order=lexical --timeout 1");
    run.has_verdicts("a=FAIL b=TIMEOUT c=PASS").says("it warned");
    assert_eq!(project.read("s/b.test.seen"), "TIMEOUT");
    wait_until(|| has_ended(&project.read("s/c.test.pid")));
}

#[test]
#[ignore = "needs the lit package"]
fn a_format_that_changes_the_shell_keeps_it() {
    let config = "import lit.TestRunner as R\nstock = R.executeShCmd\n\
                  R.executeShCmd = lambda *a, **k: (int(not stock(*a, **k)[0]), None)";
    let project = Project::python(config).test("a", "RUN: true").test("b", "RUN: false");
    let run = project.run("s");
    run.has_verdicts("a=FAIL b=PASS").says("2 tests of s ran for").says("replaced a part of lit's");
    project.run("s --print-script").exits(2).says("has no script");
}

#[test]
#[ignore = "needs the lit package"]
fn commands_that_run_nothing_see_the_formats_commands() {
    let project = Project::subclass(PREPARES)
        .test("a", "RUN: touch %word.ran")
        .test("b", "RUN: echo | FileCheck %s\nREQUIRES: nothing\nCHECK: b\nCHECK-NXET: c\n");
    project.run("s --print-script").exits(0).says("touch a.ran").says("export MODE=prepared");
    project.run("doctor s").says("1 of 2 tests ready to run").says("would unlock 1 test: b.test");
    project.run("lint s").exits(1).says("b.test:4:");
    assert!(!project.path("s/a.ran").exists());

    let project =
        Project::subclass("os.system('touch ' + test.getSourcePath() + '.ran')\nreturn T.PASS, ''");
    let project = project.test("a", "RUN: true");
    project.run("doctor s").says("Not examined");
    assert!(!project.path("s/a.test.ran").exists());
}

#[test]
#[ignore = "needs the lit package"]
fn a_subclass_is_updated_through_its_own_code() {
    let test = |number| format!("RUN: echo %word is 1 | FileCheck %s\nCHECK: a is {number}\n");
    let project = Project::subclass(PREPARES).test("a", test(2));
    project.run("s --update-tests").has_verdicts("a=FIXED");
    assert_eq!(project.read("s/a.test"), test(1));
}
