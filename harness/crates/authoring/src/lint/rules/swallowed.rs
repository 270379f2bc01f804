//! `swallowed-suffix`. FileCheck takes the longest prefix that fits, and never tries a shorter one.

use std::collections::HashSet;

use filecheck::internals::outline::{Call, Directive, suffixes};
use system::text;

use crate::lint::check_file::CheckFile;
use crate::lint::check_uses::FileCheckUse;
use crate::lint::checker::Checker;
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;

pub fn check(file: &CheckFile<'_>) -> Vec<Problem> {
    let (mut problems, mut judged) = (Vec::new(), HashSet::new());
    let calls = file.uses.calls.iter().filter(|used| used.checker == Checker::Llvm);
    for FileCheckUse { call, part, .. } in calls {
        let (checks, comments) = (call.check_prefixes(), call.comment_prefixes());
        let part = part.start.min(file.contents.len())..part.end.min(file.contents.len());
        for &long in checks.iter().chain(&comments) {
            for &short in checks.iter().filter(|short| reaches_into_suffix(long, short)) {
                if judged.insert((short, long, part.clone())) {
                    let others: Vec<&[u8]> =
                        comments.iter().copied().filter(|it| *it != long).collect();
                    let mut alone =
                        Call::with_prefix(short, &others).directives(file.contents, part.clone());
                    alone.retain(|found| file.contents[found.prefix.start..].starts_with(long));
                    problems.extend(swallowed(file.contents, &alone, &text::decode(long)));
                }
            }
        }
    }
    problems
}

/// Whether `long` is `short` and the start of a suffix.
fn reaches_into_suffix(long: &[u8], short: &[u8]) -> bool {
    let Some([b'-', start @ ..]) = long.strip_prefix(short) else { return false };
    start.starts_with(b"COUNT-")
        || suffixes().chain(["COUNT"]).any(|suffix| suffix.as_bytes().starts_with(start))
}

/// One problem for the directives of a prefix that start with the longer prefix `long`.
fn swallowed(contents: &[u8], directives: &[Directive], long: &str) -> Option<Problem> {
    let head = |found: &Directive| {
        let written = text::decode(&contents[found.prefix.start..found.pattern.start]);
        written.split([':', '{']).next().unwrap_or_default().to_owned()
    };
    // `-EMPTY` takes no pattern, so a line with one is meant for the longer prefix.
    let is_for_long = |found: &Directive| {
        head(found).ends_with("-EMPTY") && !contents[found.pattern.clone()].trim_ascii().is_empty()
    };
    let mut lost = directives.iter().filter(|found| !is_for_long(found));
    let first = lost.next()?;
    let (head, short) = (head(first), text::decode(&contents[first.prefix.clone()]));
    let lines = match lost.count() {
        0 => "this line".to_owned(),
        more => format!("this line and {more} more"),
    };
    let effect = if head == long {
        format!("gives {lines} to that prefix, with no suffix")
    } else {
        format!("ignores {lines}")
    };
    let message = format!("a FileCheck that has both `{short}` and `{long}` {effect}");
    let help = if head == long {
        format!("drop `{long}` from the prefixes, since `{short}` covers it, or rename it")
    } else {
        format!("rename the prefix `{long}`, so that `{head}` does not start with it")
    };
    let start = first.prefix.start;
    Some(Problem::new(Rule::SwallowedSuffix, start..start + head.len(), message, help))
}
