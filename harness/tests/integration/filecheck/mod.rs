//! Tests of the `FileCheck` program, and of the library call behind it.

mod command_line;
mod diagnostics;
mod directives;
mod dump;
mod embedding;
mod limits;
mod numbers;
mod regexes;

use std::fs;

use assert_cmd::Command;
use tempfile::TempDir;

/// A scratch folder that holds a file named `checks`.
struct Folder(TempDir);

impl Folder {
    fn new(checks: impl AsRef<[u8]>) -> Self {
        Self(TempDir::new().unwrap()).with("checks", checks)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_FileCheck"));
        command.current_dir(self.0.path()).env_remove("FILECHECK_OPTS");
        command
    }

    fn run(&self, input: impl AsRef<[u8]>, flags: &[&str]) -> (i32, String) {
        outcome(self.command().arg("checks").args(flags).write_stdin(input.as_ref()))
    }
}

/// The exit code and standard error.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr)
        .replace(env!("CARGO_BIN_EXE_FileCheck"), "FileCheck");
    (output.status.code().unwrap(), stderr.replace("FileCheck.exe", "FileCheck"))
}

/// Asserts that `checks` pass on `good` and do not match `bad`.
#[track_caller]
fn tells_apart(checks: &str, flags: &[&str], good: &str, bad: &str) {
    let folder = Folder::new(checks);
    assert_eq!(folder.run(good, flags), (0, String::new()), "{checks:?} on {good:?}");
    let (code, stderr) = folder.run(bad, flags);
    assert_eq!(code, 1, "{checks:?} on {bad:?}\n{stderr}");
}

/// What a snapshot shows of one run.
fn transcript(checks: &str, input: &str, flags: &[&str]) -> String {
    let (code, stderr) = Folder::new(checks).run(input, flags);
    format!("{}exit {code}\n", stderr.replace('\x1b', "␛"))
}
