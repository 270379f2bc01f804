use super::checking;
use crate::support::{FAILS, Project, RLIT, Run};

/// From the result line to the rerun command, which names the program by its path.
fn failure(run: &Run) -> String {
    let (start, end) = (run.stdout.find("FAIL: ").unwrap(), run.stdout.find("  Rerun: ").unwrap());
    run.stdout[start..end].replace("s\\a.test", "s/a.test")
}

#[test]
fn each_kind_of_mismatch_shows_the_check_beside_the_output() {
    let output = "f:\n  mul r4, r0, 7\n  nop\n  add r4, 2\n  ret\n\ng:\n";
    let kinds = [
        ("", "CHECK: mul [[R:r[0-9]]], {{r.}}, [[#N:]]\nCHECK: add [[R]], [[#N+1]]"),
        ("", "CHECK: mul\nCHECK-NEXT: add r4, 2"),
        ("", "CHECK: mul\nCHECK-NEXT: add {{r.}}, 3"),
        ("", "CHECK: mul\nCHECK-NEXT: jump"),
        ("", "CHECK: mul\nCHECK-NEXT: r0"),
        ("", "CHECK: mul\nCHECK-SAME: r4, r1, 7"),
        ("", "CHECK: add\nCHECK-EMPTY:\n"),
        ("", "CHECK: mul\nCHECK-NOT: n{{.}}p\nCHECK: ret"),
        ("--implicit-check-not=nop", "CHECK: ret"),
        ("", "CHECK: nop\nCHECK: something else entirely"),
        ("", "CHECK-COUNT-2: nop"),
        ("", "CHECK: ret\nCHECK: nop"),
        ("", "CHECK: mul [[X:r.]], [[X]], 7"),
        ("", "CHECK: [[UNDEFINED]]"),
    ];
    let show = |(flags, checks)| failure(&checking(output, flags, checks).run("--glance s"));
    let (mismatches, faults) = kinds.split_at(kinds.len() - 1);
    insta::assert_snapshot!(mismatches.iter().copied().map(show).collect::<Vec<_>>().join("\n"));
    assert!(show(faults[0]).contains("error: undefined variable: UNDEFINED"));
}

#[test]
fn a_failed_tool_is_blamed_rather_than_the_check_after_it() {
    let test = format!("RUN: echo fine\nRUN: {FAILS} \\\nRUN:   | FileCheck %s\nCHECK: a");
    insta::assert_snapshot!(failure(&Project::native("").test("a", test).run("--glance s")));
}

#[test]
fn a_failed_tools_messages_are_fetched_from_the_pipe_or_the_file() {
    for rest in ["2>&1 | FileCheck %s", "2>&1 | FileCheck %s --check-prefix=FOUND", "2> %t"] {
        let test = format!("RUN: {FAILS} {rest}\nCHECK: other\nFOUND: such");
        Project::native("").test("a", test).run("--glance s").says("| [Errno 2] No such file");
    }
}

#[test]
fn long_output_keeps_both_ends() {
    let lines: String = (1..=40).map(|number| format!("line {number}\n")).collect();
    let run = Project::native("")
        .file("s/out", lines)
        .test("a", "RUN: cat %S/out missing")
        .run("--glance s");
    run.says("| line 12\n  | (25 more lines; --transcript shows them)\n  | line 38\n");
}

#[test]
fn the_transcript_is_the_default_off_a_terminal_and_verdicts_are_the_same() {
    let project = checking("two\n", "", "CHECK: one").test("b", "XFAIL: *\nRUN: echo");
    project.run("-v s").exits(1).says("# executed command: ").does_not_say("Rerun");
    project.run("--glance --transcript s").says("# executed command: ").does_not_say("Rerun");
    project.run("--glance -q s").does_not_say("Rerun");
    let run = project.run("--glance s -o results.json");
    run.exits(1)
        .has_verdicts("a=FAIL b=XPASS")
        .does_not_say("executed command")
        .says("marked XFAIL");
    assert!(project.read("results.json").contains("# executed command: "));
}

#[test]
fn the_rerun_command_runs_that_test_with_the_same_settings() {
    let site = "import lit.formats\nconfig.name = 's'\nconfig.suffixes = ['.test']\n\
                config.test_format = lit.formats.ShTest()\n\
                import os\nconfig.test_source_root = os.path.join(os.path.dirname(__file__), '..', 'src')\n\
                config.substitutions.append(('%word', lit_config.params['word']))\n";
    let project = Project::empty()
        .file("build/lit.site.cfg.py", site)
        .file("src/a=b,(c).test", "RUN: echo %word | FileCheck %s\nCHECK: right")
        .file("src/b.test", "RUN: echo");
    let run = project.run("--glance '-Dword=a wrong one' build");
    let command =
        shlex::split(run.stdout.split_once("Rerun: ").unwrap().1.lines().next().unwrap()).unwrap();
    assert_eq!(command[0], RLIT);
    let again = project.finish(project.command("--glance").args(&command[1..]));
    again.has_verdicts("a=b,(c)=FAIL").says("a wrong one");
}

#[test]
fn colour_marks_the_changed_word_and_a_tools_escapes_stay_text() {
    let project = checking("size is 12\x1b[2J\n", "", "CHECK: size is 10");
    let run = project
        .finish(project.command("--glance s").env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"));
    run.says("\x1b[1m\x1b[7m\x1b[31m10\x1b[0m")
        .says("\x1b[1m\x1b[7m\x1b[32m12\x1b[0m")
        .does_not_say("\x1b[2J")
        .says("␛[2J");
    project.run("--glance s").does_not_say("\x1b");
}

/// Runs rlit on a pseudo-terminal of that width.
#[cfg(unix)]
fn on_terminal(project: &Project, columns: usize, args: &str) -> Run {
    let python = "import os, pty, sys\n\
                  command = ['sh', '-c', 'stty rows 40 cols \"$0\"; exec \"$@\"', *sys.argv[1:]]\n\
                  pid, terminal = pty.fork()\n\
                  if pid == 0: os.execvp('sh', command)\n\
                  try:\n    while data := os.read(terminal, 4096): os.write(1, data.replace(b'\\r', b''))\n\
                  except OSError: pass\n";
    let mut command = std::process::Command::new("python3");
    command.args(["-c", python, &columns.to_string(), RLIT]).args(args.split(' '));
    project.finish(command.current_dir(project.root()).env("TERM", "xterm").env("NO_COLOR", "1"))
}

#[test]
#[cfg(unix)]
fn on_a_terminal_it_is_the_default_and_long_lines_scroll_to_the_difference() {
    let start = "operand, ".repeat(15);
    let project = checking(&format!("{start}align 4\n"), "", &format!("CHECK: {start}align 8"));
    let narrow = on_terminal(&project, 80, "s");
    let diff: Vec<_> = narrow.stdout.lines().filter(|line| line.contains('…')).collect();
    assert!(
        matches!(diff[..], [old, new] if old.ends_with("align 8") && new.ends_with("align 4")),
        "{narrow:?}"
    );
    assert!(diff.iter().all(|line| line.chars().count() == 80));
    on_terminal(&project, 200, "-sv s").says(&format!("+ {start}align 4")).does_not_say("\x1b[31m");
    on_terminal(&project, 80, "--transcript s").says("# executed command: ");
    on_terminal(&project, 80, "-a s").says("# executed command: ");
}
