//! A span of a source that is consumed from the front, and so always knows its offset.

use super::error::SyntaxError;
use crate::source::{Span, is_blank};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a [u8],
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8], span: Span) -> Self {
        Self { text, start: span.start, end: span.end }
    }

    pub(super) fn span(self) -> Span {
        self.start..self.end
    }

    pub(super) fn rest(self) -> &'a [u8] {
        &self.text[self.span()]
    }

    /// The text of any span of the same source.
    pub(super) fn text_of(self, span: Span) -> &'a [u8] {
        &self.text[span]
    }

    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub(super) fn peek(self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub(super) fn starts_with(self, prefix: &str) -> bool {
        self.rest().starts_with(prefix.as_bytes())
    }

    pub(super) fn find(self, byte: u8) -> Option<usize> {
        memchr::memchr(byte, self.rest())
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let found = self.starts_with(prefix);
        self.start += if found { prefix.len() } else { 0 };
        found
    }

    pub(super) fn take(&mut self, length: usize) -> Self {
        self.start += length;
        Self { text: self.text, start: self.start - length, end: self.start }
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Self {
        self.take(self.rest().iter().take_while(|&&byte| wanted(byte)).count())
    }

    /// Takes what comes before the first `separator`, and drops the separator.
    pub(super) fn take_until(&mut self, separator: u8) -> Option<Self> {
        let before = self.take(self.find(separator)?);
        self.start += 1;
        Some(before)
    }

    pub(super) fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }

    pub(super) fn trim_end(&mut self) {
        self.end -= self.rest().iter().rev().take_while(|&&byte| is_blank(byte)).count();
    }

    /// Takes a variable's name, with its `$` or `@`. Nothing is consumed on an error.
    pub(super) fn take_name(&mut self) -> Result<Self, SyntaxError> {
        let sigil = match self.rest() {
            [] => return Err(SyntaxError::spaced(self.start, "empty variable name")),
            b"$" => return Err(SyntaxError::spaced(self.end, "empty global variable name")),
            b"@" => return Err(SyntaxError::spaced(self.end, "empty pseudo variable name")),
            [first, ..] => usize::from(matches!(first, b'$' | b'@')),
        };
        let word = &self.rest()[sigil..];
        let length =
            word.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        if length == 0 || word[0].is_ascii_digit() {
            return Err(SyntaxError::spaced(self.start, "invalid variable name"));
        }
        Ok(self.take(sigil + length))
    }
}
