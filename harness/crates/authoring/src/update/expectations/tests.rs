use results::{Printed, Step, Stream};
use suite::script::TestPaths;

use super::ExpectationRefusal::*;
use super::*;

/// `FILE` in what the checker printed stands for the source's path.
fn update(source: &str, printed: &str) -> Result<String, ExpectationRefusal> {
    let folder = tempfile::tempdir().unwrap();
    let (file, folder) = (folder.path().join("a"), folder.path().to_owned());
    std::fs::write(&file, source).unwrap();
    let text = printed.replace("FILE", file.to_str().unwrap());
    let printed = vec![Printed { stream: Stream::Stderr, text, truncation: None }];
    let commands = vec![results::CommandResult { status: 1, printed, ..Default::default() }];
    let paths =
        TestPaths { source: file.clone(), temp_base: file.clone(), folder, forward_slashes: false };
    let report = Report::of(&Step { commands, ..Step::default() }, &paths).unwrap();
    let run = CheckerRun {
        checker: report.checker,
        differences: &report.differences,
        prefixes: &["expected".to_owned()],
        own_line: &|place| (place.file == file).then_some(place.line),
    };
    let updated = run.update(source.as_bytes()).map_err(|(_, why)| why)?;
    Ok(String::from_utf8(updated).unwrap())
}

/// Each entry is a sign, a level, and what clang prints after `Line`.
fn clang(source: &str, entries: &[&str]) -> Result<String, ExpectationRefusal> {
    let printed = entries.iter().map(|entry| {
        let (level, rest) = entry[1..].split_once(' ').unwrap();
        let side =
            if entry.starts_with('-') { "expected but not seen" } else { "seen but not expected" };
        format!("error: 'expected-{level}' diagnostics {side}: \n  File FILE Line {rest}\n")
    });
    update(source, &printed.collect::<String>())
}

#[test]
fn a_reworded_diagnostic_keeps_its_place_and_count() {
    let source = "// expected-warning@+1 2 {{unused thing}} other-warning@+1 {{unused thing}}\nx\n";
    let (old, new) =
        ("-warning 2 (directive at FILE:1): unused thing", "+error 2: unused name 'x'");
    assert_eq!(
        clang(source, &[old, old, new, new]).unwrap(),
        "// expected-error@+1 2 {{unused name 'x'}} other-warning@+1 {{unused thing}}\nx\n"
    );
    assert_eq!(
        clang(source, &[old]).unwrap(),
        "// expected-warning@+1 {{unused thing}} other-warning@+1 {{unused thing}}\nx\n"
    );
}

#[test]
fn every_layout_of_clangs_report_is_read() {
    for (heading, name) in [
        ("'error' diagnostics", ""),
        ("'expected-error' diagnostics", ""),
        ("diagnostics with 'error' severity", " 'expected-error'"),
    ] {
        let printed = format!(
            "error: {heading} expected but not seen: \n  File FILE Line 1{name}: bad type\n\
             error: {heading} seen but not expected: \n  File <stdin> Line 1: bad type: 'a'\n2 errors generated.\n"
        );
        let updated = update("x /* expected-error {{bad type}} */\r\n", &printed);
        assert_eq!(updated.unwrap(), "x /* expected-error {{bad type: 'a'}} */\r\n");
    }
}

#[test]
fn a_new_diagnostic_goes_where_no_code_or_other_comment_changes() {
    let source = "a // expected-error {{e}}\nb\n// expected-note@+4 {{n}} expected-note@7 {{n}}\n\
        c // CHECK: c\n#define D \\\n  d \\\n  e\n";
    let new = ["+note 1: 1", "+note 2: 2", "+note 2: 2", "+note 2: 3", "+note 4: 4", "+note 6: 6"];
    assert_eq!(
        clang(source, &new).unwrap(),
        "a // expected-error {{e}} expected-note {{1}}\nb // expected-note 2 {{2}} expected-note {{3}}\n\
        // expected-note@+6 {{n}} expected-note@9 {{n}}\n// expected-note@+1 {{4}}\nc // CHECK: c\n\
        \x20 // expected-note@+2 {{6}}\n#define D \\\n  d \\\n  e\n"
    );
}

#[test]
fn a_note_that_has_gone_leaves_no_comment_open() {
    let source = "a // expected-error {{e}} \\\n  // expected-note {{n}}\nb // expected-note {{n}}\n\
        // expected-error@-3 {{f}}\n";
    assert_eq!(
        clang(source, &["-note 1: n", "-note 3: n"]).unwrap(),
        "a // expected-error {{e}}\nb\n// expected-error@-2 {{f}}\n"
    );
}

#[test]
fn a_diagnostic_may_move_but_not_vanish_or_become_another() {
    let source = "f( // expected-error {{too few arguments}}\n);\n";
    let old = "-error 1: too few arguments";
    assert_eq!(
        clang(source, &[old, "+error 2: too few arguments to f"]).unwrap(),
        "f(\n); // expected-error {{too few arguments to f}}\n"
    );
    assert_eq!(clang(source, &[old]), Err(Gone));
    assert_eq!(clang(source, &[old, "+error 1: unknown type name 'f'"]), Err(Gone));
    let quoting = "+error 1: unknown op 'few.arguments'";
    assert_eq!(clang(source, &[old, quoting]), Err(Gone));
    assert_eq!(clang(source, &[old, "+note 1: too few arguments"]), Err(Gone));
}

#[test]
fn what_cannot_be_said_as_strictly_is_refused() {
    let reworded = ["-error 1: bad {{.*}}", "+error 1: bad"];
    assert_eq!(clang("x // expected-error-re {{bad {{.*}}}}", &reworded), Err(Pattern));
    assert_eq!(clang("// expected-no-diagnostics\nx", &["+warning 2: w"]), Err(MeantToBeSilent));
    let block = "x /* expected-error {{bad}} */";
    assert_eq!(clang(block, &["-error 1: bad", "+error 1: bad */"]), Err(Unwritable));
    assert_eq!(clang(block, &["+error 1: a }} b"]), Err(Unwritable));
    assert_eq!(clang(block, &["+error 9: past the end"]), Err(Elsewhere));
    for (code, error) in [
        ("# error no", "no"),
        ("S(a);", "static assertion failed"),
        ("int a[-1];", "array size is negative"),
    ] {
        let source = format!("{block}\n{code}");
        assert_eq!(clang(&source, &[&format!("+error 2: {error}")]), Err(Assertion));
    }
    let counted = "x // expected-error {{e}}\ny // CHECK-NOT: [[@LINE]]";
    assert_eq!(clang(counted, &["+error 2: f"]), Err(MovesLineNumbers));
}

#[test]
fn mlir_gets_one_expectation_on_a_line() {
    let source = "// -----\n  // expected-error @below {{op needs a type}}\n  // expected-warning@+1 {{odd}}\n  a\n\
        \x20 b // expected-error {{e}}\n";
    let printed = "\
        FILE:4:3: error: unexpected error: 'a' op needs two types\n  a\n  ^\n\
        FILE:3:6: error: 'remark' diagnostic emitted when expecting a 'warning'\n\
        FILE:4:3: error: unexpected note: here\nFILE:4:3: error: unexpected note: here\n\
        within split at FILE:2 offset :4:3: error: unexpected note: there\n\
        FILE:2:6: error: expected error \"op needs a type\" was not produced\n\
        FILE:3:6: error: expected warning \"odd\" was not produced\n";
    assert_eq!(
        update(source, printed).unwrap(),
        "// -----\n  // expected-error @below {{'a' op needs two types}}\n  // expected-remark@+2 {{odd}}\n\
        \x20 // expected-note @below {{here}}\n  a\n  // expected-note @+1 {{there}}\n  b // expected-error {{e}}\n"
    );
}

#[test]
fn annotations_stay_above_their_line() {
    let source = "! RUN: x\n  !ERROR: No such name\n  !BECAUSE: why\n  a\n b";
    let printed = "Diagnostics differ (- expected only, + reported only):\nFILE:4: a\n\
        - ERROR: No such name\n- BECAUSE: why\n+ ERROR: No such name 'a'\nFILE:5: b\n+ WARNING: Odd\n\n\
        The compiler printed:\n+ ERROR: not this\n";
    assert_eq!(
        update(source, printed).unwrap(),
        "! RUN: x\n  !ERROR: No such name 'a'\n  a\n !WARNING: Odd\n b"
    );
}
