//! `misspelt-suffix` and `combined-suffixes`.

use filecheck::internals::outline::suffixes;
use system::text;

use super::prefixes::SuffixedWords;
use crate::lint::check_file::CheckFile;
use crate::lint::finding::Problem;
use crate::lint::first_words::FirstWord;
use crate::lint::rule::Rule;
use crate::lint::spelling::{distance, is_transposition};

/// What the text after a prefix was meant to be.
enum Correction {
    Certain(String),
    Likely(String),
    Several,
}

pub fn check(
    file: &CheckFile<'_>,
    first: &FirstWord<'_>,
    suffixed: &SuffixedWords<'_>,
) -> Option<Problem> {
    let mut prefixes: Vec<&str> =
        file.enabled_at(first.start).filter(|prefix| first.word.starts_with(prefix)).collect();
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    if prefixes.is_empty() || suffixed.has(first.word) || file.may_be_enabled(first.word) {
        return None;
    }
    let extra = head_extension(first.after)?;
    let written = format!("{}{extra}", first.word);
    let (prefix, meant) = prefixes.into_iter().find_map(|prefix| {
        let tail = &written[prefix.len()..];
        Some((prefix, meant(tail).or_else(|| misplaced(file, first, prefix, tail))?))
    })?;
    if !file.would_read(first, prefix, prefix) || file.would_read(first, prefix, &written) {
        return None;
    }
    let span = first.span(extra.len());
    let message = format!("`{written}:` is not a directive, so it checks nothing");
    match meant {
        Correction::Certain(tail) => {
            let problem = Problem::new(
                Rule::MisspeltSuffix,
                span,
                message,
                format!("write `{prefix}{tail}:`"),
            );
            Some(problem.fixed_by(Some(format!("{prefix}{tail}"))))
        }
        // It may be a prefix of its own.
        Correction::Likely(_) if file.uses.may_have_other_prefixes => None,
        Correction::Likely(tail) => Some(Problem::new(
            Rule::MisspeltSuffix,
            span,
            message,
            format!("did you mean `{prefix}{tail}:`?"),
        )),
        Correction::Several => Some(Problem::new(
            Rule::CombinedSuffixes,
            span,
            message,
            "suffixes do not combine; keep one of them",
        )),
    }
}

/// What stands between the word and a colon, if it could be part of the directive: `{LITERAL}`, or ` NEXT`.
fn head_extension(after: &[u8]) -> Option<String> {
    let extra = text::decode(&after[..after.iter().take(20).position(|&byte| byte == b':')?]);
    let is_modifier =
        |inside: &str| inside.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ');
    let is_part = extra.is_empty()
        || extra.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).is_some_and(is_modifier)
        || extra == "{{LITERAL}}"
        || suffixes().any(|suffix| suffix == extra.trim_start_matches([' ', '-', '.']));
    is_part.then_some(extra)
}

fn meant(tail: &str) -> Option<Correction> {
    let upper = tail.to_ascii_uppercase();
    let mut parts: Vec<&str> =
        upper.split(['-', '_', ' ', '.', '{', '}']).filter(|part| !part.is_empty()).collect();
    let modifier =
        parts.pop_if(|last| distance(last, "LITERAL").is_some()).map_or("", |_| "{LITERAL}");
    if tail.contains('{') && modifier.is_empty() {
        return None;
    }
    let is_exact = |part: &&str| suffixes().any(|suffix| suffix == *part);
    let is_number = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
    let named = parts.iter().filter(|part| is_exact(part) || **part == "COUNT").count();
    let numbers = parts.iter().filter(|part| is_number(part)).count();
    if named > 1 && named + numbers == parts.len() && (numbers == 0 || parts.contains(&"COUNT")) {
        return Some(Correction::Several);
    }
    let is_set_off = tail.starts_with(|c: char| !c.is_ascii_alphanumeric());
    match parts[..] {
        [] if tail.is_empty() => None,
        [] if modifier.is_empty() => Some(Correction::Likely(String::new())),
        [] => Some(Correction::Certain(modifier.to_owned())),
        [part] if is_exact(&part) => Some(Correction::Certain(format!("-{part}{modifier}"))),
        _ if !is_set_off => None,
        ["COUNT"] => Some(Correction::Likely("-COUNT-n".to_owned())),
        [word, count] if is_number(&count) => counted(word, count, modifier),
        [part] => match part.find(|c: char| c.is_ascii_digit()).map(|at| part.split_at(at)) {
            Some((word, count)) => counted(word, count, modifier).filter(|_| is_number(&count)),
            None => nearest(part, modifier),
        },
        _ => None,
    }
}

fn counted(word: &str, count: &str, modifier: &str) -> Option<Correction> {
    let is_count = distance(word, "COUNT").is_some_and(|edits| edits <= 1)
        && count.parse::<i32>().is_ok_and(|n| n > 0);
    is_count.then(|| Correction::Certain(format!("-COUNT-{count}{modifier}")))
}

fn nearest(part: &str, modifier: &str) -> Option<Correction> {
    let suffix = suffixes().find(|suffix| distance(part, suffix) == Some(1))?;
    // An X switches a directive off.
    if part.strip_suffix('X') == Some(suffix) {
        return None;
    }
    let tail = format!("-{suffix}{modifier}");
    // One letter turns a short suffix into a word that people use in prefixes: TEXT, NAME, GOT, DBG.
    if is_transposition(part, suffix) || suffix.len() > 4 {
        Some(Correction::Certain(tail))
    } else {
        let is_other_word =
            part.len() == suffix.len() && (suffix.len() < 4 || part[..1] != suffix[..1]);
        (!is_other_word).then_some(Correction::Likely(tail))
    }
}

/// `CHECK-NEXT-ARM` for `CHECK-ARM-NEXT`.
fn misplaced(
    file: &CheckFile<'_>,
    first: &FirstWord<'_>,
    prefix: &str,
    tail: &str,
) -> Option<Correction> {
    let (suffix, rest) = tail.strip_prefix('-')?.split_once('-')?;
    let longer = format!("{prefix}-{rest}");
    let is_misplaced = suffixes().any(|known| known == suffix)
        && file.enabled_at(first.start).any(|known| known == longer);
    is_misplaced.then(|| Correction::Certain(format!("-{rest}-{suffix}")))
}
