use std::process::Command;

use crate::support::{FAILS, Project, RLIT, Run};

fn run_script(project: &Project, args: &str) -> Run {
    let printed = project.command(&format!("--print-script {args}")).output().unwrap().stdout;
    project.write("script.sh", printed);
    project
        .finish(Command::new("bash").arg("script.sh").current_dir(project.root()).env("STRAY", "1"))
}

#[test]
fn a_script_is_printed_and_nothing_is_written() {
    let project = Project::native("environment: { MODE: it's fast, PATH: /nowhere }")
        .test(
            "a",
            "RUN: echo 'one two' > %t\nRUN: not mycc %s 2>&1 | \\\nRUN:   FileCheck %s\nRUN: diff %t *.txt",
        )
        .test("b", "XFAIL: *\nRUN: mycc")
        .test("c", "REQUIRES: arm\nRUN: mycc");
    // Under emulation, rlit cannot start without this one.
    let emulator = std::env::vars().filter(|(name, _)| name == "QEMU_LD_PREFIX");
    let run = project.finish(
        project.command("s --print-script").env_clear().envs(emulator).env("HOME", "/home"),
    );
    insta::assert_snapshot!(
        run.exits(0).stdout.replace(RLIT, "$RLIT").replace(" QEMU_LD_PREFIX", "")
    );
    assert_eq!(std::fs::read_dir(project.path("s")).unwrap().count(), 4);
}

#[test]
fn the_script_gives_the_verdict() {
    let passing = [
        "RUN: echo a b | FileCheck %s\nCHECK: {{^a b$}}",
        "RUN: echo $HOME `x` (y) #z ~ {a,b} > %t\nRUN: grep -Fx '$HOME `x` (y) #z ~ {a,b}' %t",
        "RUN: echo -e 'a\\0b%%\\n' | count 2",
        "RUN: echo -n -e 'a\\0b%%' > %t\nRUN: wc -c %t | grep -w 4",
        "RUN: seq 200000 | head -1",
        "RUN: not false | ! false | not not true",
        "RUN: not --crash sh -c 'kill -SEGV $$'",
        "RUN: env A=1 not env B=2 -u HOME sh -c 'test $A$B$HOME != 12'",
        "RUN: export A=1\nRUN: sh -c 'test $A$STRAY = 1'",
        "RUN: mkdir -p %t/d && mkdir %t/d && pushd %t/d && touch 'x y.o' && popd && ls %t/d/*.o | count 1",
        "RUN: not rm no-such-file\nRUN: false; true",
        "RUN: echo -n word > %t\nRUN: echo a%{readfile:%t}z | grep awordz",
        "RUN: split-file %s %t\nRUN: echo %t/x | xargs FileCheck %s --input-file\nCHECK: inner\n#--- x\ninner",
        "RUN: sh -c 'echo x >&2' >& %t\nRUN: cat -v %t | count 1",
        "RUN: grep x < %s > %t 2>&1 && false || true",
        "XFAIL: *\nRUN: false",
        "XFAIL: *\nRUN: rm -v %t",
        "RUN: true || rm -v %t",
        "RUN: export STRAY\nRUN: not printenv STRAY",
        "RUN: mkdir -p %t/-P && cd %t && cd -P && pwd | grep -e '/-P$'",
        "REQUIRES: arm\nRUN: false",
    ];
    let failing = [
        "RUN: echo a | FileCheck %s\nCHECK: b",
        "RUN: false | true",
        "RUN: false && true\nRUN: true",
        "RUN: not sh -c 'kill -SEGV $$'",
        "RUN: not no-such-program",
        "RUN: ! no-such-program",
        "RUN: no-such-program || true",
        "RUN: not not no-such-program",
        "RUN: not cd no-such-folder",
        "RUN: cd no-such-folder; true",
        "RUN: echo %{readfile:no-such-file}",
        "RUN: true && no-such-program; true",
        "RUN: cat < no-such-file || true",
        "RUN: echo a > no-such-folder/a; true",
        "RUN: A=1 true",
        "RUN: exit 0",
        "RUN: true &",
        "RUN: echo 'open",
        "RUN: cd . | true",
        "RUN: rm -rfv %t",
        "RUN: rm -f",
        "RUN: mkdir -pv %t || true",
        "RUN: ulimit -c 0",
        "RUN: ulimit -f 10\nRUN: seq 20 > %t",
        "RUN: umask u=rwx",
        "RUN: not popd",
        "RUN: env -- true",
        "RUN: env -C . true",
        "RUN: echo a 2> %t",
        "RUN: true 1> %t",
        "XFAIL: *\nRUN: cd *",
        "XFAIL: *\nRUN: true",
        "no commands",
    ];
    let project = Project::native("");
    for (test, passes) in
        passing.map(|test| (test, true)).into_iter().chain(failing.map(|test| (test, false)))
    {
        project.write("s/a.test", test);
        let (real, script) = (project.run("s -v"), run_script(&project, "s"));
        assert_eq!(
            [real.exit == Some(0), script.exit == Some(0)],
            [passes; 2],
            "{test}\n{real:?}\n{script:?}"
        );
        _ = std::fs::remove_dir_all(project.path("s/Output"));
    }
}

#[test]
fn a_missing_program_fails_the_script_without_pipefail() {
    let project = Project::native("pipefail: false").test("a", "RUN: no-such-program | true");
    project.run("s").exits(1);
    run_script(&project, "s").exits(127).says("no-such-program: command not found");
}

#[test]
fn one_failure_fails_the_script_of_several_tests() {
    let project = Project::native("shell: external\npipefail: false")
        .test("a", format!("RUN: {FAILS}"))
        .test("b\nexit 0", "RUN: for word in $(echo x); do echo ran-$word; done; false | true");
    run_script(&project, "s").exits(1).says("ran-x");
    run_script(&project, "s --filter-out a.test").exits(0);
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    let project = Project::native("").test("a", b"RUN: echo \xff > %t");
    run_script(&project, "s").exits(0);
    assert_eq!(std::fs::read(project.path("s/Output/a.test.tmp")).unwrap(), b"\xff\n");
}

#[test]
fn a_triple_is_honoured() {
    let run = Project::native("")
        .test("a", "RUN: clang -c %s -o %t")
        .run("s --print-script --triple aarch64-linux-gnu");
    run.says("clang --target=aarch64-").says("/Output/aarch64-");
}

#[test]
fn what_a_config_prints_stays_out_of_the_script() {
    let run = Project::python("print('hello')").test("a", "RUN: :").run("s --print-script");
    assert!(!run.exits(0).stdout.contains("hello") && run.stderr.contains("hello"), "{run:?}");
}

#[test]
#[ignore = "needs the lit package"]
fn a_format_without_lits_shell_has_no_script() {
    let project =
        Project::python("config.test_format = lit.formats.ExecutableTest()").test("a", "RUN: :");
    project.run("s --print-script").exits(2).says("it has no script");
    run_script(&project, "s").exits(2);
}

#[test]
fn a_googletest_shard_is_its_command() {
    let program =
        "#!/bin/sh\n[ $# = 0 ] || exec echo '  One'\necho \"shard $GTEST_SHARD_INDEX\"; exit 1\n";
    let project = Project::python("config.test_format = lit.formats.GoogleTest('.', 'Tests')")
        .script("s/MathTests", program);
    run_script(&project, "s").exits(1).says("shard 0");
}
