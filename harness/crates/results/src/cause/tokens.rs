//! Cuts a line of a compiler's output into tokens, and takes out of them what differs from test to test.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    /// Such as `%x`, `@f`, `!3` or FileCheck's `[[X]]`.
    Name,
    Mark,
}

#[derive(Debug, Clone)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Range<usize>,
}

impl Token<'_> {
    /// What the token has in common with those that play its part in other tests.
    pub fn shape(&self) -> String {
        match self.kind {
            Kind::Number => "0".to_owned(),
            Kind::Name if self.is_block() => "%".to_owned(),
            Kind::Name if !self.is_reserved() => self.text[..1].to_owned(),
            _ => without_digits(self.text),
        }
    }

    /// A regex or a variable of FileCheck's.
    pub fn is_block(&self) -> bool {
        self.kind == Kind::Name && self.text.starts_with(['[', '{'])
    }

    /// The compiler has chosen the name, and not the test's author.
    pub fn is_reserved(&self) -> bool {
        self.kind == Kind::Name && ["llvm.", "__"].iter().any(|it| self.text[1..].starts_with(it))
    }

    /// A word such as `align`, and not a type or a register such as `i32` or `r4`.
    pub fn is_keyword(&self) -> bool {
        self.kind == Kind::Word && !self.text.contains(|c: char| c.is_ascii_digit())
    }
}

/// Blanks are left out.
pub(super) fn tokens(line: &str) -> Vec<Token<'_>> {
    let (mut all, mut at) = (Vec::new(), 0);
    while let Some(first) = line[at..].chars().next() {
        let (kind, length) = next_token(&line[at..], first);
        if !first.is_whitespace() {
            all.push(Token { kind, text: &line[at..at + length], span: at..at + length });
        }
        at += length;
    }
    all
}

fn next_token(text: &str, first: char) -> (Kind, usize) {
    let rest = &text[first.len_utf8()..];
    let digit_follows = rest.starts_with(|c: char| c.is_ascii_digit());
    let up_to = |end: &str, from: usize| Some(from + text.get(from..)?.find(end)? + end.len());
    let name = match first {
        '0'..='9' => return (Kind::Number, word_length(text)),
        '-' | '$' if digit_follows => return (Kind::Number, 1 + word_length(rest)),
        _ if is_in_word(first) => return (Kind::Word, word_length(text)),
        '%' | '@' if rest.starts_with('"') => up_to("\"", 2),
        '%' | '@' | '$' => Some(1 + word_length(rest)).filter(|&length| length > 1),
        '!' | '#' if digit_follows => Some(1 + word_length(rest)),
        '[' if rest.starts_with('[') => up_to("]]", 2),
        '{' if rest.starts_with('{') => up_to("}}", 2),
        _ => None,
    };
    name.map_or((Kind::Mark, first.len_utf8()), |length| (Kind::Name, length))
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A word may have dots, as in `arith.addi`, but does not end in one.
fn word_length(text: &str) -> usize {
    let end = text.find(|c| !is_in_word(c) && c != '.').unwrap_or(text.len());
    text[..end].trim_end_matches('.').len()
}

/// With `0` for each run of digits.
pub(super) fn without_digits(text: &str) -> String {
    let mut folded = String::new();
    for c in text.chars() {
        if !c.is_ascii_digit() {
            folded.push(c);
        } else if !folded.ends_with('0') {
            folded.push('0');
        }
    }
    folded
}

pub(super) fn shape(tokens: &[Token<'_>]) -> String {
    tokens.iter().map(Token::shape).collect::<Vec<_>>().join(" ")
}

/// The first word of a line, which for an instruction says what it does.
pub(super) fn opcode<'a>(tokens: &[Token<'a>]) -> &'a str {
    tokens.iter().find(|token| token.kind == Kind::Word).map_or("", |token| token.text)
}
