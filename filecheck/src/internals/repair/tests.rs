use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use proptest::prelude::*;

use super::repair_with_lookahead;
use crate::check;
use crate::internals::{Case, explain, repair};

fn with_case<T>(flags: &[&str], input: &str, look: impl FnOnce(&Case<'_>) -> T) -> T {
    let args: Vec<OsString> =
        ["FileCheck", "checks"].iter().chain(flags).map(OsString::from).collect();
    let cancel = &AtomicBool::new(false);
    look(&Case {
        args: &args,
        cwd: Path::new(""),
        env_options: None,
        stdin: input.as_bytes(),
        cancel,
    })
}

fn flags() -> impl Strategy<Value = Vec<&'static str>> {
    prop::sample::subsequence(
        vec!["--match-full-lines", "--strict-whitespace", "--ignore-case"],
        0..=3,
    )
}

#[track_caller]
fn edits(old: &str, line: &str, expected: Result<&str, &str>) {
    let checks = |pattern| format!("CHECK: top [[X:%x]]\nCHECK-NEXT: {pattern}\nCHECK-NEXT: end\n");
    let input = format!("top %x\n  {line}\nend\n");
    match (with_case(&[], &input, |case| repair(case, checks(old).as_bytes())), expected) {
        (Ok(new), Ok(expected)) => assert_eq!(String::from_utf8(new).unwrap(), checks(expected)),
        (Err(why), Err(expected)) => assert!(why.to_string().contains(expected), "{why}"),
        (other, _) => panic!("{:?}", other.map(String::from_utf8)),
    }
}

#[test]
fn an_edit_starts_and_ends_at_whole_tokens() {
    edits("incl %ecx", "leal 1(%rsi), %ecx", Ok("leal 1(%rsi), %ecx"));
    edits("%eax, %ecx", "leal 1(%rsi), %ecx", Ok("1(%rsi), %ecx"));
    edits("movl %ecx, %eax", "movl %ecx, 8(%rsp) # spill", Ok("movl %ecx, 8(%rsp)"));
    edits("add i32 %a, 3", "%b = shl nuw i32 %a, 3", Ok("shl nuw i32 %a, 3"));
    edits("or i32 %a, 3", "%b = xor i32 %a, 4", Ok("xor i32 %a, 4"));
    edits("Directory: here", "Directory: /usr/src/a b", Ok("Directory: /usr/src/a"));
    edits("load i8*, align 1", "load ptr, align 16", Ok("load ptr, align 16"));
    edits("add a, b", r"nop\09add a, c", Ok("add a, c"));
    edits(
        "call @f(%T* sret)",
        "call @f(ptr sret(%T) align 4) #1",
        Ok("call @f(ptr sret(%T) align 4)"),
    );
    edits("attrs {{.*}} gpu-kernarg-bytes=56", "attrs a gpu-group=1", Err("accept the old output"));
    edits("a.c:3: odd value", "/src/a.c:4: odd value", Ok("a.c:4: odd value"));
}

#[test]
fn a_variable_stands_for_a_whole_name_or_not_at_all() {
    edits("add i32 [[X]], 1", "add i32 %x.fr, 1", Err("a regex or a variable"));
    edits("return i32 [[X]]", "return i64 %x1", Err("a regex or a variable"));
    edits("add i32 {{%[0-9]}}, 1", "add i32 %1.i, 1", Err("a regex or a variable"));
    edits("load [[X]].addr, 1", "load %x.addr, 2", Ok("load [[X]].addr, 2"));
    edits("use a.addr, 1", "use %x.addr, 1, %x", Ok("use %x.addr, 1"));
    edits("use 1, 2, 3", "use 1, %x, %x$y, a%x, 2, 3", Ok("use 1, [[X]], %x$y, a%x, 2, 3"));
}

#[test]
fn a_regex_takes_over_no_other_text() {
    let block = Err("a regex or a variable");
    edits("select %{{[0-9]+}}, <2 x i64> b", "select %name, <2 x i64> b", block);
    edits("call f(i32 {{[0-9]+}}, i32 {{[0-9]+}}) #2, a", "call f(i32 4) #2, a", block);
    edits(
        "call f(i8* {{[0-9]+}}, i8* %{{.*}})",
        "call f(ptr 1, ptr %a)",
        Ok("call f(ptr {{[0-9]+}}, ptr %{{.*}})"),
    );
    edits("define f({{.*}}* byval)", "define local f(ptr byval)", Err("accept the old output"));
    edits("define f(i32 inreg [[A:%.*]])", "define f(i32 %a)", Ok("define f(i32 [[A:%.*]])"));
}

#[test]
fn a_comment_keeps_its_ends() {
    let repaired = |start: &str, output: &str| {
        let checks = format!("{start}\nCHECK: call f(4, buffer, length)\n");
        with_case(&[], output, |case| repair(case, checks.as_bytes())).is_ok()
    };
    for (start, end) in [("/*", "*/"), ("<!--", "-->"), ("(* a", "*)"), ("\"\"\"", "\"\"\"")] {
        let output = format!("call f({end} 4, buffer, length)");
        assert!(!repaired(start, &output), "{start}");
        assert!(repaired(&format!("{start} {end}"), &output), "{start}");
    }
}

#[test]
fn variables_and_line_numbers_hold_far_from_the_top() {
    let filler = |prefix: &str| format!("{prefix}filler\n").repeat(200);
    let checks = |size| {
        let uses = format!("CHECK-NEXT: use [[$V]] [[#N+1]] at [[@LINE]] size {size}\n");
        let top = "CHECK: def [[$V:%.]] [[#%x,N:]]\nCHECK-LABEL: f:\n";
        format!("{top}{}{uses}", filler("CHECK-NEXT: "))
    };
    let input = format!("def %a 1f\nf:\n{}use %a 20 at 203 size 2\n", filler(""));
    let repaired = with_case(&[], &input, |case| repair(case, checks(1).as_bytes()));
    assert_eq!(String::from_utf8(repaired.unwrap()).unwrap(), checks(2));
}

proptest! {
    #[test]
    fn how_far_ahead_is_read_changes_no_edit(
        lines in prop::collection::vec(
            ("(|||-NEXT|-NEXT|-NEXT|-DAG|-LABEL|-NOT)", "(load|store) [ab]{2} %[xy], [12]", 0..8, "[ab]{3}"),
            1..14,
        ),
        flags in prop::sample::subsequence(vec!["--enable-var-scope", "--implicit-check-not=bbb"], 0..=2),
    ) {
        let (mut checks, mut input) = ("CHECK: top [[V:%x]]\n".to_owned(), "top %x\n".to_owned());
        for (kind, text, change, word) in lines {
            let with_variable = if change % 2 == 0 { "%x" } else { "[[V:%.]]" };
            checks += &format!("CHECK{kind}: {}\n", text.replace("%x", if kind == "-LABEL" { "%x" } else { with_variable }));
            input += &match change {
                _ if kind == "-NOT" => String::new(),
                0 => format!("{word}\n{text}\n"),
                1 | 2 => format!("{}\n", text.replacen(' ', &format!(" {word} "), 1)),
                _ => format!("{text}\n"),
            };
        }
        let [least, all] = [0, usize::MAX].map(|lookahead| {
            let repaired = with_case(&flags, &input, |case| repair_with_lookahead(case, checks.as_bytes(), lookahead));
            repaired.map(String::from_utf8).map_err(|why| (why.line, why.reason))
        });
        prop_assert_eq!(least, all);
    }

    #[test]
    fn any_repair_passes_and_keeps_every_directive_and_block(
        checks in r"(CHECK(-NEXT|-SAME|-DAG|-LABEL|-NOT|-COUNT-2|\{LITERAL\})?: ?(ab|cd|é|[ \t,{\[]|\{\{[a.]\*\}\}|\[\[V(:%?\.\+)?\]\]){1,6}\r?\n|CHECK-EMPTY:\n){1,4}",
        input in r"((ab|cd|ef|é|%a|[ \t,{\[]){0,6}\r?\n){1,5}",
        flags in flags(),
    ) {
        with_case(&flags, &input, |case| explain(case, checks.as_bytes()));
        if let Ok(repaired) = with_case(&flags, &input, |case| repair(case, checks.as_bytes())) {
            let repaired = String::from_utf8(repaired).unwrap();
            prop_assert!(check(&repaired, &input, &flags).is_ok(), "{repaired}");
            for part in ["CHECK", "-NEXT", "-NOT", "-LABEL", "-COUNT-2"] {
                prop_assert!(repaired.matches(part).count() >= checks.matches(part).count());
            }
            for block in ["*}}", "[[V"].into_iter().filter(|_| !checks.contains("LITERAL")) {
                prop_assert!(repaired.matches(block).count() >= checks.matches(block).count(), "{repaired}");
            }
        }
    }

    #[test]
    fn repaired_checks_reject_the_output_that_they_were_written_for(
        lines in prop::collection::vec(prop::collection::vec("[a-f]{4}", 3..6), 1..5),
        (line, word) in (any::<prop::sample::Index>(), any::<prop::sample::Index>()),
        replacement in "([x-z]{2}( [x-z]{3})?)?",
        unchecked in "( [g-k]{3})?",
    ) {
        let join = |lines: &[Vec<String>]| lines.iter().map(|words| words.join(" ") + "\n").collect::<String>();
        let (old, mut changed) = (join(&lines), lines.clone());
        let words = &mut changed[line.index(lines.len())];
        *word.get_mut(&mut words[..]) = replacement;
        let checks = format!("CHECK: top\nCHECK-NEXT: {}", old.trim_end().replace('\n', "\nCHECK-NEXT: "));
        let [old, new] = [old, join(&changed)].map(|text| format!("top\n{}", text.replace('\n', &format!("{unchecked}\n"))));
        let repaired = with_case(&[], &new, |case| repair(case, checks.as_bytes())).unwrap();
        prop_assert!(check(&repaired, &new, &[]).is_ok());
        prop_assert!(check(&repaired, &old, &[]).is_err());
    }
}
