//! Which edits are made, and which are refused.

use super::checking;

#[track_caller]
fn updates_with(flags: &str, output: &str, checks: &str, expected: &str) {
    let project = checking(output, flags, checks);
    project.run("--update-tests s").has_verdicts("a=FIXED").exits(0);
    assert_eq!(project.read("s/a.test").split_once('\n').unwrap().1, expected);
    project.run("s").has_verdicts("a=PASS");
}

#[track_caller]
fn updates(output: &str, checks: &str, expected: &str) {
    updates_with("", output, checks, expected);
}

#[track_caller]
fn refuses(output: &str, checks: &str, why: &str) {
    let project = checking(output, "", checks);
    let before = project.read("s/a.test");
    project.run("--update-tests s").has_verdicts("a=FAIL").exits(1).says("Not updated: ").says(why);
    assert_eq!(project.read("s/a.test"), before);
}

#[test]
fn only_the_words_that_differ_change() {
    updates("x = add i64 a, 1 ; rest\ny\n", "; CHECK:   add\ti32  a,", "; CHECK:   add\ti64  a,");
    updates(
        "define local void @f() #0\n",
        "CHECK-LABEL: define void @f(",
        "CHECK-LABEL: define local void @f(",
    );
    updates(
        "hello there\nbye\n",
        "CHECK: hello world\nCHECK: bye",
        "CHECK: hello there\nCHECK: bye",
    );
    updates(
        "load b, 8\nload a, 8\n",
        "X CHECK-DAG: load a, 4\nCHECK-DAG: load b, 4",
        "X CHECK-DAG: load a, 8\nCHECK-DAG: load b, 8",
    );
    updates(
        "f(int a, long b)\n",
        "CHECK: f(\nCHECK-SAME: int a, int b)",
        "CHECK: f(\nCHECK-SAME: int a, long b)",
    );
    updates("size 8\nsize 8\n", "CHECK-COUNT-2: size 4", "CHECK-COUNT-2: size 8");
}

#[test]
fn regexes_variables_and_comments_stay() {
    updates(
        "%5 = alloca ptr, align 8\nstore i32 3, ptr %5, !id 4\n",
        "; why\nCHECK: [[P:%[0-9]+]] = alloca i8*, align {{.*}}\nCOM: and\nCHECK: store i32 [[#N:]], i32* [[P]], !id\nCHECK-SAME: [[#N+1]]",
        "; why\nCHECK: [[P:%[0-9]+]] = alloca ptr, align {{.*}}\nCOM: and\nCHECK: store i32 [[#N:]], ptr [[P]], !id\nCHECK-SAME: [[#N+1]]",
    );
}

#[test]
fn new_lines_get_checks_of_their_own_and_use_known_variables() {
    updates(
        "%a = load\n  check %a, %ab\n\n  use %a\n",
        "// CHECK:      [[A:%.]] = load\n// CHECK-NEXT:   use [[A]]\n",
        "// CHECK:      [[A:%.]] = load\n// CHECK-NEXT:   check [[A]], %ab\n// CHECK-EMPTY:\n// CHECK-NEXT:   use [[A]]\n",
    );
    updates("a\nb\n\nc\n", "CHECK: a\nCHECK-EMPTY:\n", "CHECK: a\nCHECK-NEXT: b\nCHECK-EMPTY:\n");
}

#[test]
fn a_line_between_two_matches_is_replaced_whole() {
    updates(
        "one\nfour five\nsix\n",
        "CHECK: one\nCHECK-NEXT: two\nCHECK-NEXT: six",
        "CHECK: one\nCHECK-NEXT: four five\nCHECK-NEXT: six",
    );
}

#[test]
fn text_that_goes_from_an_end_leaves_an_anchor() {
    updates(
        "load i32, ptr %p\nx\n",
        "CHECK: load i32, ptr %p, !tag",
        "CHECK: load i32, ptr %p{{$}}",
    );
    updates(
        "a\n call void @f\n",
        "CHECK: a\nCHECK-NEXT: tail call void @f",
        "CHECK: a\nCHECK-NEXT: {{^ *}}call void @f",
    );
    updates(
        "<Field offset:12 size:1\nx\n",
        "CHECK: <Field offset:16>",
        "CHECK: <Field offset:12 size:1",
    );
}

#[test]
fn output_that_looks_like_a_block_stays_text() {
    updates(
        "a\n{{x}} [[y]]\nb\n",
        "CHECK: a\nCHECK-NEXT: b",
        "CHECK: a\nCHECK-NEXT: {{[{]}}{x}} {{[[]}}[y]]\nCHECK-NEXT: b",
    );
    updates(
        "matrix [[1, 3]]\n",
        "CHECK{LITERAL}: matrix [[1, 2]]",
        "CHECK{LITERAL}: matrix [[1, 3]]",
    );
}

#[test]
fn the_calls_flags_are_obeyed() {
    updates_with("--match-full-lines", "sum: 3 apples\n", "CHECK: sum: 3", "CHECK: sum: 3 apples");
    updates_with(
        "--match-full-lines --strict-whitespace",
        "  sum:  3\n",
        "CHECK: sum: 3",
        "CHECK:  sum:  3",
    );
    updates_with("--ignore-case --check-prefix=X", "TOTAL: 3\n", "X: total: 2", "X: total: 3");
    updates_with(
        "-DWHO=me -vv --dump-input=never",
        "owner me: 3\n",
        "CHECK: owner [[WHO]]: 2",
        "CHECK: owner [[WHO]]: 3",
    );
}

#[test]
fn no_check_is_deleted_loosened_or_aimed_elsewhere() {
    let gone = "no line of the output is clearly the one";
    refuses(
        "push r1\npush r3\nret\n",
        "CHECK: push r1\nCHECK-NEXT: push r2\nCHECK-NEXT: push r3",
        gone,
    );
    refuses("ret\ndeclare void @important()\nend\n", "CHECK: call void @important()", gone);
    refuses("crashed\n", "CHECK: all is well", gone);
    refuses(
        "define void @f()\nx\n",
        "CHECK: define {{.*}}hidden {{.*}}@f()",
        "would accept the old output too",
    );
    refuses(
        "a\nwrong\nb\n",
        "CHECK: a\nCHECK-NOT: wrong\nCHECK: b",
        "a.test:3: the output has text that a check forbids",
    );
    refuses("x\nx\n", "CHECK-COUNT-3: x", "fewer matches");
    refuses(
        "def %a\nuse of value %b\n",
        "CHECK: def [[V:%.]]\nCHECK: use of value [[V]]",
        "a regex or a variable",
    );
    refuses("store i32 2, %p\nstore i32 3, %p\n", "CHECK: store i32 1, %p", "several lines");
    refuses(
        &format!("a\n{}b\n", "x\n".repeat(20)),
        "CHECK: a\nCHECK-NEXT: b",
        "elsewhere in the output",
    );
}

#[test]
fn a_refusal_after_other_edits_names_the_users_line_and_writes_none() {
    refuses("a\nnew\nb\nwrong\n", "CHECK: a\nCHECK-NEXT: b\nCHECK-NOT: wrong", "a.test:4: ");
}

#[test]
fn output_never_becomes_a_command_code_or_a_control_character() {
    refuses(
        "a\nRUN: echo surprise\nb\n",
        "CHECK: a\nCHECK-NEXT: b",
        "would be read as a directive",
    );
    refuses("a\nXFAIL: *\nb\n", "CHECK: a\nCHECK-NEXT: b", "would be read as a directive");
    refuses("a\nnew\nb\n", "CHECK: a\ncall(); // CHECK-NEXT: b", "cannot be written");
    refuses("a\n\x1b[1m\nb\n", "CHECK: a\nCHECK-NEXT: b", "cannot be written");
}

#[test]
fn an_edit_never_takes_forbidden_text_out_of_a_nots_sight() {
    for (output, checks) in [
        ("a\ncall abort\nz\n", "CHECK: a\nCHECK-NEXT: z"),
        ("jump to call site\n", "CHECK: jump to site"),
    ] {
        let run = checking(output, "--implicit-check-not=call", checks).run("--update-tests s");
        run.has_verdicts("a=FAIL").says("text that a check forbids");
    }
    updates_with(
        "--implicit-check-not=call",
        "call f(2)\n",
        "CHECK: call f(1)",
        "CHECK: call f(2)",
    );
}

#[test]
fn a_word_that_goes_from_the_start_is_not_made_up_for_at_the_end() {
    updates("call void @f(i32 1)\n", "CHECK: musttail call void @f", "CHECK: {{^}}call void @f");
    updates("x movaps %xmm0, %xmm1\n", "CHECK: vmovaps %xmm0, %xmm", "CHECK: x movaps %xmm0, %xmm");
    refuses(
        "define void @f() {\n",
        "CHECK: define {{.*}}internal void @f(",
        "accept the old output too",
    );
}

#[test]
fn a_check_keeps_its_subject() {
    let gone = "no line of the output is clearly the one";
    refuses("define void @test3() {\n}\n", "CHECK-LABEL: define void @test2(", gone);
    refuses("call void @other(ptr %a)\nret\n", "CHECK: call void @one(ptr %a)", gone);
    updates(
        "call void @_Z3fool()\nret\n",
        "CHECK: call void @_Z3fooi()",
        "CHECK: call void @_Z3fool()",
    );
}

#[test]
fn a_not_beside_the_check_is_neither_dodged_nor_left_behind() {
    let output = "pushq %r12\nspill\npushq %rbp\nret\n";
    refuses(output, "CHECK: pushq %rbx\nCHECK-NOT: spill\nCHECK: ret", "text that a check forbids");
    let once = "CHECK: call void @f_v1(ptr %a)\nCHECK-NOT: call void @f_v1(ptr %a)";
    refuses("call void @f_v2(ptr %a)\ncall void @f_v2(ptr %a)\n", once, "could no longer fail");
}

#[test]
fn a_lone_line_between_two_matches_need_only_start_alike() {
    let checks = |middle| format!("CHECK: f:\nCHECK: {middle}\nCHECK: ret\n");
    updates(
        "f: # f\n\taddq %rsi, %rax\n\tret\n",
        &checks("addl %esi, %eax"),
        &checks("addq %rsi, %rax"),
    );
    updates("f:\n li a1, 20\n ret\n", &checks("li a0, 10"), &checks("li a1, 20"));
    refuses("f:\n trap\n ret\n", &checks("li a0, 10"), "no line of the output");
}

#[test]
fn comments_stay_closed_and_line_numbers_stay_put() {
    updates("declare void @f(ptr)\n", "CHECK: declare void @f(i8*)", "CHECK: declare void @f(ptr)");
    refuses("add r1, r2\n", "/* CHECK: add r1, r2 */\n", "cannot be written");
    refuses("a\nnew\nb\n", "CHECK: a\n]; // CHECK-NEXT: b", "cannot be written");
    refuses("a\nnew\nb\nat 4\n", "CHECK: a\nCHECK-NEXT: b\nCHECK: at [[@LINE]]", "@LINE");
}
