//! Test files, paths and environments are bytes, but Python's regexes and rules work on text.
//!
//! rlit keeps them in `String`s, with each byte that is not UTF-8 moved to the top of the last
//! private-use plane. `decode` and `encode` are exact inverses, so a tool receives the very bytes
//! that the test holds.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

const ESCAPE_BASE: u32 = 0x10_FF00;

fn is_escape(c: char) -> bool {
    u32::from(c) >= ESCAPE_BASE + 0x80
}

fn escape(byte: u8) -> char {
    char::from_u32(ESCAPE_BASE + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Bytes as text, from which `encode` gets them back.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().is_ascii() {
            text.push_str(chunk.valid());
        } else {
            for c in chunk.valid().chars() {
                if is_escape(c) {
                    text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(escape));
                } else {
                    text.push(c);
                }
            }
        }
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text
}

/// The bytes that `decode` was given.
pub fn encode(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() || !text.chars().any(is_escape) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        if is_escape(c) {
            bytes.push(u32::from(c) as u8);
        } else {
            bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
        }
    }
    Cow::Owned(bytes)
}

/// The text of a file that a person or another program saved: UTF-8, or what its byte order mark
/// says, without the mark. Stray bytes become U+FFFD, so this is not for tests or paths.
pub fn decode_file(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The text without terminal escape sequences, and without control characters but white space.
pub fn strip_ansi(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// `decode` for a path, an argument or a variable.
pub fn from_os(text: impl AsRef<OsStr>) -> String {
    decode(text.as_ref().as_encoded_bytes())
}

/// `encode` for an argument or a variable.
pub fn to_os(text: &str) -> OsString {
    // Only Windows loses anything, since its strings cannot hold stray bytes.
    encode(text).to_os_str_lossy().into_owned()
}

/// `encode` for a path.
pub fn to_path(text: &str) -> PathBuf {
    to_os(text).into()
}

/// `name` as seen from `folder`.
pub fn join(folder: &Path, name: &str) -> PathBuf {
    folder.join(to_os(name))
}

/// The text as a report shows it: stray bytes become U+FFFD.
pub fn printable(text: String) -> String {
    match encode(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
    }
}

/// Python's `str.isspace`, which decides where lit splits words.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Python's `str.strip`.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// Python's `str.lstrip`.
pub fn trim_start(text: &str) -> &str {
    text.trim_start_matches(is_space)
}

/// Python's `str.rstrip`.
pub fn trim_end(text: &str) -> &str {
    text.trim_end_matches(is_space)
}

/// The text in quotes, as lit's messages show it.
pub fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut shown = String::from(quote);
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push_str("\\t"),
            c if c == quote || c == '\\' => shown.extend(['\\', c]),
            c if c.is_control() => _ = write!(shown, "\\x{:02x}", u32::from(c)),
            c => shown.push(c),
        }
    }
    shown.push(quote);
    shown
}

/// One shell word, quoted the way that lit's transcripts have it.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', "'\"'\"'")))
    }
}

/// "1 test", "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What went wrong, without Rust's "(os error N)".
pub fn cause(error: &io::Error) -> String {
    let message = error.to_string();
    message.split(" (os error ").next().unwrap_or_default().to_owned()
}

/// A failed file operation in the words of lit's built-in commands, which tests match.
pub fn errno_message(error: &io::Error, path: &str) -> String {
    // Python gives these their POSIX numbers and words on Windows too.
    let (number, words) = match error.kind() {
        io::ErrorKind::NotFound => (Some(2), "No such file or directory".to_owned()),
        io::ErrorKind::PermissionDenied if cfg!(windows) => {
            (Some(13), "Permission denied".to_owned())
        }
        _ => (error.raw_os_error(), cause(error)),
    };
    let number = number.map_or_else(String::new, |number| format!("[Errno {number}] "));
    format!("{number}{words}: {}", quoted(path))
}

/// Whether the file has the byte order mark of UTF-16. It is for a test, whose bytes are never
/// converted; any other file goes through [`decode_file`].
pub fn looks_like_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some_and(|(found, _)| found != encoding_rs::UTF_8)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_bytes_survive(bytes in prop::collection::vec(any::<u8>(), 0..24), tail in "[a\u{10FF80}-\u{10FFFF}]{0,3}") {
            let bytes = [&bytes, tail.as_bytes()].concat();
            prop_assert_eq!(encode(&decode(&bytes)).into_owned(), bytes);
        }

        #[test]
        fn a_quoted_word_is_one_word(word in "[ -~]{0,12}") {
            prop_assert_eq!(shlex::split(&shell_word(&word)), Some(vec![word]));
        }
    }
}
