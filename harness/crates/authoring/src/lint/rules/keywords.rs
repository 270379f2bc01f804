//! `misspelt-keyword`: lines that lit was meant to read.

use std::collections::HashSet;

use suite::features::Condition;
use suite::script::{Keyword, Occurrence};
use system::text;

use super::features::KnownFeatures;
use crate::lint::check_uses::FileCheckCommand;
use crate::lint::finding::Problem;
use crate::lint::first_words::{FirstWord, first_words, marker_before};
use crate::lint::rule::Rule;
use crate::lint::spelling::{COLON_LOOKALIKES, distance, is_blank, is_prose};
use crate::lint::test_script::{TestScript, keyword_span, opens_line};

const CHECKED: [Keyword; 4] =
    [Keyword::Run, Keyword::Requires, Keyword::Unsupported, Keyword::Xfail];
/// After `RUN`, each of these starts a command, even if its arguments read like a sentence.
const UTILITIES: &str = "cat cd chmod cmp cp diff echo env export false grep ln ls mkdir mv not printf \
    rm sed split-file touch true FileCheck";
/// A test's first RUN lines show the programs that it uses.
const MAX_SEARCHED: usize = 100;

pub fn check(
    script: &TestScript<'_>,
    calls: &[FileCheckCommand<'_>],
    features: &KnownFeatures,
) -> Vec<Problem> {
    let read_lines: HashSet<usize> =
        script.occurrences.iter().map(|found| found.line - 1).collect();
    let plain = script.occurrences.iter().find(|found| opens_line(&script.contents, found));
    let marker = plain
        .or(script.occurrences.first())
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
    let commands = Commands { script, marker, read_lines: &read_lines };
    candidates.filter_map(|first| misspelt(&first, features, &commands)).collect()
}

/// The RUN lines that work, which show what another one would look like.
struct Commands<'a> {
    script: &'a TestScript<'a>,
    marker: Option<u8>,
    /// The indices of the lines that lit reads.
    read_lines: &'a HashSet<usize>,
}

impl Commands<'_> {
    /// Whether `text`, after a `RUN` with no colon, starts with a program that tests run.
    fn starts_with_known_program(&self, text: &str) -> bool {
        let program = text.split_whitespace().next().unwrap_or_default();
        let is_used = |found: &Occurrence| {
            let line = &self.script.contents[found.rest.clone()];
            let mut commands = line.split(|byte| b"|&;".contains(byte));
            found.keyword == Keyword::Run
                && commands.any(|command| {
                    command.trim_ascii_start().split(u8::is_ascii_whitespace).next()
                        == Some(program.as_bytes())
                })
        };
        !program.is_empty()
            && (UTILITIES.split(' ').any(|utility| utility == program)
                || self.script.occurrences.iter().take(MAX_SEARCHED).any(is_used))
    }

    /// Whether the line is written as the working ones are. Outside comments, it may be a Dockerfile's.
    fn is_beside(&self, first: &FirstWord<'_>) -> bool {
        let neighbours = [first.line_index.wrapping_sub(1), first.line_index + 1];
        first.marker == self.marker
            && (self.marker.is_some() || neighbours.iter().any(|it| self.read_lines.contains(it)))
    }
}

fn name(keyword: Keyword) -> &'static str {
    keyword.spelling().trim_end_matches(':')
}

fn misspelt(
    first: &FirstWord<'_>,
    features: &KnownFeatures,
    commands: &Commands<'_>,
) -> Option<Problem> {
    let keyword = CHECKED.into_iter().find(|&keyword| is_near(first.word, name(keyword)))?;
    let is_exact = first.word == name(keyword);
    let after = text::decode(first.after);
    let trimmed = after.trim_start_matches(is_blank);
    let (replaced, rest) = match trimmed.strip_prefix(|c| c == ':' || COLON_LOOKALIKES.contains(&c))
    {
        Some(rest) => (after.len() - rest.len(), rest.trim()),
        None if is_exact && (trimmed.len() < after.len() || after.starts_with('%')) => {
            (0, trimmed.trim_end())
        }
        None => return None,
    };
    let is_upper_case = !first.word.contains(|c: char| c.is_ascii_lowercase());
    let has_colon = replaced > 0;
    let is_beside = is_exact && keyword == Keyword::Run && commands.is_beside(first);
    let is_meant = match keyword {
        Keyword::Run => {
            let may_be_command =
                if has_colon { !rest.is_empty() } else { starts_like_program(rest) };
            is_command(rest)
                || (is_beside && commands.starts_with_known_program(rest))
                || ((is_beside || (is_exact && has_colon)) && may_be_command && !is_prose(rest))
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
        is_exact && (has_colon || (is_command(rest) && !is_prose(rest)))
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
        || text.to_ascii_lowercase().contains("| filecheck")
        || (has_path && !is_prose(text.trim_start_matches("not ")))
}

/// Whether `text` could start a command or go on with one. A heading has `RUN 2`, `RUN TESTS` or `RUN - slow`.
fn starts_like_program(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_flag = first.starts_with('-') && first.contains(|c: char| c.is_ascii_alphabetic());
    let is_name = first.starts_with(|c: char| c.is_ascii_lowercase() || "./$|>".contains(c))
        || (first.starts_with(|c: char| c.is_ascii_uppercase()) && first.contains(['=', '_']));
    is_flag || (is_name && !first.ends_with([',', '.', ':']))
}

fn is_conditions(text: &str, is_feature: impl Fn(&str) -> bool) -> bool {
    let parsed: Result<Vec<_>, _> = text.split(',').map(Condition::parse).collect();
    text == "*"
        || parsed.is_ok_and(|all| {
            !text.ends_with('.') && all.iter().flat_map(Condition::terms).any(is_feature)
        })
}
