//! Corners of lit's behaviour that other projects' configs and tools rely on.

use crate::support::{FAILS, Project};

#[test]
fn a_timeout_below_a_second_is_still_a_timeout() {
    let project = Project::python("config.maxIndividualTestTime = 0.5").test("a", "RUN: sleep 30");
    project.run("s").has_verdicts("a=TIMEOUT");
}

#[test]
fn true_counts_as_one_retry() {
    let project =
        Project::python("config.test_retry_attempts = True").test("a", format!("RUN: {FAILS}"));
    project.run("s").exits(1).says("2 of 2 attempts");
}

#[test]
fn a_local_config_can_change_its_suites() {
    let local = "import builtins\nbuiltins.top.available_features.add('late')\n\
                 builtins.top.substitutions.append(('%late', 'echo'))";
    let project = Project::python("import builtins\nbuiltins.top = config")
        .test("substitution", "RUN: %late")
        .test("feature", format!("REQUIRES: late\nRUN: {FAILS}"))
        .test("sub/copy", "REQUIRES: late\nRUN: echo")
        .file("s/sub/lit.local.cfg", local);
    project.run("s").has_verdicts("feature=FAIL sub/copy=UNSUPPORTED substitution=PASS");
}

#[test]
fn a_config_can_set_what_flags_set() {
    let project = Project::python("lit_config.noExecute = True").test("a", format!("RUN: {FAILS}"));
    project.run("s").has_verdicts("a=PASS");
    let project = Project::python("lit_config.params['output_limit'] = 8");
    project.test("a", "RUN: echo a line that is too long").run("-a s").says("data was truncated");
}

#[test]
fn readfile_is_filled_in_before_its_line_starts() {
    let project = Project::native("")
        .test("earlier", "RUN: echo -n hello > %t\nRUN: echo %{readfile:%t} there")
        .test("same", "RUN: echo -n hello > %t && echo %{readfile:%t}");
    let run = project.run("-a s");
    run.has_verdicts("earlier=PASS same=FAIL").says("# RUN: at line 2\necho hello there\n");
    run.says("# RUN: at line 1\n# executed command: @echo ")
        .says("readfile substitution does not exist");
}

#[test]
fn diff_escapes_bytes_and_names_standard_input() {
    let project = Project::native("")
        .file("s/left", b"a\xff\n")
        .file("s/right", br"a\xff\n")
        .test("bytes", "RUN: diff %S/left %S/right")
        .test("input", "RUN: diff -r %S/left -");
    let run = project.run("-v s");
    run.has_verdicts("bytes=FAIL input=FAIL")
        .says("# | -a\\xff\n")
        .says("cannot recursively compare '-'");
}

#[test]
fn progress_in_a_log_starts_before_the_first_result() {
    let project = Project::native("").test("a", format!("RUN: {FAILS}"));
    project.run("-s s").says("workers --\nTesting: \nFAIL: s :: a.test");
}

#[test]
#[ignore = "needs the lit package"]
fn an_updater_that_raises_is_named_as_the_cause() {
    let project = Project::python("lit_config.test_updaters.append(lambda *_: 1 / 0)");
    let run = project.test("a", "RUN: false").run("-v s --update-tests");
    run.has_verdicts("a=UNRESOLVED")
        .says("in test updater")
        .does_not_say("during script execution");
}

const PARAMETERIZED: &str = r#"#!/usr/bin/env python3
import json, os, sys
if "--gtest_list_tests" in sys.argv:
    print("Sizes/Table.\n  Grows/0")
else:
    case = {"name": "Grows/0", "result": "COMPLETED", "time": "0s"}
    with open(os.environ["GTEST_OUTPUT"][5:], "w") as report:
        json.dump({"testsuites": [{"name": "Sizes/Table", "testsuite": [case]}]}, report)
"#;

#[test]
fn googletest_cases_have_lits_names_in_junit() {
    let project =
        Project::python("config.test_format = lit.formats.GoogleTest('out/bin', 'Tests')")
            .script("s/core/out/bin/MapTests", PARAMETERIZED);
    for (flags, folder) in [("", "core/out/bin/MapTests"), ("--no-gtest-sharding", "core")] {
        project.run(&format!("s --xunit-xml-output report {flags}")).exits(0);
        let report = project.read("report");
        assert!(
            report.contains(&format!(r#"classname="s.{folder}/Sizes/Table" name="Grows/0""#)),
            "{report}"
        );
    }
}

#[test]
fn valgrind_is_found_on_the_tests_path() {
    let project = Project::python("config.test_format = lit.formats.ShTest(True)")
        .script("tools/valgrind", "#!/bin/sh\necho \"under valgrind $*\"\n")
        .test("a", "RUN: true");
    project
        .run("-a s --path tools --vg --vg-leak")
        .says("under valgrind -q")
        .says("--leak-check=full");
}

#[test]
fn the_temp_dir_substitution_follows_the_lit_package() {
    let project = Project::python("lit.__versioninfo__ = (int(lit_config.params['lit']), 0, 0)")
        .test("escaped", "RUN: echo %%T")
        .test("used", "RUN: echo %T");
    project.run("-a s -Dlit=21").exits(0).says("echo $ROOT/s/Output\n");
    project
        .run("-a s -Dlit=22")
        .has_verdicts("escaped=PASS used=UNRESOLVED")
        .says("%T is no longer supported");
    project.run("-a s -Dlit=23").exits(0).does_not_say("echo $ROOT");
}
