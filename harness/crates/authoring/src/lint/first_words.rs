//! Finds the words that open a line or a comment, which is where people write directives.

use std::ops::Range;

use filecheck::internals::outline::is_prefix_character;

/// What starts a comment after code.
const OPENERS: [&[u8]; 7] = [b"//", b"/*", b" ;", b" # ", b" ! ", b" -- ", b" @ "];

/// The first word of a line, or of a comment after code.
pub struct FirstWord<'a> {
    /// From 0.
    pub line_index: usize,
    /// Without its line end.
    pub line: Range<usize>,
    /// Of the word.
    pub start: usize,
    pub word: &'a str,
    /// The rest of the line.
    pub after: &'a [u8],
    /// The last character before the word that is not blank, such as the `/` of `//`.
    pub marker: Option<u8>,
}

impl FirstWord<'_> {
    /// The word and `extra` bytes after it.
    pub fn span(&self, extra: usize) -> Range<usize> {
        self.start..self.start + self.word.len() + extra
    }

    pub fn is_in_common_comment(&self) -> bool {
        self.marker.is_some_and(|marker| b"/;#!".contains(&marker))
    }
}

/// The last character of the line before `offset` that is not blank.
pub fn marker_before(contents: &[u8], offset: usize) -> Option<u8> {
    let last = contents[..offset].iter().rfind(|byte| !b" \t".contains(byte));
    last.copied().filter(u8::is_ascii_graphic)
}

pub fn first_words(contents: &[u8]) -> impl Iterator<Item = FirstWord<'_>> {
    let mut next_line = 0;
    contents.split(|&byte| byte == b'\n').enumerate().flat_map(move |(line_index, whole)| {
        let text = whole.strip_suffix(b"\r").unwrap_or(whole);
        let line = next_line..next_line + text.len();
        next_line += whole.len() + 1;
        let word_from =
            |from: usize| Some(from + text[from..].iter().position(u8::is_ascii_alphanumeric)?);
        let first = word_from(0);
        let opens_comment =
            |at: &usize| OPENERS.iter().any(|opener| text[*at..].starts_with(opener));
        let is_in_string = |at: usize| memchr::memchr_iter(b'"', &text[..at]).count() % 2 == 1;
        let opener = first
            .and_then(|first| (first..text.len()).find(opens_comment))
            .filter(|&at| !is_in_string(at));
        let trailing = opener.and_then(word_from);
        first.into_iter().chain(trailing).filter_map(move |start| {
            let length =
                text[start..].iter().take_while(|&&byte| is_prefix_character(byte)).count();
            let (word, after) = text[start..].split_at(length);
            let marker = marker_before(text, start);
            let word = str::from_utf8(word).ok()?;
            Some(FirstWord {
                line_index,
                line: line.clone(),
                start: line.start + start,
                word,
                after,
                marker,
            })
        })
    })
}
