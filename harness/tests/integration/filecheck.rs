//! `FileCheck` as a process, under both of its programs. The library tests the check language.

use std::fs;

use assert_cmd::Command;
use tempfile::TempDir;

const FILECHECK: &[&str] = &[env!("CARGO_BIN_EXE_FileCheck")];
const RLIT: &[&str] = &[env!("CARGO_BIN_EXE_rlit"), "--builtin", "FileCheck"];

/// The exit code, standard output and standard error.
fn run(program: &[&str], checks: &str, args: &str, input: &str) -> (Option<i32>, String, String) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("checks"), checks).unwrap();
    let mut command = Command::new(program[0]);
    command.args(&program[1..]).args(args.split(' ')).current_dir(&folder);
    let output = command.env("FILECHECK_OPTS", "'-DV=a b'").write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn both_programs_use_the_process_folder_environment_and_streams() {
    for program in [FILECHECK, RLIT] {
        let run = |args, input| run(program, "CHECK: [[V]]\n", args, input);
        assert_eq!(run("checks", "a b"), (Some(0), String::new(), String::new()));
        let (code, stdout, stderr) = run("checks", "a");
        assert_eq!((code, &*stdout), (Some(1), ""));
        assert!(stderr.starts_with("checks:1:8: error: CHECK: expected string not"), "{stderr}");
        assert_eq!(run("absent", "").0, Some(2));
        let (code, stdout, stderr) = run("--version", "");
        assert_eq!((code, &*stderr), (Some(0), ""));
        assert!(stdout.starts_with("rlit FileCheck "), "{stdout}");
    }
}

#[test]
fn a_limit_exits_2() {
    let (code, _, stderr) = run(FILECHECK, "CHECK-NOT: [[#%.2000000d,1]]\n", "checks", "a");
    assert_eq!(code, Some(2));
    assert!(stderr.contains("limit exceeded: precision"), "{stderr}");
}
