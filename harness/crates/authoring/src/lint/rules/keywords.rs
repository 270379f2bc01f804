//! `misspelt-keyword` and `malformed-test`: lines that lit was meant to read.

use std::collections::HashSet;

use suite::features::Condition;
use suite::script::{Keyword, Occurrence};
use system::text;

use super::KnownFeatures;
use crate::lint::Rule;
use crate::lint::finding::Problem;
use crate::lint::leads::{Lead, leads, marker_before};
use crate::lint::readers::Invocation;
use crate::lint::spelling::{distance, is_prose};
use crate::lint::test_script::{TestScript, keyword_span};

const CHECKED: [Keyword; 4] =
    [Keyword::Run, Keyword::Requires, Keyword::Unsupported, Keyword::Xfail];

pub fn check(
    script: &TestScript<'_>,
    calls: &[Invocation<'_>],
    features: &KnownFeatures,
) -> Vec<Problem> {
    let read_lines: HashSet<usize> =
        script.occurrences.iter().map(|found| found.line - 1).collect();
    let marker = script
        .occurrences
        .first()
        .and_then(|found| marker_before(script.contents, keyword_span(found).start));
    let prefixes: HashSet<&[u8]> =
        calls.iter().flat_map(|invocation| invocation.call.check_prefixes()).collect();
    let is_candidate = |lead: &Lead<'_>| {
        (lead.is_in_common_comment() || lead.marker == marker)
            && !read_lines.contains(&lead.line_index)
            && !prefixes.contains(lead.word.as_bytes())
    };
    // Beside a RUN line that works, these two are the usual ways to keep a command for later.
    let is_shelved =
        |lead: &Lead<'_>| ["run", "UN"].contains(&lead.word) && !script.lines.is_empty();
    let candidates = leads(&script.contents[..script.end])
        .filter(|lead| is_candidate(lead) && !is_shelved(lead));
    let mut problems: Vec<Problem> =
        candidates.filter_map(|lead| misspelt(&lead, features)).collect();
    // A misspelt RUN explains why there is none, or why one is never finished.
    if let Some(error) = script.parse_error.as_ref().filter(|_| problems.is_empty()) {
        let found = script.occurrences.iter().find(|found| Some(found.line) == error.line);
        let message = error.cause.to_string().replace('\n', "; ");
        let help = "as it stands, the test is UNRESOLVED wherever it runs";
        problems.extend((!script.config.unsupported).then(|| {
            Problem::new(Rule::MalformedTest, found.map_or(0..0, keyword_span), message, help)
        }));
    }
    problems.extend(lone_carriage_return(script));
    problems
}

fn lone_carriage_return(script: &TestScript<'_>) -> Option<Problem> {
    let runs_on =
        |found: &&Occurrence| script.contents[found.rest.clone()].trim_ascii_end().contains(&b'\r');
    let span = keyword_span(script.occurrences.iter().find(runs_on)?);
    let message = "a carriage return alone ends no line for lit, so this directive takes in the lines after it";
    Some(Problem::new(
        Rule::MalformedTest,
        span,
        message,
        "save the file with LF or CRLF line endings",
    ))
}

fn name(keyword: Keyword) -> &'static str {
    keyword.spelling().trim_end_matches(':')
}

fn misspelt(lead: &Lead<'_>, features: &KnownFeatures) -> Option<Problem> {
    let keyword = CHECKED.into_iter().find(|&keyword| is_near(lead.word, name(keyword)))?;
    let is_exact = lead.word == name(keyword);
    let after = text::decode(lead.after);
    let trimmed = after.trim_start_matches([' ', '\t']);
    let (replaced, rest) = match trimmed.strip_prefix([':', ';']) {
        Some(rest) => (after.len() - rest.len(), rest.trim()),
        None if is_exact && trimmed.len() < after.len() => (0, trimmed.trim_end()),
        None => return None,
    };
    let is_shouted = !lead.word.contains(|c: char| c.is_ascii_lowercase());
    let has_colon = replaced > 0;
    let is_meant = match keyword {
        Keyword::Run => {
            is_command(rest) || (is_exact && has_colon && !rest.is_empty() && !is_prose(rest))
        }
        _ => is_conditions(rest, |term| {
            features.has(term) || (is_shouted && (has_colon || term.contains(['-', '=', '_'])))
        }),
    };
    let fault = match (is_exact, has_colon && trimmed.starts_with(':')) {
        (false, _) => "is not a keyword",
        (true, true) => "has a space before its colon",
        (true, false) => "has no colon",
    };
    let message = format!("`{}` {fault}, so lit ignores this line", lead.word);
    let problem = Problem::new(
        Rule::MisspeltKeyword,
        lead.span(replaced),
        message,
        format!("write `{}`", keyword.spelling()),
    );
    // Breaking the word is also how people switch a command off, and a fix would run it. `Unsupported:` may
    // be a remark, and a fix would keep the test from running.
    let is_certain = if keyword == Keyword::Run {
        is_exact && (has_colon || !is_prose(rest))
    } else {
        is_shouted
    };
    is_meant.then(|| problem.fixed_by(is_certain.then(|| keyword.spelling().to_owned())))
}

/// Whether `word` is a keyword that is misspelt or switched off, and so no prefix.
pub fn resembles_keyword(word: &str) -> bool {
    CHECKED.into_iter().any(|keyword| is_within_reach(word, name(keyword)))
}

fn is_within_reach(word: &str, keyword: &str) -> bool {
    distance(word, keyword).is_some_and(|edits| edits <= if keyword.len() >= 8 { 2 } else { 1 })
}

fn is_near(word: &str, keyword: &str) -> bool {
    // `RUNX`, `XUN`, `RUN_` and `RUN2` are ways to switch a line off.
    let marks =
        |word: &str| word.matches(|c: char| "xX-_".contains(c) || c.is_ascii_digit()).count();
    is_within_reach(word, keyword)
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
