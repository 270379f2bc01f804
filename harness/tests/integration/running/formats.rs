//! GoogleTest, and formats that are written in Python.

use crate::support::Project;

/// Speaks GoogleTest's protocol. `MODE` makes it misbehave.
const GOOGLETEST: &str = r#"#!/usr/bin/env python3
import json, os, sys
names, mode = ["Adds", "Divides", "Widens"], os.environ.get("MODE")
if "--gtest_list_tests" in sys.argv:
    print("Int.", *names, sep="\n  ")
    sys.exit(mode == "unlisted")
if mode == "crash":
    os.abort()
mine = names[int(os.environ.get("GTEST_SHARD_INDEX", 0)) :: int(os.environ.get("GTEST_TOTAL_SHARDS", 1))]
cases = [{"name": name, "result": "SKIPPED" if name == "Widens" else "COMPLETED", "time": "0.001s"} for name in mine]
for case in cases:
    if case["name"] == "Divides" and not mode:
        print("[ RUN      ] Int.Divides\nits own words\n[  FAILED  ] Int.Divides")
        case["failures"] = [{"failure": "7 / 2 is not 4"}]
with open(os.environ["GTEST_OUTPUT"][5:], "w") as report:
    json.dump({"testsuites": [{"name": "Int", "testsuite": cases}]}, report)
sys.exit(mode == "leak" or "Divides" in mine)
"#;

#[test]
fn googletest_programs_are_reported_test_by_test() {
    let config = "config.test_format = lit.formats.GoogleTest('.', 'Tests')\nconfig.environment['MODE'] = lit_config.params.get('mode', '')";
    let project = Project::python(config).script("s/MathTests", GOOGLETEST);
    for (flags, program) in [("", "./MathTests/"), ("--no-gtest-sharding", "")] {
        let run = project.run(&format!("-v s {flags}"));
        run.exits(1)
            .says(&format!("Failed Tests (1):\n  s :: {program}Int/Divides\n"))
            .says("Total Discovered Tests: 3");
        run.says("--gtest_filter=Int.Divides\n--\nits own words\n\n7 / 2 is not 4")
            .says("Skipped: 1");
    }
    project.run("s -Dmode=crash").exits(1);
    project
        .run("s -Dmode=leak --no-gtest-sharding")
        .exits(1)
        .says("Failed Tests (1):\n  s :: ./MathTests\n");
    project.run("s -Dmode=unlisted").exits(1).says("failed_to_discover_tests_from_gtest");
}

#[test]
#[ignore = "needs the lit package"]
fn a_python_format_judges_its_own_tests() {
    let config = r#"
import os, time, lit.Test as T
SLOWER = T.ResultCode("SLOWER", "Got Slower", True)
class Own(lit.formats.FileBasedTest):
    def execute(self, test, lit_config):
        result = T.Result(eval(open(test.getSourcePath()).read()), "said so")
        result.addMetric("size", T.IntMetricValue(3))
        result.addMicroResult("part", T.Result(T.PASS))
        return result
config.test_format = Own()
"#;
    let tests = [
        ("good", "T.PASS"),
        ("known", "T.FAIL"),
        ("own", "SLOWER"),
        ("raises", "1/0"),
        ("dies", "os._exit(0)"),
        ("hangs", "time.sleep(300)"),
    ];
    let project = tests
        .iter()
        .fold(Project::python(config), |project, (name, test)| project.test(name, test));
    let run = project.run("-v s --timeout 2 --xfail known.test -o report");
    run.has_verdicts(
        "dies=UNRESOLVED good=PASS hangs=TIMEOUT known=XFAIL own=SLOWER raises=UNRESOLVED",
    );
    run.exits(1)
        .says("Got Slower Tests (1):")
        .says("size: 3 \n")
        .says("*** MICRO-TEST: part")
        .says("ZeroDivisionError");
    assert!(project.read("report").contains("s :: good.test:part"));
}

#[test]
#[ignore = "needs the lit package"]
fn a_changed_shtest_is_never_taken_for_a_plain_one() {
    let subclass = "class Own(lit.formats.ShTest):\n    def execute(self, test, lit_config):\n        \
                    test.config.substitutions.append(('%own', 'true'))\n        return super().execute(test, lit_config)\n\
                    config.test_format = Own()";
    let patch = "import lit.TestRunner as R\nstock = R.getDefaultSubstitutions\n\
                 R.getDefaultSubstitutions = lambda *a, **k: [('%own', 'true'), *stock(*a, **k)]";
    for config in [subclass, patch] {
        Project::python(config)
            .test("a", "RUN: %own")
            .test("b", "RUN: false")
            .run("s")
            .has_verdicts("a=PASS b=FAIL");
    }
}

#[test]
#[ignore = "needs the lit package"]
fn a_function_can_choose_each_tests_group() {
    let config = "lit_config.parallelism_groups['gpu'] = 1\nconfig.parallelism_group = lambda test: test.path_in_suite[-1][:3]";
    let alone = "RUN: sh -c 'mkdir device && sleep 0.2 && rmdir device'";
    let project = Project::python(config).test("gpu1", alone).test("gpu2", alone);
    project.run("-j2 s").has_verdicts("gpu1=PASS gpu2=PASS");
}

#[test]
#[ignore = "needs the lit package"]
fn update_tests_runs_the_configs_updaters() {
    let project = Project::python("")
        .test("a", "RUN: echo new > %t\nRUN: diff %S/a.expected %t")
        .file("s/a.expected", "old\n");
    project.run("s --update-tests").has_verdicts("a=FIXED");
    assert_eq!(project.read("s/a.expected"), "new\n");
}
