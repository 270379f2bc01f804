//! What has changed between two versions of a line.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::tokens::{Kind, Token, opcode, shape, tokens, without_digits};
use super::{Cause, code};

/// Comparing takes quadratic time, so longer lines are not compared.
const MAX_TOKENS: usize = 2000;
/// How many changes a title names.
const MAX_NAMED: usize = 2;

/// Two versions of a line.
pub(super) struct Edit<'a> {
    lines: [&'a str; 2],
    tokens: [Vec<Token<'a>>; 2],
    /// Each run of tokens that differs, in the old line and in the new.
    changes: Vec<[Range<usize>; 2]>,
}

impl<'a> Edit<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let (lines, tokens) = ([old, new], [old, new].map(tokens));
        let [old, new] = tokens.each_ref().map(|all| Vec::from_iter(all.iter().map(|it| it.text)));
        let changes = if old.len() + new.len() > MAX_TOKENS {
            vec![[0..old.len(), 0..new.len()]]
        } else {
            let all = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
            let changed = all.iter().filter(|change| change.tag() != DiffTag::Equal);
            changed.map(|change| [change.old_range(), change.new_range()]).collect()
        };
        Self { lines, tokens, changes }
    }

    /// For a pattern whose blocks have no values, and a line that may say more at either end. None if
    /// the two differ in nothing else, or in nearly everything.
    pub fn of_pattern(pattern: &'a str, line: &'a str) -> Option<Self> {
        let mut edit = Self::new(pattern, line);
        let mut changes = std::mem::take(&mut edit.changes);
        changes.retain(|change| match edit.side(change, 0) {
            [] => ![0, edit.tokens[0].len()].contains(&change[0].start),
            [block] => !block.is_block(),
            [sigil, block] => !("%@!#$".contains(sigil.text) && block.is_block()),
            _ => true,
        });
        edit.changes = changes;
        (!edit.changes.is_empty() && !edit.replaces_the_line()).then_some(edit)
    }

    /// The new line is another line altogether, rather than the old one with changes.
    pub fn replaces_the_line(&self) -> bool {
        let weight = |all: &[Token<'_>]| all.iter().filter(|it| it.kind != Kind::Mark).count();
        let lost: usize = self.changes.iter().map(|change| weight(self.side(change, 0))).sum();
        let [old, new] = &self.tokens;
        opcode(old) != opcode(new) && lost * 2 >= weight(old)
    }

    pub fn cause(&self) -> Cause {
        let [old, new] = &self.tokens;
        let whole = format!("{} became {}", code(self.lines[0]), code(self.lines[1]));
        if self.changes.is_empty() {
            return Cause::new(format!("blanks {}", shape(old)), whole);
        } else if self.replaces_the_line() {
            return Cause::new(format!("{} to {}", opcode(old), opcode(new)), whole);
        } else if self.only_reorders() {
            return Cause::new(format!("order in {}", opcode(old)), format!("{whole}, reordered"));
        }
        // Any change renumbers the values after it.
        let mut changes = Vec::from_iter(self.changes.iter().filter(|it| !self.renumbers(it)));
        if changes.is_empty() {
            changes.extend(&self.changes);
        }
        let (mut keys, mut titles) = (BTreeSet::new(), Vec::new());
        for change in changes {
            if keys.insert(self.key(change)) {
                titles.push(self.title(change));
            }
        }
        if let more @ 1.. = titles.len().saturating_sub(MAX_NAMED) {
            titles.truncate(MAX_NAMED);
            titles.push(format!("and {more} more"));
        }
        Cause::new(Vec::from_iter(keys).join("\n"), titles.join(", "))
    }

    fn side(&self, change: &[Range<usize>; 2], side: usize) -> &[Token<'a>] {
        &self.tokens[side][change[side].clone()]
    }

    fn only_reorders(&self) -> bool {
        let [old, new] = self.tokens.each_ref().map(|all| {
            let mut texts = Vec::from_iter(all.iter().map(|token| token.text));
            texts.sort_unstable();
            texts
        });
        old == new
    }

    fn renumbers(&self, change: &[Range<usize>; 2]) -> bool {
        let ([old], [new]) = (self.side(change, 0), self.side(change, 1)) else { return false };
        old.kind == Kind::Name && without_digits(old.text) == without_digits(new.text)
    }

    /// A word that is only added or dropped, or a number, means little without its instruction.
    fn key(&self, change: &[Range<usize>; 2]) -> String {
        let [old, new] = [0, 1].map(|side| self.side(change, side));
        let (shapes, opcode) = ([old, new].map(shape), opcode(&self.tokens[0]));
        let context = match (old, new) {
            ([], _) | (_, []) => without_digits(opcode),
            _ if shapes[0] != shapes[1] => String::new(),
            ([old], [new]) if old.text.starts_with('@') => differing_parts(old.text, new.text),
            ([old], [new]) if is_width(old) && is_width(new) => [old.text, new.text].join(" "),
            ([only], _) if only.kind == Kind::Number => match self.word_before(change) {
                Some(word) if word.is_keyword() => format!("{opcode} {}", word.text),
                _ => format!("{} at {}", shape(&self.tokens[0]), change[0].start),
            },
            _ => opcode.to_owned(),
        };
        format!("{} to {} in {context}", shapes[0], shapes[1])
    }

    /// With the word before the change, where the change alone would say little.
    fn title(&self, change: &[Range<usize>; 2]) -> String {
        let [old, new] = [0, 1].map(|side| self.side(change, side));
        let is_vague =
            old.is_empty() || new.is_empty() || old.iter().all(|it| it.kind == Kind::Number);
        let lead = self.word_before(change).filter(|_| is_vague);
        let lead = lead.map_or(0, |word| self.tokens_from(word, change));
        let [old, new] = [0, 1].map(|side| {
            let shown = change[side].start.saturating_sub(lead)..change[side].end;
            let shown = &self.tokens[side][shown];
            let (first, last) = shown.first().zip(shown.last())?;
            Some(code(&self.lines[side][first.span.start..last.span.end]))
        });
        match (old, new) {
            (Some(old), Some(new)) => format!("{old} became {new}"),
            (Some(old), None) => format!("{old} is gone"),
            (None, new) => format!("{} is new", new.unwrap_or_default()),
        }
    }

    /// The word that the change follows, at once or after a mark such as `:`.
    fn word_before(&self, change: &[Range<usize>; 2]) -> Option<&Token<'a>> {
        match &self.tokens[0][..change[0].start] {
            [.., word] if word.kind == Kind::Word => Some(word),
            [.., word, mark] if word.kind == Kind::Word && ":=(".contains(mark.text) => Some(word),
            _ => None,
        }
    }

    /// How many tokens before the change `word` starts.
    fn tokens_from(&self, word: &Token<'_>, change: &[Range<usize>; 2]) -> usize {
        let before = self.tokens[0][..change[0].start].iter().rev();
        before.take_while(|token| token.span.start >= word.span.start).count()
    }
}

/// A type such as `i32`, whose number is the same in every test, unlike a register's.
fn is_width(token: &Token<'_>) -> bool {
    let bits = token.text.strip_prefix(['i', 'u', 'f']);
    bits.is_some_and(|bits| bits.parse().is_ok_and(u32::is_power_of_two))
}

/// What is left of two symbols without the start and the end that they share.
fn differing_parts(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|name| Vec::from_iter(without_digits(name).chars()));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    [old, new].map(|name| String::from_iter(&name[..name.len() - end])).join(" ")
}
