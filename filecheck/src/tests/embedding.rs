//! What only a caller of the library sees: declining, cancelling, and no use of the process's state.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::sync::atomic::AtomicBool;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::support::Folder;
use crate::internals::Status;
use crate::{Invocation, Outcome};

/// The outcome, and whether any stream was touched.
fn call(folder: &Folder, flags: &[&str], cancelled: bool) -> (Outcome, bool) {
    let args: Vec<OsString> =
        ["FileCheck", "checks"].iter().chain(flags).map(OsString::from).collect();
    let (mut stdin, mut stdout, mut stderr) = (&b"a\n"[..], Vec::new(), Vec::new());
    let outcome = crate::run(Invocation {
        args: &args,
        cwd: folder.0.path(),
        env_options: None,
        stdin: &mut stdin,
        stdout: &mut stdout,
        stderr: &mut stderr,
        stderr_is_terminal: false,
        cancel: &AtomicBool::new(cancelled),
        decline_unfamiliar: true,
    });
    (outcome, stdin.is_empty() || !stdout.is_empty() || !stderr.is_empty())
}

#[test]
fn the_unfamiliar_is_declined_untouched() {
    for flag in ["--new-flag", "--version", "--help"] {
        assert_eq!(
            call(&Folder::new("CHECK: a\n"), &["--color=2", flag], false),
            (Outcome::Unfamiliar, false)
        );
    }
    for directive in ["CHECK-NEW:", "CHECK{NEW}:", "CHECK-NEXT{LITERAL,NEW}:"] {
        let folder = Folder::new(format!("CHECK: {{{{\n{directive} b\n"));
        assert_eq!(call(&folder, &["--implicit-check-not="], false), (Outcome::Unfamiliar, false));
    }
}

#[test]
fn other_prefixes_and_prose_are_familiar() {
    let folder = Folder::new(
        "CHECK-NEW: a\nCOM: CHECK-OLD: b\nMY-CHECK-X: CHECKED: CHECK-this\nCHECK-NOT: b\n",
    );
    assert_eq!(call(&folder, &["--check-prefixes=CHECK,CHECK-NEW"], false).0, Outcome::Exit(0));
}

#[test]
fn paths_resolve_in_the_given_folder_and_streams() {
    let folder = Folder::new("CHECK: b\n").with("input", "b").with("flags", "--input-file=input");
    assert_eq!(call(&folder, &["@flags"], false).0, Outcome::Exit(0));
    assert_eq!(call(&folder, &["--input-file=/dev/stdin"], false).0, Outcome::Exit(1));
}

#[test]
fn cancelling_and_limits_give_no_verdict() {
    assert_eq!(call(&Folder::new("CHECK: a\n"), &[], true).0, Outcome::Cancelled);
    assert_eq!(
        call(&Folder::new("CHECK: [[#%.9999999u,1]]\n"), &[], false).0,
        Outcome::LimitExceeded
    );
}

#[test]
fn only_a_fault_of_the_test_has_an_exit_code() {
    struct Failing(ErrorKind);
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(self.0.into())
        }
    }
    let status = |kind| Folder::new("CHECK: a\n").call(&["checks"], None, &mut Failing(kind)).0;
    assert_eq!(status(ErrorKind::OutOfMemory), Status::ReadFailed);
    assert_eq!(status(ErrorKind::Other).exit_code(), None);
    assert_eq!(status(ErrorKind::IsADirectory).exit_code(), Some(2));
}

#[test]
fn asking_for_help_is_not_a_pass() {
    assert!(!crate::check("CHECK: a", "b", &["--help"]).unwrap_err().is_mismatch());
}

#[test]
fn a_check_files_name_is_never_a_flag() {
    for name in ["--version", "-", "@flags"] {
        let failure = crate::check_file(name, "CHECK: a", &[]).unwrap_err();
        assert!(failure.report().starts_with("Could not open check file"), "{failure}");
    }
}

const PATTERN: &str = r"(\{\{|\}\}|\[\[|\]\]|\[\[#|\[\[V:\.\*\]\]|\[\[V\]\]|\{\{[.a^$][*+]?\}\}|@LINE|add\(|[-+*()|:,%.x$\\\[\]{1V aé]){0,5}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn reporting_options_never_change_the_verdict(
        lines in prop::collection::vec(("|-NEXT|-SAME|-NOT|-DAG|-DAG|-LABEL|-COUNT-2", PATTERN), 1..4),
        input in "[a1V é\t\r\n]{1,20}",
    ) {
        let checks: String = lines.iter().map(|(suffix, pattern)| format!("CHECK{suffix}: {pattern}\n")).collect();
        let verdict = |flags| crate::check(&checks, &input, flags).map_err(|failure| failure.is_mismatch());
        prop_assert_eq!(verdict(&[]), verdict(&["-vv", "--color", "--dump-input=always"]));
    }
}
