//! `missing-colon` and `space-before-colon`.

use system::text;

use crate::lint::check_file::CheckFile;
use crate::lint::finding::Problem;
use crate::lint::first_words::FirstWord;
use crate::lint::rule::Rule;
use crate::lint::spelling::{
    has_pattern_syntax, is_mostly_words, is_only_words, is_prose, starts_like_code,
};

pub fn check(file: &CheckFile<'_>, first: &FirstWord<'_>) -> Option<Problem> {
    let modifier = if first.after.starts_with(b"{LITERAL}") { "{LITERAL}" } else { "" };
    let head = format!("{}{modifier}", first.word);
    let is_its_prefix =
        |prefix: &&str| first.word.starts_with(prefix) && file.would_read(first, prefix, &head);
    let prefix =
        file.enabled_at(first.start).filter(is_its_prefix).min_by_key(|prefix| prefix.len())?;
    let after = text::decode(&first.after[modifier.len()..]);
    let pattern = after.trim_start_matches([' ', '\t']);
    let blanks = after.len() - pattern.len();
    // `ARM` or `A` may open any comment; `CHECK` and `ARM-NEXT` seldom do.
    let is_distinctive = head != prefix || prefix.contains("CHECK");
    let problem = |rule, replaced: usize, fault: &str, is_certain: bool| {
        let message = format!("`{head}` {fault}, so FileCheck ignores this line");
        let problem = Problem::new(
            rule,
            first.span(modifier.len() + replaced),
            message,
            format!("write `{head}:`"),
        );
        Some(problem.fixed_by(is_certain.then(|| format!("{head}:"))))
    };
    if blanks > 0 && pattern.starts_with(':') && !pattern.starts_with("::") {
        let is_meant =
            is_distinctive || has_pattern_syntax(pattern) || file.is_among_directives(first);
        return problem(Rule::SpaceBeforeColon, blanks + 1, "has a space before its colon", true)
            .filter(|_| is_meant);
    }
    let (replaced, pattern) = match after.strip_prefix(';') {
        Some(pattern) => (1, pattern.trim()),
        None if blanks > 0
            || after.is_empty()
            || after.starts_with("{{")
            || after.starts_with("[[") =>
        {
            (0, pattern)
        }
        None => return None,
    };
    let is_meant = match pattern {
        "" => first.word.ends_with("-EMPTY"),
        // No remark starts with `CHECK-NEXT;`.
        _ if head != prefix && replaced > 0 => true,
        _ if is_prose(pattern) => {
            let is_code =
                starts_like_code(pattern) && (head != prefix || !is_mostly_words(pattern));
            is_code && is_distinctive && file.is_among_directives(first)
        }
        _ => is_distinctive || has_pattern_syntax(pattern),
    };
    // Words after a bare prefix could still be a remark, and `=` could stand for the colon or assign.
    let may_be_remark =
        is_mostly_words(pattern) || (is_only_words(pattern) && !file.is_among_directives(first));
    let assigns = pattern.trim_start_matches(['+', ':', '?', '|']).starts_with('=');
    let is_certain = (head != prefix || !may_be_remark) && !is_prose(pattern) && !assigns;
    problem(Rule::MissingColon, replaced, "has no colon", is_certain).filter(|_| is_meant)
}
