//! `missing-colon` and `space-before-colon`, and the `misspelt-suffix` of a colon that comes too early.

use filecheck::internals::outline::{Directive, suffixes};
use system::text;

use crate::lint::check_file::CheckFile;
use crate::lint::finding::Problem;
use crate::lint::first_words::FirstWord;
use crate::lint::rule::Rule;
use crate::lint::spelling::{
    COLON_LOOKALIKES, has_pattern_syntax, is_blank, is_mostly_words, is_only_words, is_prose,
    starts_like_code,
};

pub fn check(file: &CheckFile<'_>, first: &FirstWord<'_>) -> Option<Problem> {
    let modifier = if first.after.starts_with(b"{LITERAL}") { "{LITERAL}" } else { "" };
    let head = format!("{}{modifier}", first.word);
    let is_its_prefix =
        |prefix: &&str| first.word.starts_with(prefix) && file.would_read(first, prefix, &head);
    let prefix =
        file.enabled_at(first.start).filter(is_its_prefix).min_by_key(|prefix| prefix.len())?;
    let after = text::decode(&first.after[modifier.len()..]);
    let pattern = after.trim_start_matches(is_blank);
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
    let (replaced, pattern) = match after.strip_prefix(COLON_LOOKALIKES) {
        Some(pattern) => (after.len() - pattern.len(), pattern.trim()),
        None if blanks > 0
            || after.is_empty()
            || after.starts_with("{{")
            || after.starts_with("[[") =>
        {
            (0, pattern)
        }
        None => {
            let is_meant = has_other_mark(&after, head != prefix) && is_distinctive;
            return problem(Rule::MissingColon, 0, "has no colon", false)
                .filter(|_| is_meant && file.is_among_directives(first));
        }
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

/// Whether `after` is a mark and a pattern. The mark may stand for the colon, or start the pattern.
fn has_other_mark(after: &str, has_suffix: bool) -> bool {
    let is_mark = |c: char| c.is_ascii_punctuation() && c != ':' && c != '#';
    let Some(rest) = after.strip_prefix(is_mark) else { return false };
    let pattern = rest.trim();
    // `CHECK(x)` is code, and `CHECK-NOT's` and `CHECK-DAG/CHECK-NOT` are in sentences.
    let is_set_off = rest.starts_with(is_blank) || (has_suffix && !after.starts_with(['\'', '/']));
    let is_remark = is_prose(pattern) || is_mostly_words(pattern);
    if pattern.is_empty() { has_suffix && after.starts_with('}') } else { is_set_off && !is_remark }
}

/// `CHECK:NEXT: a` and `CHECK-NOT:{LITERAL} a`, whose patterns start with the rest of their heads.
pub fn too_early(file: &CheckFile<'_>) -> Vec<Problem> {
    let judge = |Directive { prefix, pattern, .. }: &Directive| {
        let head = file.contents[prefix.start..pattern.start].strip_suffix(b":")?;
        let rest = &file.contents[pattern.clone()];
        let (part, length) = if rest.starts_with(b"{LITERAL}") && !head.ends_with(b"}") {
            ("{LITERAL}".to_owned(), "{LITERAL}".len())
        } else {
            let word = rest.strip_prefix(b"-").unwrap_or(rest);
            let suffix = suffixes().find(|suffix| word.starts_with(suffix.as_bytes()))?;
            let after = &word[suffix.len()..];
            // `CHECK:LABEL:` alone expects a label.
            let is_suffix = (after.starts_with(b": ") && after.trim_ascii().len() > 1)
                || (rest.starts_with(b"-") && after.starts_with(b" "));
            (is_suffix && head.len() == prefix.len())
                .then(|| (format!("-{suffix}"), rest.len() - after.len()))?
        };
        let message = format!("the colon comes before `{part}`, so FileCheck looks for that text");
        let help = format!("did you mean `{}{part}:`?", text::decode(head));
        Some(Problem::new(
            Rule::MisspeltSuffix,
            prefix.start..pattern.start + length,
            message,
            help,
        ))
    };
    file.directives.values().filter_map(judge).collect()
}
