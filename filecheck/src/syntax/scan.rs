//! Finds the directives in a check file, without looking inside their patterns.

use memchr::memmem::Finder;

use super::cursor::Cursor;
use super::error::SyntaxError;
use crate::options::{Options, is_prefix_character};
use crate::printer::bytes;
use crate::source::{Span, count_newlines, end_of_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    /// Not written by users: it closes the range of trailing `NOT` and `DAG` directives.
    EndOfInput,
}

impl Kind {
    pub(crate) const SUFFIXED: [Self; 6] =
        [Self::Next, Self::Same, Self::Empty, Self::Not, Self::Dag, Self::Label];

    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Plain | Self::EndOfInput => "",
            Self::Next => "-NEXT",
            Self::Same => "-SAME",
            Self::Empty => "-EMPTY",
            Self::Not => "-NOT",
            Self::Dag => "-DAG",
            Self::Label => "-LABEL",
        }
    }

    /// Whether it matches after all earlier directives and before all later ones.
    pub(crate) fn is_ordered(self) -> bool {
        !matches!(self, Self::Not | Self::Dag)
    }
}

const NOT_COMBINATIONS: [&str; 8] = [
    "DAG-NOT:",
    "NOT-DAG:",
    "NEXT-NOT:",
    "NOT-NEXT:",
    "SAME-NOT:",
    "NOT-SAME:",
    "EMPTY-NOT:",
    "NOT-EMPTY:",
];

/// A directive whose pattern is not parsed yet.
pub(crate) struct DirectiveHead {
    pub(crate) prefix: Span,
    pub(crate) kind: Kind,
    pub(crate) literal: bool,
    pub(crate) count: u32,
    pub(crate) line: usize,
    pub(crate) pattern: Span,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) heads: Vec<DirectiveHead>,
    /// Words such as `CHECK-FOO:` that start with an enabled prefix and look like a directive, but are none.
    pub(crate) unknown: Vec<Span>,
    /// The malformed directive at which the scan stopped.
    pub(crate) error: Option<SyntaxError>,
    /// The end of the last text that looked like a prefix or belonged to a directive.
    pub(crate) end: usize,
    /// The text is cut from a file, after a directive that a `NEXT` can follow.
    pub(crate) follows_a_match: bool,
}

/// What follows a prefix.
enum Suffix {
    Directive { kind: Kind, literal: bool, count: u32 },
    Comment,
    Malformed(&'static str),
}

pub(crate) fn scan(text: &[u8], options: &Options) -> Scan {
    let comments = options.comment_prefixes();
    let mut prefixes =
        Prefixes::new(text, options.check_prefixes().iter().chain(&comments).copied());
    let mut scan = Scan::default();
    let mut line = 1;
    while let Some(prefix) = prefixes.next(scan.end) {
        line += count_newlines(&text[scan.end..prefix.start]);
        let starts_word = prefix.start == scan.end || !is_prefix_character(text[prefix.start - 1]);
        let is_comment = comments.contains(&&text[prefix.clone()]);
        let mut rest = Cursor::new(text, prefix.end..text.len());
        let suffix = match (starts_word, is_comment) {
            (false, _) => None,
            (true, true) => rest.eat(":").then_some(Suffix::Comment),
            (true, false) => read_suffix(&mut rest),
        };
        let Some(suffix) = suffix else {
            let mut rest = Cursor::new(text, prefix.end..text.len());
            let word = rest.take_while(is_prefix_character);
            if starts_word && !is_comment && looks_like_suffix(word, rest) {
                scan.unknown.push(prefix.start..word.end);
            }
            scan.end = word.end;
            continue;
        };
        if text[prefix.end] == b'_' {
            let message = bytes!("misspelled directive '", text[prefix.start..rest.start], "'");
            scan.error = Some(SyntaxError::plain(prefix.start, message));
            break;
        }
        // At the very end of a file, LLVM takes the suffix and colon for the pattern.
        if rest.is_empty() {
            rest.start = prefix.end;
        }
        if let Suffix::Malformed(problem) = suffix {
            scan.error = Some(SyntaxError::plain(
                rest.start,
                bytes!(problem, " on prefix '", text[prefix], "'"),
            ));
            break;
        }
        if !options.keeps_pattern_blanks() {
            rest.skip_blanks();
        }
        scan.end = end_of_line(text, rest.start);
        if let Suffix::Directive { kind, literal, count } = suffix {
            scan.heads.push(DirectiveHead {
                prefix,
                kind,
                literal,
                count,
                line,
                pattern: rest.start..scan.end,
            });
        }
    }
    scan
}

fn read_suffix(rest: &mut Cursor<'_>) -> Option<Suffix> {
    let (mut kind, mut count) = (Kind::Plain, 1);
    if rest.eat("-") || rest.eat("_") {
        if rest.eat("COUNT-") {
            match read_count(rest) {
                Some(number) => count = number,
                None => return Some(Suffix::Malformed("invalid count in -COUNT specification")),
            }
        } else if NOT_COMBINATIONS.iter().any(|combination| rest.starts_with(combination)) {
            return Some(Suffix::Malformed("unsupported -NOT combo"));
        } else {
            kind = Kind::SUFFIXED.into_iter().find(|kind| rest.eat(&kind.suffix()[1..]))?;
        }
    }
    let literal = rest.eat("{");
    if literal {
        read_modifiers(rest)?;
    }
    rest.eat(":").then_some(Suffix::Directive { kind, literal, count })
}

fn read_count(rest: &mut Cursor<'_>) -> Option<u32> {
    let mut after = *rest;
    after.eat("-");
    after.take_while(|byte| byte.is_ascii_digit());
    let count: i64 = str::from_utf8(rest.text_of(rest.start..after.start)).ok()?.parse().ok()?;
    *rest = after;
    let is_valid =
        (1..=i64::from(i32::MAX)).contains(&count) && matches!(rest.peek(), Some(b':' | b'{'));
    is_valid.then_some(count as u32)
}

fn read_modifiers(rest: &mut Cursor<'_>) -> Option<()> {
    let is_space = |byte| matches!(byte, b' ' | b'\t'..=b'\r');
    loop {
        rest.take_while(is_space);
        rest.eat("LITERAL").then_some(())?;
        rest.take_while(is_space);
        if !rest.eat(",") {
            return rest.eat("}").then_some(());
        }
    }
}

/// Whether `word`, the rest of the word after a prefix, and `after` read like `-FOO:` or `{FOO}:`.
fn looks_like_suffix(word: Cursor<'_>, mut after: Cursor<'_>) -> bool {
    if after.eat("{") {
        after.take_while(|byte| is_prefix_character(byte) || matches!(byte, b',' | b' '));
        return (word.is_empty() || word.starts_with("-")) && after.starts_with("}:");
    }
    word.starts_with("-") && after.starts_with(":")
}

/// Finds the next occurrence of any prefix, and of those the longest.
struct Prefixes<'a> {
    text: &'a [u8],
    /// Longest first, each with its next occurrence.
    searches: Vec<(Finder<'a>, Option<usize>)>,
}

impl<'a> Prefixes<'a> {
    fn new(text: &'a [u8], prefixes: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut searches: Vec<_> = prefixes.map(|prefix| (Finder::new(prefix), None)).collect();
        searches.sort_by_key(|(finder, _)| std::cmp::Reverse(finder.needle().len()));
        searches.iter_mut().for_each(|(finder, next)| *next = finder.find(text));
        Self { text, searches }
    }

    fn next(&mut self, from: usize) -> Option<Span> {
        let occurrences = self.searches.iter_mut().filter_map(|(finder, next)| {
            if (*next)? < from {
                *next = finder.find(&self.text[from..]).map(|offset| from + offset);
            }
            next.map(|start| start..start + finder.needle().len())
        });
        occurrences.min_by_key(|span| span.start)
    }
}
