//! The public API of version 0.1.0, used from outside the crate. A change that this file has to
//! follow breaks users.

use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use filecheck::{Failure, Invocation, Outcome, check, check_file, run};

/// Runs FileCheck on `CHECK: one`. The literal names every field, so it notices a new one.
fn call(flags: &[&str], input: &str, options: Option<&OsStr>, cancel: bool) -> (Outcome, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("checks"), "CHECK: one\nBIG: [[#%.9999999u,1]]\n").unwrap();
    let args: Vec<OsString> = ["FileCheck", "checks"].iter().chain(flags).map(Into::into).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let run: fn(Invocation<'_>) -> Outcome = run;
    let outcome = run(Invocation {
        args: &args,
        cwd: folder.path(),
        env_options: options,
        stdin: &mut input.as_bytes(),
        stdout: &mut stdout,
        stderr: &mut stderr,
        stderr_is_terminal: false,
        cancel: &AtomicBool::new(cancel),
        decline_unfamiliar: flags.contains(&"--new-flag"),
    });
    (outcome, String::from_utf8([stdout, stderr].concat()).unwrap())
}

/// The match has no wildcard, so it notices a new variant.
fn describe(outcome: Outcome) -> String {
    match outcome {
        Outcome::Exit(code) => u8::to_string(&code),
        Outcome::LimitExceeded => "limit".to_owned(),
        Outcome::Cancelled => "cancelled".to_owned(),
        Outcome::Unfamiliar => "unfamiliar".to_owned(),
    }
}

#[test]
fn run_gives_each_outcome() {
    let cases: [(&[&str], &str, &str, &str); 8] = [
        (&[], "one", "0", ""),
        (&["--help"], "", "0", "--check-prefix"),
        (&[], "two", "1", "checks:1:8: error: CHECK: expected string not found in input"),
        (&["--bad-flag"], "one", "1", "Unknown command line argument"),
        (&[], "", "2", "is empty"),
        (&["--input-file=missing"], "", "2", "Could not open input file"),
        (&["--check-prefix=BIG"], "one", "limit", "checks:2"),
        (&["--new-flag"], "one", "unfamiliar", ""),
    ];
    for (flags, input, expected, message) in cases {
        let (outcome, printed) = call(flags, input, None, false);
        assert_eq!(describe(outcome), expected, "{flags:?}: {printed}");
        assert!(printed.contains(message) && printed.is_empty() == message.is_empty(), "{printed}");
    }
    assert_eq!(call(&[], "one", None, true).0, Outcome::Cancelled);
    assert_eq!(call(&[], "ONE", Some("--ignore-case".as_ref()), false).0, Outcome::Exit(0));
}

#[test]
fn check_takes_text_or_bytes() -> Result<(), Box<dyn Error + Send + Sync>> {
    check("ARM: ldr [[R]]", "ldr x0", &["--check-prefix=ARM", "-DR=x0"])?;
    check(b"CHECK: \xff", vec![0xff], &[])?;
    let failure: Failure = check(String::from("CHECK: one"), "two", &[]).unwrap_err();
    assert!(failure.is_mismatch());
    assert!(failure.report().starts_with("<checks>:1:8: error: "));
    assert_eq!(failure.to_string(), failure.report().trim_end());
    assert_eq!(format!("{failure:?}"), format!("FileCheck failed:\n{failure}"));
    assert!(!check("CHECK: {{", "one", &[]).unwrap_err().is_mismatch());
    Ok(())
}

#[test]
fn check_file_takes_any_path() {
    let folder = tempfile::tempdir().unwrap();
    let file: PathBuf = folder.path().join("a.ll");
    std::fs::write(&file, "; CHECK: one").unwrap();
    check_file(&file, "one", &[]).unwrap();
    assert!(check_file(file, "two", &[]).unwrap_err().report().contains("a.ll:1:10: error: "));
    assert!(!check_file(Path::new("missing"), "one", &[]).unwrap_err().is_mismatch());
}

// The traits that callers rely on.
const _: fn() = || {
    fn error<T: Error + Clone + Send + Sync + 'static>() {}
    fn value<T: Copy + Debug + Eq + Send + Sync>() {}
    error::<Failure>();
    value::<Outcome>();
};
