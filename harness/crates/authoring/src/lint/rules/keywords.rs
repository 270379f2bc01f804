//! `misspelt-keyword`: lines that lit was meant to read.

use std::collections::HashSet;

use suite::features::Condition;
use suite::script::Keyword;
use system::text;

use super::features::KnownFeatures;
use crate::lint::check_uses::FileCheckCommand;
use crate::lint::finding::Problem;
use crate::lint::first_words::{FirstWord, first_words, marker_before};
use crate::lint::rule::Rule;
use crate::lint::spelling::{distance, is_prose};
use crate::lint::test_script::{TestScript, keyword_span};

const CHECKED: [Keyword; 4] =
    [Keyword::Run, Keyword::Requires, Keyword::Unsupported, Keyword::Xfail];

pub fn check(
    script: &TestScript<'_>,
    calls: &[FileCheckCommand<'_>],
    features: &KnownFeatures,
) -> Vec<Problem> {
    let read_lines: HashSet<usize> =
        script.occurrences.iter().map(|found| found.line - 1).collect();
    let marker = script
        .occurrences
        .first()
        .and_then(|found| marker_before(&script.contents, keyword_span(found).start));
    let prefixes: HashSet<&[u8]> =
        calls.iter().flat_map(|command| command.call.check_prefixes()).collect();
    let is_candidate = |first: &FirstWord<'_>| {
        (first.is_in_common_comment() || first.marker == marker)
            && !read_lines.contains(&first.line_index)
            && !prefixes.contains(first.word.as_bytes())
    };
    // Beside a RUN line that works, these two are the usual ways to keep a command for later.
    let is_disabled_run =
        |first: &FirstWord<'_>| ["run", "UN"].contains(&first.word) && !script.lines.is_empty();
    let candidates = first_words(&script.contents[..script.end])
        .filter(|first| is_candidate(first) && !is_disabled_run(first));
    candidates.filter_map(|first| misspelt(&first, features)).collect()
}

fn name(keyword: Keyword) -> &'static str {
    keyword.spelling().trim_end_matches(':')
}

fn misspelt(first: &FirstWord<'_>, features: &KnownFeatures) -> Option<Problem> {
    let keyword = CHECKED.into_iter().find(|&keyword| is_near(first.word, name(keyword)))?;
    let is_exact = first.word == name(keyword);
    let after = text::decode(first.after);
    let trimmed = after.trim_start_matches([' ', '\t']);
    let (replaced, rest) = match trimmed.strip_prefix([':', ';']) {
        Some(rest) => (after.len() - rest.len(), rest.trim()),
        None if is_exact && trimmed.len() < after.len() => (0, trimmed.trim_end()),
        None => return None,
    };
    let is_upper_case = !first.word.contains(|c: char| c.is_ascii_lowercase());
    let has_colon = replaced > 0;
    let is_meant = match keyword {
        Keyword::Run => {
            is_command(rest) || (is_exact && has_colon && !rest.is_empty() && !is_prose(rest))
        }
        _ => is_conditions(rest, |term| {
            features.has(term) || (is_upper_case && (has_colon || term.contains(['-', '=', '_'])))
        }),
    };
    let fault = match (is_exact, has_colon && trimmed.starts_with(':')) {
        (false, _) => "is not a keyword",
        (true, true) => "has a space before its colon",
        (true, false) => "has no colon",
    };
    let message = format!("`{}` {fault}, so lit ignores this line", first.word);
    let problem = Problem::new(
        Rule::MisspeltKeyword,
        first.span(replaced),
        message,
        format!("write `{}`", keyword.spelling()),
    );
    // Breaking the word is also how people switch a command off, and a fix would run it. `Unsupported:` may
    // be a remark, and a fix would keep the test from running.
    let is_certain = if keyword == Keyword::Run {
        is_exact && (has_colon || !is_prose(rest))
    } else {
        is_upper_case
    };
    is_meant.then(|| problem.fixed_by(is_certain.then(|| keyword.spelling().to_owned())))
}

/// Whether `word` is a keyword that is misspelt or switched off, and so no prefix.
pub fn resembles_keyword(word: &str) -> bool {
    CHECKED.into_iter().any(|keyword| is_within_edit_limit(word, name(keyword)))
}

fn is_within_edit_limit(word: &str, keyword: &str) -> bool {
    distance(word, keyword).is_some_and(|edits| edits <= if keyword.len() >= 8 { 2 } else { 1 })
}

fn is_near(word: &str, keyword: &str) -> bool {
    // `RUNX`, `XUN`, `RUN_` and `RUN2` are ways to switch a line off.
    let marks =
        |word: &str| word.matches(|c: char| "xX-_".contains(c) || c.is_ascii_digit()).count();
    is_within_edit_limit(word, keyword)
        && marks(word) <= marks(keyword)
        // These are words in their own right.
        && !["FAIL", "SUPPORTED"].iter().any(|other| word.eq_ignore_ascii_case(other))
}

fn is_command(text: &str) -> bool {
    let has_path = text
        .split_whitespace()
        .any(|word| ["%s", "%t", "%S", "%p"].iter().any(|path| word.starts_with(path)));
    text.starts_with('%')
        || text.contains("| FileCheck")
        || (has_path && !is_prose(text.trim_start_matches("not ")))
}

fn is_conditions(text: &str, is_feature: impl Fn(&str) -> bool) -> bool {
    let parsed: Result<Vec<_>, _> = text.split(',').map(Condition::parse).collect();
    text == "*"
        || parsed.is_ok_and(|all| {
            !text.ends_with('.') && all.iter().flat_map(Condition::terms).any(is_feature)
        })
}
