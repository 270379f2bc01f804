//! What is special about Windows.

use crate::support::{Project, RLIT};

fn with_runner() -> Project {
    Project::native(&format!("substitutions: {{'%rlit': '\"{}\"'}}", RLIT.replace('\\', "/")))
}

#[test]
fn arguments_survive_the_command_line() {
    let project = with_runner()
        .test("a", r#"RUN: %rlit --builtin echo 'a b' 'q"r' '' 'end\' 'x y\' c:\dir '[;]' > %t"#);
    project.run("-v s").exits(0);
    assert_eq!(project.read("s/Output/a.test.tmp"), "a b q\"r  end\\ x y\\ c:\\dir [;]\n");
}

#[test]
fn paths_have_both_spellings() {
    let project = Project::native("")
        .test("a", "RUN: echo %s > %t\nRUN: echo %/s %:s '%{pathsep}' %{fs-sep} >> %t");
    project.run("s").exits(0);
    let slashed = project.path("s/a.test").to_str().unwrap().replace('\\', "/");
    assert_eq!(
        project.read("s/Output/a.test.tmp"),
        format!("$ROOT\\s\\a.test\n{slashed} {} ; \\\n", slashed.replace(':', ""))
    );
}

#[test]
fn dev_null_extensions_and_letter_case() {
    let test = "RUN: echo a > /dev/null\nRUN: diff /dev/null /dev/null\nRUN: greet | filecheck.EXE %s\nCHECK: hello{{$}}";
    let project =
        Project::native("path: [../bin]").file("bin/greet.bat", "@echo hello\r\n").test("a", test);
    project.run("-v s").has_verdicts("a=PASS");
}

#[test]
fn a_timeout_ends_the_job() {
    let project = Project::native("path: [../bin]")
        .file("bin/spin.bat", "@echo off\r\n:top\r\ngoto top\r\n")
        .test("a", "RUN: cmd /c spin");
    project.run("-v s --timeout 2").has_verdicts("a=TIMEOUT");
}

#[test]
fn a_command_line_that_is_too_long_is_named() {
    with_runner()
        .test("a", format!("RUN: %rlit {}", "x".repeat(40_000)))
        .run("-v s -Doutput_limit=999")
        .says("use a response file");
}
