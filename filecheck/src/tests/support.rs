//! Calls FileCheck in a scratch folder.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::sync::atomic::AtomicBool;

use tempfile::TempDir;

use crate::Invocation;
use crate::internals::{Status, run_for_status};

/// A scratch folder that holds a file named `checks`.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new(checks: impl AsRef<[u8]>) -> Self {
        Self(TempDir::new().unwrap()).with("checks", checks)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    /// The status, standard output and standard error.
    pub fn call(
        &self,
        args: &[&str],
        env_options: Option<&str>,
        stdin: &mut dyn Read,
    ) -> (Status, String, String) {
        let args: Vec<OsString> = ["FileCheck"].iter().chain(args).map(OsString::from).collect();
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let status = run_for_status(Invocation {
            args: &args,
            cwd: self.0.path(),
            env_options: env_options.map(OsStr::new),
            stdin,
            stdout: &mut stdout,
            stderr: &mut stderr,
            stderr_is_terminal: false,
            cancel: &AtomicBool::new(false),
            decline_unfamiliar: false,
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        (status, text(&stdout), text(&stderr))
    }

    /// The status and standard error of checking `input` against `checks`.
    pub fn check(&self, input: impl AsRef<[u8]>, flags: &[&str]) -> (Status, String) {
        let (status, _, stderr) =
            self.call(&[&["checks"], flags].concat(), None, &mut input.as_ref());
        (status, stderr)
    }

    /// Like `check`, with the exit code, which there has to be.
    pub fn run(&self, input: impl AsRef<[u8]>, flags: &[&str]) -> (u8, String) {
        let (status, stderr) = self.check(input, flags);
        (status.exit_code().expect(&stderr), stderr)
    }
}

/// Asserts that `checks` pass on `good` and do not match `bad`.
#[track_caller]
pub fn tells_apart(checks: &str, flags: &[&str], good: &str, bad: &str) {
    let folder = Folder::new(checks);
    assert_eq!(folder.run(good, flags), (0, String::new()), "{checks:?} on {good:?}");
    let (code, stderr) = folder.run(bad, flags);
    assert_eq!(code, 1, "{checks:?} on {bad:?}\n{stderr}");
}

/// What a snapshot shows of one run.
pub fn transcript(checks: &str, input: &str, flags: &[&str]) -> String {
    let (code, stderr) = Folder::new(checks).run(input, flags);
    format!("{}exit {code}\n", stderr.replace('\x1b', "␛"))
}
