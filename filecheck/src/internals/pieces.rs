//! Cuts a failed pattern into the words, marks and blocks that can each match or be lost on their own.

use std::ops::Range;

use crate::regex::{self, Regex, RegexText};
use crate::source::is_blank;
use crate::syntax::{self, Directive, Part};

/// Stands in for a numeric block of any format. A trial run has the last word.
const ANY_NUMBER: &[u8] = b"-?(0x)?[0-9A-Fa-f]+";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ByteClass {
    Word,
    Blank,
    Mark,
}

impl ByteClass {
    pub(super) fn of(byte: u8) -> Self {
        match byte {
            _ if byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii() => Self::Word,
            _ if is_blank(byte) => Self::Blank,
            _ => Self::Mark,
        }
    }
}

/// Where the word, run of blanks or single mark at `start` ends.
pub(super) fn token_end(text: &[u8], start: usize) -> usize {
    match ByteClass::of(text[start]) {
        ByteClass::Mark => start + 1,
        class => {
            start + text[start..].iter().take_while(|&&byte| ByteClass::of(byte) == class).count()
        }
    }
}

pub(super) fn splits_a_word(text: &[u8], offset: usize) -> bool {
    offset > 0
        && offset < text.len()
        && text[offset - 1..=offset].iter().all(|&b| ByteClass::of(b) == ByteClass::Word)
}

pub(super) enum Content<'a> {
    Text(ByteClass),
    /// A variable or expression, with its present value.
    Value(&'a [u8]),
    Regex(&'a [u8], Option<Box<Regex>>),
}

pub(super) struct Piece<'a> {
    /// In the check file.
    pub(super) span: Range<usize>,
    pub(super) written: &'a [u8],
    pub(super) content: Content<'a>,
}

impl<'a> Piece<'a> {
    pub(super) fn is_block(&self) -> bool {
        !matches!(self.content, Content::Text(_))
    }

    pub(super) fn is_wildcard(&self) -> bool {
        matches!(self.content, Content::Regex(regex, _) if regex.windows(2).any(|pair| matches!(pair, b".*" | b".+")))
    }

    pub(super) fn is_word(&self) -> bool {
        matches!(self.content, Content::Text(ByteClass::Word) | Content::Value([_, ..]))
    }

    /// The text that it matches, unless it is a regex.
    pub(super) fn fixed_text(&self) -> Option<&'a [u8]> {
        match self.content {
            Content::Text(_) => Some(self.written),
            Content::Value(value) => Some(value),
            Content::Regex(..) => None,
        }
    }

    /// How much of what the check says is in this piece.
    pub(super) fn weight(&self) -> usize {
        match self.content {
            Content::Text(ByteClass::Blank) => 0,
            _ => self.fixed_text().map_or(0, <[u8]>::len),
        }
    }

    pub(super) fn push_regex(&self, regex: &mut Vec<u8>) {
        match self.content {
            Content::Regex(text, _) if !text.is_empty() => {
                regex.extend([b"(", text, b")"].concat())
            }
            _ => regex::escape_into(regex, self.fixed_text().unwrap_or_default()),
        }
    }
}

pub(super) fn regex_of(pieces: &[Piece<'_>]) -> Vec<u8> {
    let mut regex = Vec::new();
    pieces.iter().for_each(|piece| piece.push_regex(&mut regex));
    regex
}

pub(super) fn compile(regex: &[u8], ignore_case: bool) -> Option<Regex> {
    let mut text = RegexText::default();
    text.bytes.extend_from_slice(regex);
    Regex::new(&text, ignore_case).ok()
}

/// `values` has one entry for each of the pattern's placeholders. A variable without a value may be anything.
pub(super) fn of<'a>(
    directive: &'a Directive<'a>,
    values: &'a [Option<Vec<u8>>],
    ignore_case: bool,
) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let text = &directive.source.text[..];
    let placeholders = directive.pattern.placeholders();
    let regex = |regex: &'a [u8]| match regex {
        [] => Content::Value(regex),
        _ => Content::Regex(regex, compile(regex, ignore_case).map(Box::new)),
    };
    for (span, part) in syntax::parts(&directive.source.text, &directive.pattern, directive.literal)
    {
        let content = match part {
            Part::Text => {
                let mut start = span.start;
                while start < span.end {
                    let token = start..token_end(&text[..span.end], start);
                    let content = Content::Text(ByteClass::of(text[start]));
                    start = token.end;
                    pieces.push(Piece { written: &text[token.clone()], span: token, content });
                }
                continue;
            }
            Part::Regex => regex(&text[span.start + 2..span.end - 2]),
            Part::Variable => {
                let inner = &text[span.start + 2..span.end - 2];
                let placeholder = placeholders
                    .iter()
                    .position(|placeholder| span.contains(&placeholder.span.start));
                match placeholder.and_then(|placeholder| values.get(placeholder)?.as_deref()) {
                    Some(value) => Content::Value(value),
                    _ if inner.starts_with(b"#") => regex(ANY_NUMBER),
                    _ => regex(inner.splitn(2, |&byte| byte == b':').nth(1).unwrap_or(b".*")),
                }
            }
        };
        pieces.push(Piece { written: &text[span.clone()], span, content });
    }
    pieces
}
