use super::{CHECKED, assert_all_clean, findings_in, table};

const START: &str = "; RUN: echo | FileCheck %s --check-prefixes=CHECK,CHECK-ARM,GNU\n; GNU: a\n; CHECK-ARM: b\n; CHECK: c\n";

#[test]
fn colons() {
    let lines = [
        "; CHECK-NEXT two",
        "; CHECK two",
        "; CHECK ret void undef",
        "; CHECK-NEXT; two",
        "; CHECK-NEXT{{.*}}",
        "; CHECK-EMPTY",
        "; CHECK-COUNT-2 two",
        "; CHECK{LITERAL} [[two]]",
        "; GNU store [[X]]",
        "int x; // CHECK-SAME two",
        "; CHECK : two",
        "; GNU-NOT\t: two",
        "; CHECK-NEXT {{\\d}}",
        "; CHECK-NEXT and w0, w0, w1",
        "; CHECK-NEXT test eax, eax",
        "; CHECK-NEXT if (x) {",
        "; CHECK-NEXT error: use of undeclared identifier",
        "; CHECK-NEXT; the end of it",
        "; CHECK or %eax, %ebx",
        "; CHECK += 4",
        "f(); // CHECK failed.",
    ];
    insta::assert_snapshot!(table("", START, &lines));
}

#[test]
fn suffixes_and_prefixes() {
    let lines = [
        "; CHECK-LABLE: two",
        "; CHECK-LABELS: two",
        "; CHECK-NXET: two",
        "; CHECK-NEX: two",
        "; CHECK_NEXT: two",
        "; CHECK-next: two",
        "; CHECKNEXT: two",
        "; CHECK NEXT: two",
        "; CHECK--NOT: two",
        "; CHECK-: two",
        "; CHECK-COUNT: two",
        "; CHECK-COUNT2: two",
        "; CHECK-CONT-2: two",
        "; CHECK-LITERAL: two",
        "; CHECK-NEXT{literal}: two",
        "; CHECK{{LITERAL}}: two",
        "; CHECK-NEXT-ARM: two",
        "; CHECK-ARM-SMAE: two",
        "; CHECK-DAG-SAME: two",
        "; CHECK-NOT-DAG: two",
        "; CHECK-DAG-COUNT-2: two",
        "; CHECK-TEXT: two",
        "; CHECK-DBG: two",
        "; CHEKC: two",
        "; CHECk-NEXT: two",
        "; check-not: two",
        "; Check: two",
        "; CHECK_ARM: two",
        "; CHECJ: two",
        "; ARM: two",
        "; MSVC-NOT: two",
        "; CHEK: it is declared here",
        "; AVX2: vaddps %ymm0, %ymm1",
        "; O2: call void @foo()",
    ];
    insta::assert_snapshot!(table("", START, &lines));
}

#[test]
fn marks_and_order() {
    let lines = [
        "; CHECK=LABEL: two",
        "; CHECK+NEXT: two",
        "; CHECK.next: two",
        "; CHECK/NOT: two",
        "; CHECK\u{2013}NEXT: two",
        "; CHECK - NEXT: two",
        "; CHECK- NEXT: two",
        "; CHECK(NEXT): two",
        "; CHECK{NEXT}: two",
        "; GNU=DAG: two",
        "; CHECK=LABLE: two",
        "; CHECK=ARM: two",
        "; CHECK ARM: two",
        "; CHECK.ARM-NEXT: two",
        "; CHECK-ARM=SAME: two",
        "; CHECK=COUNT=2: two",
        "; CHECK-COUNT(2): two",
        "; CHECK-COUNT 2: two",
        "; CHECK-2-COUNT: two",
        "; CHECK{LITERAL}-NEXT: two",
        "; CHECK-{LITERAL}-COUNT-2: two",
        "; CHECK-NEXT {LITERAL}: two",
        "; CHECK[LITERAL]: two",
        "; CHECK{LITERAL: two",
        "; CHECK-NOT{REGEX}: two",
        "; CHECK-NEXT;: two",
        "; CHECK-NEXT}: two",
        "; CHECK-NEXT=DAG: two",
        "; CHECK-LABLE : two",
        "; CHECK=LABEL @two",
        "; CHECK_NEXT ret void",
        "; CHECK-NEXT- two",
        "; CHECK-NEXT\u{a0}: two",
        "; CHECK-NEXT\u{ff1a} two",
        "; CHECK-NEXT. two",
        "; CHECK\" two",
        "; CHECK-LABEL@two",
        "; CHECK-NEXT}",
        "; CHECK:NEXT: two",
        "; CHECK:-NOT two",
        "; CHECK-NOT:{LITERAL} [two]",
        "; NEXT-GNU: two",
        // Each of these is a pattern that lacks its colon.
        "; CHECK %next: i32",
        "; CHECK;next: i32",
        "; CHECK-NEXT [[LABEL]]: two",
        "; CHECK-NEXT {{.*}}: two",
        "; CHECK-NEXT 2: two",
    ];
    insta::assert_snapshot!(table("", START, &lines));
}

#[test]
fn a_comment_of_dashes_needs_a_space() {
    let start = "-- RUN: echo | FileCheck %s\n-- CHECK: a\n";
    assert_eq!(
        table("", start, &["--CHECK-NOT: b"]).split_once('[').unwrap().1,
        "misspelt-prefix] => -- CHECK-NOT: b\n"
    );
}

#[test]
fn escapes() {
    let lines = [
        r"; CHECK-NOT: r{{\d+}}",
        r"; CHECK: {{\w\s*\S}}",
        r"; CHECK: [[X:\d]] [[X]]",
        r"; CHECK: {{[$\w]+}}",
        r"; CHECK: {{[^\n]*}}",
        r"; CHECK: {{\bword}}",
        r"; CHECK: {{C:\dir}}",
        r"; CHECK: {{[\d-x]}}",
        r"; CHECK: {{[\w-]}}",
    ];
    insta::assert_snapshot!(table("", CHECKED, &lines));
}

#[test]
fn prose_code_and_comments_are_left_alone() {
    let lines = [
        "; CHECK that nothing crashes.",
        "; CHECK-NOT doesn't play well with CHECK-DAG, so the runs differ.",
        "; CHECK for leaks in the loop",
        "; CHECK-NEXT and CHECK-SAME are used below",
        "; OLD: tool %s --out %t.out",
        "; We CHECK two",
        "; GNU tools print more",
        "; Check: that the two are equal",
        "; gnu: two",
        "; PR1234: nested lambdas crash",
        "; NOTE-LABEL: two",
        "; CHECK-FIXME: two",
        "; XCHECK-NOT: two",
        "; CHECK-ARM-NEXTx: two",
        "; xHECK-NOT: two",
        "; XXXXX-NOT: two",
        "; C-HECK: two",
        "; LHS: a | b",
        "; CAREFUL: must use [[X]] here",
        "emit \"// CHECK-NEXT two\"",
        "; COM: CHECK-NEXT two",
        "; COM: ; CHECK-LABLE: two",
        "; CHECK: CHECK-NEXT two",
        "CHECK(x == 1);",
        "; CHECK(x == 1);",
        "; CHECK(next ? a : b);",
        "; CHECK_SAME(a, b);",
        "; CHECK-NOT's range ends here",
        "; CHECK-DAG/CHECK-NOT interplay",
        "; CHECK-NEXT, as the others do, needs a line",
        "; CHECK-NOT.",
        "; CHECK-NEXT#: two",
        "; CHECK:LABEL:",
        "; CHECK: NEXT: two",
        "; CHECK{ LITERAL }: two",
        "CHECK_FAILED: ret",
        "#endif // GNU",
        "; GNU::vector<int> v",
        r"; CHECK: \d {{\\d}} {{[\\/]dir}} {{\.\([ \t]}}",
        r"; CHECK{LITERAL}: {{\d}}",
    ];
    assert_all_clean("", START, &lines);
}

#[test]
fn a_directive_that_filecheck_refuses_hides_nothing_after_it() {
    let test = format!("{CHECKED}; CHECK_NEXT: two\n; CHECK: {{{{\\d}}}}\n; CHECK-NEXT: fine\n");
    assert_eq!(findings_in("", &test), "3 misspelt-suffix, 4 regex-escape");
}

#[test]
fn comment_prefixes_are_the_calls_own() {
    let test = "; RUN: echo | FileCheck %s --comment-prefixes=OFF,RUN\n; CHECK: a\n; OFF: ; CHECK-NEXT b\n; COM: ; CHECK-NEXT c\n";
    assert_eq!(findings_in("", test), "4 missing-colon");
}

#[test]
fn a_file_that_is_its_own_input_may_hold_any_text() {
    assert_eq!(
        findings_in("", "; RUN: FileCheck %s --input-file %s\n; CHECK: a\n; CHECK-LABLE: b\n"),
        ""
    );
}
