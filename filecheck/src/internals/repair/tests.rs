use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use proptest::prelude::*;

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

proptest! {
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
