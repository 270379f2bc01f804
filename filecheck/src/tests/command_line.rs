//! Flags, `FILECHECK_OPTS` and response files.

use insta::assert_snapshot;

use super::support::{Folder, tells_apart, transcript};
use crate::internals::Status;

#[test]
fn flags_have_several_spellings() {
    tells_apart("A: a b\n", &["-check-prefix", "A", "--strict-whitespace=true"], "a b", "a  b");
    tells_apart("A: a\n", &["--check-prefixes=A", "-ignore-case", "-ignore-case=0"], "a", "A");
    tells_apart("CHECK: [[V]]\n", &["-vDV=a"], "a", "b");
}

#[test]
fn the_environment_adds_flags() {
    let folder = Folder::new("CHECK: [[V]]\n");
    let run = |input: &str| folder.call(&["checks"], Some("'-DV=a b'"), &mut input.as_bytes()).0;
    assert_eq!((run("a b"), run("a")), (Status::Match, Status::Mismatch));
}

#[test]
fn response_files_nest() {
    let utf16: Vec<u8> = "\u{feff}\"-DV=é b\"".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new("A: [[V]]\n")
        .with("outer", "\u{feff}--check-prefix A\r\n@inner")
        .with("inner", utf16);
    assert_eq!((folder.run("é b", &["@outer"]).0, folder.run("é", &["@outer"]).0), (0, 1));
}

#[test]
fn a_response_file_cannot_include_itself() {
    let (code, stderr) = Folder::new("CHECK: a\n").with("loop", "@loop").run("a", &["@loop"]);
    assert_eq!(code, 2);
    assert!(stderr.starts_with("recursive expansion of: "), "{stderr}");
}

#[test]
fn either_file_can_be_standard_input() {
    let folder = Folder::new("CHECK: b\n").with("input", "a\n");
    assert_eq!(folder.run("b", &["--input-file=input"]).0, 1);
    let (status, ..) = folder.call(&["-", "--input-file=input"], None, &mut &b"CHECK: a\n"[..]);
    assert_eq!(status, Status::Match);
}

#[test]
fn a_missing_file_is_a_broken_test() {
    let (code, stderr) = Folder::new("CHECK: a\n").run("a", &["--input-file=absent"]);
    assert_eq!(code, 2);
    assert!(stderr.starts_with("Could not open input file 'absent': "), "{stderr}");
}

#[test]
fn refusals() {
    let flags: [&[&str]; 9] = [
        &["--check-prefx=A"],
        &["--color=2", "--dump-input=often", "--dump-input-context=-1", "-D", "--input-file"],
        &["second"],
        &["-DV", "-D=1"],
        &["--check-prefixes=A,"],
        &["--check-prefix=A.B"],
        &["--check-prefix=RUN"],
        &["--check-prefixes=CHECK,B,A"],
        &[],
    ];
    assert_snapshot!(flags.map(|flags| transcript("CHECK: a\n", "", flags)).concat());
}

#[test]
fn of_equally_near_flags_the_one_that_llvm_names_is_suggested() {
    assert!(
        Folder::new("").run("", &["--enable-va=1"]).1.ends_with("Did you mean '--rng-seed=1'?\n")
    );
}

#[test]
fn help_and_version_go_to_standard_output() {
    for (flag, start) in [
        ("-h", "USAGE: "),
        ("--version", "rlit FileCheck "),
        ("--dump-input=help", "The input dump"),
    ] {
        let (status, stdout, stderr) = Folder::new("").call(&[flag], None, &mut std::io::empty());
        assert_eq!((status.exit_code(), &*stderr), (Some(0), ""));
        assert!(stdout.starts_with(start), "{stdout}");
    }
}
