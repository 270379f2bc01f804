use proptest::prelude::*;

use super::*;
use crate::{CommandResult, Output, Printed, Step, Stream, TestCode, Transcript};

fn edit(change: &str) -> Cause {
    let (old, new) = change.split_once(" -> ").unwrap();
    Cause::of_edit(old, new)
}

fn printed(output: &str) -> Option<Cause> {
    Cause::of(&TestResult::new(TestCode::Fail, Output::parse(output)))
}

/// The causes in each list are equal, and differ from those of every other list.
#[track_caller]
fn assert_groups(lists: &[&[&str]], cause_of: impl Fn(&str) -> Option<Cause>) {
    let mut expected = lists.to_vec();
    expected.sort_by_key(|list| Reverse(list.len()));
    assert_eq!(group(lists.concat(), |text| cause_of(text)), expected);
}

#[test]
fn names_and_numbers_do_not_split_an_edit_and_anything_else_does() {
    let lists: &[&[&str]] = &[
        &[
            "%a = shl nsw i32 %x, 3 -> %a = shl i32 %x, 3",
            "%7 = shl nuw nsw <2 x i8> %y, %z -> %8 = shl nuw <2 x i8> %y, %z",
            "[[A:%.*]] = shl nsw i64 [[X]], 1 -> [[A:%.*]] = shl i64 [[X]], 1",
        ],
        &["%a = add nsw i32 %x, 3 -> %a = add i32 %x, 3"],
        &["%a = shl nsw i32 %x, 3 -> %a = shl i32 %x, 4"],
        &["%a = shl i32 %x, 3 -> %a = shl nsw i32 %x, 3"],
        &["load i8, i8* %p -> load i8, ptr %p", "call void @f(i32* %q) -> call void @f(ptr %q)"],
        &["store i8 0, align 1 -> store i8 0, align 4", "store %a, align 8 -> store %a, align 16"],
        &["ret i32 0 -> ret i32 1", "ret i64 5 -> ret i64 -1"],
        &["ret i32 0 -> ret i64 0"],
        &["ret i64 0 -> ret i32 0"],
        &["xor i32 %x, %y -> xor i32 %y, %x", "xor i1 %a, true -> xor i1 true, %a"],
        &["mov r1, r2 -> mov r1, r3", "mov r7, 4 -> mov r9, 4"],
        &["call @_Z1fPv() -> call @_Z1fPKv()", "jmp @_Z3barPi -> jmp @_Z3barPKi"],
        &["call @malloc() -> call @calloc()"],
    ];
    assert_groups(lists, |change| Some(edit(change)));
}

#[test]
fn an_edits_title_says_what_became_of_what() {
    for (change, title) in [
        ("%a = shl nsw i32 %x -> %a = shl i32 %x", "`shl nsw` became `shl`"),
        ("f(size: 4) -> f(size: 8)", "`size: 4` became `size: 8`"),
        ("f(i8* %a, i8* %b) -> f(ptr %a, ptr %b)", "`i8*` became `ptr`"),
        ("xor %x, %y -> xor %y, %x", "`xor %x, %y` became `xor %y, %x`, reordered"),
        ("call @f() -> tail call @f()", "`tail` is new"),
        ("incl %ecx -> leal 1(%rsi), %ecx", "`incl %ecx` became `leal 1(%rsi), %ecx`"),
    ] {
        assert_eq!(edit(change).title, title);
    }
}

#[test]
fn messages_are_grouped_without_their_places_and_names() {
    let cast = "cc: /s/Casting.h:5: T *llvm::cast(U *): Assertion `isa' failed.\n#0 0x1 abort";
    let [in_fold, in_emit] =
        ["fold", "emit"].map(|name| format!("{cast}\n#1 0x2 {name}() /s/a.c:1"));
    let lists: &[&[&str]] = &[
        &[
            "/a/x.c:1:2: error: no member 'a' in 'S'",
            "y.c:9:1: error: no member 'b' in 'T' (aka 'U')",
        ],
        &["error: unknown argument: '-fa'"],
        &["error: unknown argument: '-fb'"],
        &["error: cannot open /tmp/1/a.o", "error: cannot open /tmp/2/b.o"],
        &["'cc': command not found"],
        &["'ld': command not found"],
        &[
            "a.c:1: error: x\nLLVM ERROR: Cannot select: t5: fma",
            "LLVM ERROR: Cannot select: t17: fma",
        ],
        &["LLVM ERROR: Cannot select: intrinsic %llvm.a"],
        &["LLVM ERROR: Cannot select: intrinsic %llvm.b"],
        &["UNREACHABLE executed at /a/Sema.cpp:7!", "UNREACHABLE executed at C:\\b\\Sema.cpp:7!"],
        &["UNREACHABLE executed at /a/Sema.cpp:9!"],
        &[&in_fold, &in_fold],
        &[&in_emit],
        &[
            "error: 'error' diagnostics expected but not seen: \n  File a.c Line 1: old\n\
             error: 'error' diagnostics seen but not expected: \n  File a.c Line 1: new 'x'",
            "error: 'error' diagnostics seen but not expected: \n  Line 7: new 'y'\n  Line 8: new 'z'",
        ],
        &["error: 'error' diagnostics seen but not expected: \n  Line 7: new 'y'\n  Line 8: other"],
        &["nothing"],
        &["nothing"],
    ];
    assert_groups(lists, printed);
}

#[test]
fn a_messages_title_is_the_gravest_line_without_its_place() {
    for (output, title) in [
        ("a.c:1: error: x\ncc: a.cpp:7: Assertion `p' failed.", "Assertion `p' failed."),
        ("cc: a.cpp:7: int *A::f(int): Assertion `p' failed.", "Assertion `p' failed in A::f"),
        ("a.c:1: error: A: not found in input\n  A: mov", "error: A: not found in input A: mov"),
        ("\x1b[1ma.c:1: \x1b[31merror: \x1b[0mno", "error: no"),
    ] {
        assert_eq!(printed(output).unwrap().title, title);
    }
}

#[test]
fn a_crash_is_the_cause_and_not_the_empty_input_that_it_leaves_to_filecheck() {
    let text = "FileCheck error: '<stdin>' is empty.\n".to_owned();
    let crash =
        CommandResult { command: "/b/llc -O2".to_owned(), status: -11, ..Default::default() };
    let printed = vec![Printed { stream: Stream::Stderr, text, truncation: None }];
    let check = CommandResult { status: 2, is_piped: true, printed, ..Default::default() };
    let (label, command) = ("RUN: at line 1".to_owned(), Some("llc | FileCheck".to_owned()));
    let step =
        Step { label, line: Some(1), command, commands: vec![crash, check], ..Step::default() };
    let own = Output::from(Transcript { status: 2, steps: vec![step], ..Transcript::default() });
    for output in [Output::parse(&own.to_string()), own] {
        let cause = Cause::of(&TestResult::new(TestCode::Fail, output));
        assert_eq!(cause.unwrap().title, "SIGSEGV in llc");
    }
}

#[test]
fn the_line_that_another_filecheck_suspects_gives_the_same_cause_as_the_built_in_one() {
    let output = "a.ll:3:10: error: CHECK: expected string not found in input
; CHECK: [[A:%.*]] = shl nsw i32 %{{.*}}, 3
         ^
<stdin>:1:1: note: scanning from here
f:
^
<stdin>:2:2: note: possible intended match here
 %a = shl i32 %x, 3, !dbg !1
 ^
";
    assert_eq!(printed(output), Some(edit("%b = shl nsw i8 %y, 1 -> %b = shl i8 %y, 1")));
    let unlike = printed(&output.replace("%a = shl i32 %x, 3", "ret void")).unwrap();
    assert!(unlike.title.starts_with("error: CHECK: expected"), "{unlike:?}");
}

proptest! {
    #[test]
    fn any_two_lines_have_a_cause_that_renaming_their_values_keeps(
        old in "(%v|[a-c]{1,2}|[ ,é\"@$!#.:(-]|\\[\\[|\\]\\]|[0-9]){0,12}",
        new in "(%v|[a-c]{1,2}|[ ,é\"@$!#.:(-]|\\[\\[|\\]\\]|[0-9]){0,12}",
    ) {
        // A quoted symbol is no value.
        prop_assume!(!old.contains("@\"") && !new.contains("@\""));
        let renamed = Cause::of_edit(&old.replace("%v", "%w"), &new.replace("%v", "%w"));
        prop_assert_eq!(Cause::of_edit(&old, &new), renamed);
    }
}
