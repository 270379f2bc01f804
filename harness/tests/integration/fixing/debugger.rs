use crate::support::Project;

/// Says what it was given, and with `--crash` ends by a signal.
const TOOL: &str = r#"#!/bin/sh
echo "in ${PWD##*/} with [$MODE] [$*] [$(cat)]"
[ "$1" != --crash ] || kill -SEGV $$
"#;
/// Starts the program as gdb does, from the two settings that come first.
const GDB: &str = r#"#!/bin/sh
echo "gdb has [$MODE] [$5]"
eval "${2#set exec-wrapper} $6 ${4#set args}"
"#;

fn project(config: &str, test: &str) -> Project {
    let project = Project::python(config).file("s/sub/text", "from a file");
    project.script("s/tool", TOOL).script("gdb", GDB).test("a", test)
}

/// What the tool prints under a "debugger" that only runs it.
fn debugged(test: &str) -> String {
    let run = project("", test).run("s --debugger=env");
    run.exits(1).stdout.lines().last().unwrap().to_owned()
}

#[test]
fn gdb_gets_the_failing_command_with_its_folder_environment_and_input() {
    let test = "RUN: cd %S/sub && export MODE='a b'\n\
        RUN: sh -c 'echo \"$0\" >&2' \"it's\" 2>&1 | not %S/tool --crash '$x y' | FileCheck %s\nCHECK: a";
    let external = "config.test_format = lit.formats.ShTest(True)";
    for config in ["", external] {
        let run = project(config, test).run("s '--debugger=./gdb -batch'");
        run.exits(1).says("Debugging s/a.test:2: $ROOT/s/tool --crash '$x y'\n");
        run.says("gdb has [] [-batch]\nin sub with [a b] [--crash $x y] [it's]\n");
    }
}

#[test]
fn behind_a_failed_check_it_is_the_program_that_fed_it() {
    for rest in [
        "| FileCheck %s",
        "| sed s/a/b/ | FileCheck %s",
        "> %t\nRUN: %S/tool other\nRUN: FileCheck %s < %t",
        "> %t && FileCheck %s --input-file=%t",
        "| sort > %t\nRUN: diff %t %s",
    ] {
        let test = format!("RUN: %S/tool early\nRUN: %S/tool fed < %S/sub/text {rest}\nCHECK: no");
        assert_eq!(debugged(&test), "in s with [] [fed] [from a file]", "{rest}");
    }
}

#[test]
fn the_files_are_as_the_command_found_them() {
    let test =
        "RUN: echo old > %t\nRUN: %S/tool < %t > %t.out\nRUN: echo new > %t\nRUN: grep no %t.out";
    assert_eq!(debugged(test), "in s with [] [] [old]");
}

#[test]
fn what_cannot_be_debugged_is_named() {
    let run = |config, test| project(config, test).run("s --debugger=env");
    run("", "RUN: true").exits(0).says("--debugger: no test has failed");
    run("", "RUN: echo a | FileCheck %s\nCHECK: b").exits(2).says("reads the output of none");
    run("", "XFAIL: *\nRUN: true").exits(2).says("s :: a.test: it is XPASS");
    run("", "RUN: test -e %S/ran || not touch %S/ran")
        .exits(2)
        .says("did not fail at the same RUN line");
    let external = "config.test_format = lit.formats.ShTest(True)";
    run(external, "RUN: %S/tool --crash $(pwd)").exits(2).says("need the system's shell");
    let missing = project("", "RUN: false").run("s --debugger=no-such-debugger");
    missing.exits(2).says("'no-such-debugger' is not on PATH").does_not_say("FAIL");
}

#[test]
fn a_googletest_case_is_started_alone() {
    let program = r#"#!/bin/sh
case $1 in --gtest_list_tests) printf 'On/Sum.\n  Big/0\n' ; exit ;; ?*) echo "$1 [$GTEST_TOTAL_SHARDS]"; exit ;; esac
case='{"name": "Big/0", "result": "COMPLETED", "time": "0s", "failures": [{"failure": "no"}]}'
echo "{\"testsuites\": [{\"name\": \"On/Sum\", \"testsuite\": [$case]}]}" > "${GTEST_OUTPUT#json:}"
exit 1
"#;
    let config = "config.test_format = lit.formats.GoogleTest('.', 'Tests')";
    let run = Project::python(config).script("s/SumTests", program).run("s --debugger=env");
    run.exits(1).says("\n--gtest_filter=On/Sum.Big/0 []\n");
}
