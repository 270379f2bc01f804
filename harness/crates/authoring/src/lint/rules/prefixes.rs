//! `misspelt-prefix`, `unused-prefix` and `no-filecheck`: well-formed directives that no call enables.

use std::collections::HashSet;

use filecheck::internals::outline::suffixes;
use indexmap::IndexMap;
use system::text;

use super::keywords::resembles_keyword;
use crate::lint::check_file::CheckFile;
use crate::lint::finding::Problem;
use crate::lint::first_words::FirstWord;
use crate::lint::rule::Rule;
use crate::lint::spelling::{
    distance, has_disabling_word, has_pattern_syntax, has_sigil, is_mostly_words, is_prose,
    is_respelling, is_transposition,
};

/// Among directives, one of these is a prefix. Any other bare word there needs a pattern that shows it.
const TARGETS: &str =
    "X86 X64 X86_64 ARM ARM64 AARCH64 PPC RV32 RV64 LINUX WIN WINDOWS DARWIN MSVC HOST DEVICE";
const MAX_LISTED: usize = 6;

/// A line that would be a directive if its prefix were enabled.
struct IgnoredDirective<'a> {
    first: &'a FirstWord<'a>,
    prefix: &'a str,
    /// As written, in any letter case.
    suffix: &'a str,
    pattern: String,
}

impl<'a> IgnoredDirective<'a> {
    fn of(first: &'a FirstWord<'a>) -> Option<Self> {
        let (prefix, suffix) = split_suffix(first)?;
        let after = first.after.strip_prefix(b"{LITERAL}").unwrap_or(first.after);
        let pattern = text::decode(after[1..].trim_ascii());
        let is_directive = !after.starts_with(b"::") && (!pattern.is_empty() || suffix == "-EMPTY");
        is_directive.then_some(Self { first, prefix, suffix, pattern })
    }
}

/// The prefix and the suffix of a word that has its colon.
fn split_suffix<'a>(first: &FirstWord<'a>) -> Option<(&'a str, &'a str)> {
    if !first.after.starts_with(b":") && !first.after.starts_with(b"{LITERAL}:") {
        return None;
    }
    let length = first.word.rsplit_once('-').and_then(|(start, last)| {
        let is_count = last.parse::<u32>().is_ok();
        let is_suffix = suffixes().any(|suffix| suffix.eq_ignore_ascii_case(last));
        if is_suffix { Some(start) } else { start.strip_suffix("-COUNT").filter(|_| is_count) }
    });
    Some(first.word.split_at(length.map_or(first.word.len(), str::len)))
}

/// The words that a suffix follows somewhere in the file, which shows that they are meant as prefixes.
pub struct SuffixedWords<'a>(HashSet<&'a str>);

impl<'a> SuffixedWords<'a> {
    pub fn among(first_words: &[FirstWord<'a>]) -> Self {
        let is_real = |(_, suffix): &(&str, &str)| {
            !suffix.is_empty() && *suffix == suffix.to_ascii_uppercase()
        };
        Self(
            first_words
                .iter()
                .filter_map(split_suffix)
                .filter(is_real)
                .map(|(prefix, _)| prefix)
                .collect(),
        )
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

pub fn check(
    file: &CheckFile<'_>,
    first_words: &[FirstWord<'_>],
    suffixed: &SuffixedWords<'_>,
) -> Vec<Problem> {
    if file.uses.may_have_other_prefixes {
        return Vec::new();
    }
    let mut problems = Vec::new();
    let mut by_prefix = IndexMap::<&str, Vec<IgnoredDirective<'_>>>::new();
    for line in first_words.iter().filter_map(IgnoredDirective::of) {
        let is_enabled = file.enabled_at(line.first.start).any(|enabled| enabled == line.prefix);
        if is_enabled {
            problems.extend(joined_to_comment(file, &line));
            continue;
        } else if is_disabled_on_purpose(file, &line)
            || file.may_be_enabled(line.prefix)
            || !file.would_read(line.first, line.prefix, line.prefix)
        {
            continue;
        }
        match misspelt(file, &line) {
            Some(problem) => problems.push(problem),
            None => by_prefix.entry(line.prefix).or_default().push(line),
        }
    }
    by_prefix.retain(|prefix, lines| suffixed.has(prefix) || is_meant_as_prefix(file, lines));
    if file.uses.calls.is_empty() && file.uses.possible_prefixes.is_empty() {
        problems.extend(by_prefix.first().map(|(_, lines)| {
            let count = by_prefix.values().map(Vec::len).sum();
            let message =
                format!("no RUN line gives this file to FileCheck, so {}", never_run(count));
            Problem::new(
                Rule::NoFilecheck,
                lines[0].first.span(0),
                message,
                "pipe the output to `FileCheck %s`",
            )
        }));
    } else {
        problems.extend(by_prefix.values().map(|lines| unused(file, lines)));
    }
    problems
}

/// `--CHECK:`, where FileCheck takes the comment's dashes for the start of the word.
fn joined_to_comment(file: &CheckFile<'_>, line: &IgnoredDirective<'_>) -> Option<Problem> {
    let FirstWord { start, word, .. } = *line.first;
    let before = &file.contents[line.first.line.start..start];
    before
        .trim_ascii_start()
        .strip_suffix(b"--")
        .filter(|rest| [&b""[..], b"<!"].contains(rest))?;
    let message = format!("FileCheck reads `--{word}` as one word, so this check never runs");
    let problem =
        Problem::new(Rule::MisspeltPrefix, line.first.span(0), message, "write a space before it");
    Some(problem.fixed_by(Some(format!(" {word}"))))
}

/// `CHECK-NEXT` for `NEXT-CHECK`.
fn in_usual_order(file: &CheckFile<'_>, line: &IgnoredDirective<'_>) -> Option<String> {
    let (suffix, prefix) = line.prefix.split_once(['-', '_'])?;
    let is_reversed = suffixes().any(|known| known == suffix)
        && file.enabled_at(line.first.start).any(|enabled| enabled == prefix);
    is_reversed.then(|| format!("{prefix}-{suffix}"))
}

fn is_disabled_on_purpose(file: &CheckFile<'_>, line: &IgnoredDirective<'_>) -> bool {
    let upper = line.prefix.to_ascii_uppercase();
    let is_marker = |part: &str| {
        ["NOTE", "COM"].contains(&part) || (!part.is_empty() && part.chars().all(is_letter_x))
    };
    has_disabling_word(line.prefix)
        || upper.split(['-', '_']).any(is_marker)
        || file
            .enabled_at(line.first.start)
            .chain(["CHECK"])
            .any(|real| is_disabled_spelling(line.prefix, real))
}

fn is_letter_x(c: char) -> bool {
    c == 'x' || c == 'X'
}

/// Whether `written` is `real` broken on purpose: `XCHECK`, `xHECK`, `CHECK-NEXTx` or `C-HECK`.
fn is_disabled_spelling(written: &str, real: &str) -> bool {
    let is_suffix = |tail: &str| {
        tail.is_empty() || suffixes().any(|suffix| tail.strip_prefix('-') == Some(suffix))
    };
    written
        .strip_prefix(is_letter_x)
        .is_some_and(|rest| rest == real || (real.len() > 3 && rest == &real[1..]))
        || written
            .strip_suffix(is_letter_x)
            .and_then(|rest| rest.strip_prefix(real))
            .is_some_and(is_suffix)
        || written
            .split_once(['-', '_'])
            .is_some_and(|(start, rest)| start.len() < 3 && real.strip_prefix(start) == Some(rest))
}

fn never_run(count: usize) -> String {
    match count {
        1 => "this check never runs".to_owned(),
        _ => format!("this check and {} more never run", count - 1),
    }
}

fn is_upper_case(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase())
        && !word.contains(|c: char| c.is_ascii_lowercase())
}

fn family(prefix: &str) -> Option<&str> {
    prefix.split_once(['-', '_']).map(|(first, _)| first)
}

/// Without a suffix, `WORD:` is more often a label or a heading than a directive.
fn is_meant_as_prefix(file: &CheckFile<'_>, lines: &[IgnoredDirective<'_>]) -> bool {
    let IgnoredDirective { prefix, first, .. } = lines[0];
    let is_same_family =
        |enabled: &str| family(prefix).is_some_and(|own| own == family(enabled).unwrap_or(enabled));
    let has_relative = || {
        file.enabled_at(first.start)
            .any(|enabled| is_same_family(enabled) || is_near(prefix, enabled))
    };
    let is_target = TARGETS.split(' ').any(|target| target == prefix);
    let looks_like_neighbours = |line: &IgnoredDirective<'_>| {
        let looks_like_one =
            is_target || (has_sigil(&line.pattern) && !line.pattern.contains("%s"));
        has_relative()
            || (looks_like_one
                && !is_mostly_words(&line.pattern)
                && file.is_among_directives(line.first))
    };
    let is_directive = |line: &IgnoredDirective<'_>| {
        !is_prose(&line.pattern)
            && (has_pattern_syntax(&line.pattern) || looks_like_neighbours(line))
    };
    prefix.contains("CHECK")
        || in_usual_order(file, &lines[0]).is_some()
        || (is_upper_case(prefix) && is_near(prefix, "CHECK"))
        || (is_upper_case(prefix) && !resembles_keyword(prefix) && lines.iter().any(is_directive))
}

fn is_near(prefix: &str, enabled: &str) -> bool {
    enabled.len() > 3 && distance(prefix, enabled) == Some(1)
}

fn misspelt(file: &CheckFile<'_>, line: &IgnoredDirective<'_>) -> Option<Problem> {
    let IgnoredDirective { first, prefix, suffix, pattern } = line;
    let is_typo = |enabled: &&str| {
        is_respelling(prefix, enabled) || (enabled.len() > 3 && is_transposition(prefix, enabled))
    };
    let mut candidates = file.enabled_at(first.start).filter(is_typo);
    let meant = candidates.next().filter(|_| candidates.next().is_none())?;
    // `error:` and `Check:` open many a comment.
    let is_word = suffix.is_empty() && prefix[1..].bytes().all(|byte| !byte.is_ascii_uppercase());
    if is_word
        && !(meant.starts_with("CHECK") && !is_prose(pattern) && file.is_among_directives(first))
    {
        return None;
    }
    let head = format!("{meant}{}", suffix.to_ascii_uppercase());
    let message = format!("no RUN line enables `{prefix}`, so this check never runs");
    let is_certain = file.has_directives(meant) && !is_word;
    let help = if is_certain {
        format!("write `{head}:`")
    } else {
        format!("the RUN lines spell it `{meant}`")
    };
    let problem = Problem::new(Rule::MisspeltPrefix, first.span(0), message, help);
    Some(problem.fixed_by(is_certain.then_some(head)))
}

fn unused(file: &CheckFile<'_>, lines: &[IgnoredDirective<'_>]) -> Problem {
    let IgnoredDirective { prefix, first, .. } = lines[0];
    let enabled: Vec<&str> = file.enabled_at(first.start).collect();
    let near_suffix = prefix
        .rsplit_once('-')
        .filter(|(start, _)| enabled.contains(start))
        .and_then(|(start, last)| {
            suffixes()
                .find(|suffix| distance(last, suffix) == Some(1))
                .map(|suffix| format!("{start}-{suffix}"))
        });
    let near_prefixes =
        enabled.iter().filter(|known| is_near(prefix, known)).map(|known| (*known).to_owned());
    let near: Vec<String> =
        near_prefixes.chain(near_suffix).chain(in_usual_order(file, &lines[0])).collect();
    let add = format!("add `{prefix}` to a FileCheck's `--check-prefixes`");
    let help = match (&near[..], enabled.len()) {
        ([only], _) => format!("did you mean `{only}`? If not, {add}"),
        (_, 1..=MAX_LISTED) => format!("{add}, or use one that is enabled: {}", enabled.join(", ")),
        _ => format!("{add}, or delete its checks"),
    };
    let message = format!("no RUN line enables `{prefix}`, so {}", never_run(lines.len()));
    Problem::new(Rule::UnusedPrefix, first.start..first.start + prefix.len(), message, help)
}
