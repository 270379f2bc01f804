//! `bad-implicit-check`, and `regex-escape` in an `--implicit-check-not`.

use system::text;

use super::escapes;
use crate::lint::check_uses::FileCheckCommand;
use crate::lint::checker::Checker;
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::test_script::TestScript;

pub fn check(script: &TestScript<'_>, calls: &[FileCheckCommand<'_>]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let is_judged =
        |it: &&FileCheckCommand<'_>| it.checker == Checker::Llvm && !it.command.is_negated;
    for FileCheckCommand { line, call, .. } in calls.iter().filter(is_judged) {
        for implicit in call.implicit_nots() {
            let span = script.locate(
                line,
                if implicit.pattern.is_empty() { b"implicit-check-not" } else { implicit.pattern },
            );
            if let Some(error) = &implicit.error {
                let message =
                    format!("this `--implicit-check-not` is malformed: {}", text::decode(error));
                let help = "mend the pattern; FileCheck prints this error, drops the rest of the pattern, and can still pass";
                problems.push(Problem::new(Rule::BadImplicitCheck, span.clone(), message, help));
            }
            // The shell's quoting stands between the line and the pattern, so these have no fix.
            let explained =
                implicit.escapes.iter().find_map(|escape| escapes::explain(escape, span.clone()));
            problems.extend(explained.map(|(problem, _)| problem));
        }
    }
    problems
}
