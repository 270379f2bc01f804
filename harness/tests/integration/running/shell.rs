//! The internal and the external shell.

use crate::support::{FAILS, Project};

#[test]
fn lists_run_left_to_right_and_a_failing_line_ends_the_test() {
    let project = Project::native("")
        .test(
            "lists",
            format!("RUN: {FAILS} || :\nRUN: {FAILS} ; :\nRUN: : || {FAILS} && ! {FAILS}"),
        )
        .test("stops", format!("RUN: {FAILS}\nRUN: echo reached > %t"))
        .test("pipe", format!("RUN: {FAILS} | count 0"))
        .test("refused", "RUN: not no-such-tool || :")
        .file("s/lax/rlit.local.yaml", "pipefail: false")
        .test("lax/pipe", format!("RUN: {FAILS} | count 0"));
    project.run("s").has_verdicts("lax/pipe=PASS lists=PASS pipe=FAIL refused=FAIL stops=FAIL");
    assert!(!project.path("s/Output/stops.test.tmp").exists());
}

#[test]
fn folder_and_environment_last_for_one_test() {
    let first = "RUN: mkdir -p %t/in && cd %t && pushd in && echo here > note && popd\nRUN: cat in/note\n\
                 RUN: export A=1\nRUN: env -u A B=2 | FileCheck %s --implicit-check-not={{^}}A=\nCHECK: B=2\n\
                 RUN: env | FileCheck %s --check-prefix=KEPT --implicit-check-not={{^}}B=\nKEPT: {{^}}A=1";
    let second = "RUN: cat b.test\nRUN: env | FileCheck %s --implicit-check-not={{^}}A=\nCHECK: TESTCASE=s :: b.test";
    Project::native("")
        .test("a", first)
        .test("b", second)
        .run("-v -j1 s")
        .has_verdicts("a=PASS b=PASS");
}

#[test]
fn a_built_in_that_refuses_its_arguments_is_shown_as_lit_shows_it() {
    let run = Project::native("").test("a", "RUN: not rm -r").run("-v s");
    run.has_verdicts("a=FAIL").says("# executed command: rm -r\n");
}

#[test]
fn a_bare_env_does_not_drop_its_pipeline() {
    Project::native("").test("a", format!("RUN: env | {FAILS}")).run("s").has_verdicts("a=FAIL");
}

#[test]
fn readfile_waits_for_earlier_commands() {
    let project = Project::native("")
        .test("a", "RUN: echo -n two words > %t.in\nRUN: echo [%{readfile:%t.in}] > %t")
        .test("absent", "RUN: echo %{readfile:%t.in}");
    project.run("s").has_verdicts("a=PASS absent=FAIL");
    assert_eq!(project.read("s/Output/a.test.tmp"), "[two words]\n");
}

#[test]
fn missing_shell_syntax_is_named() {
    let project = Project::native("")
        .test("a", "RUN: count $(echo 1)")
        .test("b", "RUN: V=1 count 0")
        .test("c", "RUN: (count 0)")
        .test("d", "RUN: count $LINES");
    let run = project.run("-v s");
    run.says("no $(...)")
        .says("write env V=1")
        .says("no subshells")
        .says("does not expand $VARIABLE");
}

#[cfg(unix)]
mod with_unix_tools {
    use super::*;

    #[test]
    fn the_transcript_is_lits() {
        let test = "RUN: echo 'a b' \"c\" | cat\nRUN: ! sh -c 'echo \"\\033[31mred\"; echo still >&2; exit 2'\n\
                    RUN: %if no %{ x %}\nRUN: sh -c 'echo kept; exit 7' > %t\nRUN: never";
        insta::assert_snapshot!(
            Project::native("").test("a", test).run("-v s").exits(1).stdout.replace('\x1b', "^[")
        );
    }

    #[test]
    fn long_output_keeps_its_head_and_tail() {
        let project = Project::native("").test("a", "RUN: sh -c 'seq 100000; exit 1'");
        let run = project.run("-v -Doutput_limit=28 s");
        run.says("# | 1\n")
            .says("# | 100000\n")
            .says("data was truncated (28/588895)")
            .does_not_say("# | 500\n");
    }

    #[test]
    fn redirects_apply_left_to_right() {
        let test = "RUN: %noisy >%t.out 2>%t.err\nRUN: %noisy >> %t.out 2> /dev/null\nRUN: %noisy &> %t.both\n\
                    RUN: %noisy 2>&1 | cat > %t.piped\nRUN: %noisy 2>&1 >/dev/null | cat > %t.swapped\n\
                    RUN: %noisy > %t.joined 2>&1";
        let project = Project::native("substitutions: {'%noisy': \"sh -c 'echo O; echo E >&2'\"}")
            .test("a", test);
        project.run("s").exits(0);
        let written = ["out", "err", "both", "piped", "swapped", "joined"]
            .map(|end| project.read(&format!("s/Output/a.test.tmp.{end}")));
        assert_eq!(written, ["O\nO\n", "E\n", "O\nE\n", "O\nE\n", "E\n", "O\nE\n"]);
    }

    #[test]
    fn words_and_globs() {
        let test = "RUN: mkdir %t && cd %t && touch b.o a.o .hidden.o\n\
                    RUN: printf '<%%s>' *.o '*.o' *.none a\\ b \"c\\\"\\$d\\e\" '' \\x > log\nRUN: echo ?.o >> log";
        let project = Project::native("").test("a", test);
        project.run("s").exits(0);
        let log = project.read("s/Output/a.test.tmp/log").replace("$ROOT/s/Output/a.test.tmp", "");
        assert_eq!(log, "</a.o></b.o><*.o><*.none><a b><c\"$d\\e><><\\x>/a.o /b.o\n");
    }

    #[test]
    fn no_writer_gets_sigpipe_and_large_output_streams() {
        let test = "RUN: seq 200000 | head -n1\nRUN: seq 200000 | cat | tr 1 2 | cat | count 200000\n\
                    RUN: seq 200000 | cat %s > /dev/null\nRUN: sh -c 'seq 200000 >&2' | count 0";
        Project::native("").test("a", test).run("s").has_verdicts("a=PASS");
    }

    #[test]
    fn each_negation_treats_crashes_and_missing_programs_its_own_way() {
        let commands = ["sh -c 'kill -KILL $$'", "sh -c 'exit 127'", "sh -c 'exit 134'", "true"];
        let expected = [
            ("!", "PPPF"),
            ("not", "FPPF"),
            ("not not", "FFFP"),
            ("not --crash", "PPFF"),
            ("not-22", "FFPF"),
        ];
        for (negation, verdicts) in expected {
            let project = Project::native("environment: {PATH: /bin:/usr/bin}");
            let tests = commands.iter().enumerate();
            let project = tests.fold(project, |project, (n, command)| {
                project.test(&n.to_string(), format!("RUN: {negation} {command}"))
            });
            let initials: String =
                project.run("s").verdicts().split(' ').map(|verdict| &verdict[2..3]).collect();
            assert_eq!(initials, verdicts, "{negation}");
        }
    }

    #[test]
    fn umask_and_ulimit_reach_programs_and_built_in_tools() {
        let test = "RUN: umask 077\nRUN: split-file %s %t\nRUN: ls -l %t/part | FileCheck %s\nCHECK: -rw-------\n\
                    RUN: ulimit -n 50\nRUN: sh -c 'ulimit -n' | grep -x 50\n#--- part\n";
        Project::native("").test("a", test).run("-v s").has_verdicts("a=PASS");
    }

    #[test]
    fn the_external_shell_has_its_own_syntax_and_our_tools() {
        let project = Project::native("shell: external\nenvironment: {PATH: /bin:/usr/bin}")
            .test(
                "a",
                "RUN: x=$(echo 1)\nRUN: (echo v$x) | FileCheck %s\nCHECK: v1\nRUN: not false",
            )
            .test("b", "RUN: true\nRUN: (exit 3) | cat\nRUN: echo never");
        let run = project.run("-v s");
        run.has_verdicts("a=PASS b=FAIL")
            .says("Exit Code: 3")
            .says("(exit 3) | cat # RUN: at line 2")
            .does_not_say("never");
    }
}
