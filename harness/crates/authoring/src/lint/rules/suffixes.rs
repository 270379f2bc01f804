//! `misspelt-suffix` and `combined-suffixes`.

use filecheck::internals::outline::suffixes;
use system::text;

use super::head::WrittenHead;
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
    // Most comments start like no prefix at all.
    file.enabled_at(first.start).find(|prefix| prefix.starts_with(&first.word[..1]))?;
    let with_colon = WrittenHead::before_colon(first);
    with_colon.and_then(|head| judge(file, first, suffixed, &head)).or_else(|| {
        let head = WrittenHead::before_pattern(first)?;
        let problem = judge(file, first, suffixed, &head)?;
        (problem.rule == Rule::MisspeltSuffix && file.is_among_directives(first)).then_some(problem)
    })
}

fn judge(
    file: &CheckFile<'_>,
    first: &FirstWord<'_>,
    suffixed: &SuffixedWords<'_>,
    head: &WrittenHead,
) -> Option<Problem> {
    let WrittenHead { text: written, dashed, .. } = head;
    // The word could be a prefix, but no word with marks in it could.
    let is_word = written == first.word;
    let may_be_prefix = suffixed.has(first.word) || file.may_be_enabled(first.word);
    let is_enabled = file.enabled_at(first.start).any(|prefix| prefix == first.word);
    let mut prefixes: Vec<&str> =
        file.enabled_at(first.start).filter(|prefix| dashed.starts_with(prefix)).collect();
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    if (may_be_prefix && (is_word || !is_enabled))
        || prefixes.iter().any(|prefix| file.would_read(first, prefix, written))
    {
        return None;
    }
    let (prefix, meant) = prefixes.into_iter().find_map(|prefix| {
        let tail = &dashed[prefix.len()..];
        let meant = match tail {
            "" if is_word => None,
            "" => Some(Correction::Certain(String::new())),
            _ => meant(tail, !is_word).or_else(|| misplaced(file, first, prefix, tail)),
        };
        Some((prefix, meant.or_else(|| unknown_modifier(file, first, prefix, written))?))
    })?;
    if !file.would_read(first, prefix, prefix) {
        return None;
    }
    let meant = match meant {
        // It is spelt right, and a comment prefix has swallowed it.
        Correction::Certain(tail) if written.strip_prefix(prefix) == Some(&tail) => return None,
        Correction::Likely(_) if head.has_gap => return None,
        // `CHECK 1:` may be a heading, even if `CHECK-1` is a prefix.
        Correction::Certain(tail) if head.has_gap && tail.is_empty() => Correction::Likely(tail),
        Correction::Certain(tail) if head.has_stray_mark => Correction::Likely(tail),
        other => other,
    };
    let span = first.start..first.start + text::encode(written).len();
    let colon = if file.contents.get(span.end) == Some(&b':') { ":" } else { "" };
    let message = format!("`{written}{colon}` is not a directive, so it checks nothing");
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
        Correction::Likely(_) if is_word && file.uses.may_have_other_prefixes => None,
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

/// `tail` follows the prefix, with dashes for its marks. Without marks, `-LITERAL-NEXT` is a prefix's end.
fn meant(tail: &str, had_marks: bool) -> Option<Correction> {
    let upper = tail.to_ascii_uppercase();
    let mut parts: Vec<&str> = upper.split(['-', '_']).filter(|part| !part.is_empty()).collect();
    let literal = parts.iter().rposition(|part| distance(part, "LITERAL").is_some());
    let literal = literal.filter(|&at| had_marks || at + 1 == parts.len());
    let modifier = literal.map(|at| parts.remove(at)).map_or("", |_| "{LITERAL}");
    let is_exact = |part: &&str| suffixes().any(|suffix| suffix == *part);
    let is_number = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
    let named = parts.iter().filter(|part| is_exact(part) || **part == "COUNT").count();
    let numbers = parts.iter().filter(|part| is_number(part)).count();
    if named > 1 && named + numbers == parts.len() && (numbers == 0 || parts.contains(&"COUNT")) {
        return Some(Correction::Several);
    }
    let is_set_off = tail.starts_with(|c: char| !c.is_ascii_alphanumeric());
    match parts[..] {
        [] if modifier.is_empty() => Some(Correction::Likely(String::new())),
        [] => Some(Correction::Certain(modifier.to_owned())),
        [part] if is_exact(&part) => Some(Correction::Certain(format!("-{part}{modifier}"))),
        _ if !is_set_off => None,
        ["COUNT"] => Some(Correction::Likely("-COUNT-n".to_owned())),
        [word, count] | [count, word] if is_number(&count) => counted(word, count, modifier),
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

/// `CHECK-NEXT{REGEX}`, where all but the modifier is right.
fn unknown_modifier(
    file: &CheckFile<'_>,
    first: &FirstWord<'_>,
    prefix: &str,
    written: &str,
) -> Option<Correction> {
    let modifier = written.strip_prefix(first.word)?.strip_prefix('{')?.strip_suffix('}')?;
    let suffix = first.word.strip_prefix(prefix)?;
    let is_name = modifier.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_name && file.would_read(first, prefix, first.word))
        .then(|| Correction::Likely(format!("{suffix}{{LITERAL}}")))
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
