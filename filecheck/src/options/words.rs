//! Splits `FILECHECK_OPTS` and response files into arguments.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::printer::bytes;
use crate::{files, limits};

pub(super) enum ExpansionError {
    /// With the message.
    Unreadable(Vec<u8>),
    /// Like `Unreadable`, by the fault of the system.
    ReadFailed(Vec<u8>),
    /// With the name of the file at which the limit was reached.
    TooMany(Vec<u8>),
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Splits at white space. Both kinds of quote group, and a backslash escapes any byte, within quotes too.
pub(super) fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && is_space(byte) {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.extend(word);
    words
}

/// Splits as Windows programs do: only double quotes group, and backslashes escape only before one.
fn split_like_windows(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let (mut quoted, mut backslashes) = (false, 0usize);
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        if !quoted && is_space(byte) {
            words.extend(word.take());
        } else if byte != b'"' {
            word.get_or_insert_default().push(byte);
        } else {
            let word = word.get_or_insert_default();
            word.truncate(word.len() - backslashes.div_ceil(2));
            if backslashes % 2 == 1 || (quoted && bytes.next_if_eq(&b'"').is_some()) {
                word.push(b'"');
            } else {
                quoted = !quoted;
            }
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    words
}

/// Replaces each `@file` by the words in that file. One that names no file stays as it is.
pub(super) fn expand_response_files(
    words: Vec<Vec<u8>>,
    cwd: &Path,
) -> Result<Vec<Vec<u8>>, ExpansionError> {
    let mut expansion = Expansion { cwd, words: Vec::new(), open: Vec::new(), files_read: 0 };
    expansion.add(words)?;
    Ok(expansion.words)
}

struct Expansion<'a> {
    cwd: &'a Path,
    words: Vec<Vec<u8>>,
    open: Vec<PathBuf>,
    files_read: usize,
}

impl Expansion<'_> {
    fn add(&mut self, words: Vec<Vec<u8>>) -> Result<(), ExpansionError> {
        for word in words {
            let Some(name) = word.strip_prefix(b"@") else {
                self.words.push(word);
                continue;
            };
            let path = files::resolve(self.cwd, name);
            let content = match std::fs::read(&path) {
                Ok(content) => content,
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    self.words.push(word);
                    continue;
                }
                Err(error) => {
                    let why =
                        bytes!("cannot not open file '", name, "': ", files::describe(&error));
                    return Err(if files::is_caused_by_name(&error) {
                        ExpansionError::Unreadable(why)
                    } else {
                        ExpansionError::ReadFailed(why)
                    });
                }
            };
            let path = path.canonicalize().unwrap_or(path);
            if self.open.contains(&path) {
                let why =
                    bytes!("recursive expansion of: '", path.as_os_str().as_encoded_bytes(), "'");
                return Err(ExpansionError::Unreadable(why));
            }
            self.files_read += 1;
            if self.open.len() == limits::NESTING || self.files_read > limits::RESPONSE_FILES {
                return Err(ExpansionError::TooMany(name.to_vec()));
            }
            let text = decode(content)?;
            self.open.push(path);
            self.add(if cfg!(windows) { split_like_windows(&text) } else { split(&text) })?;
            self.open.pop();
        }
        Ok(())
    }
}

/// Drops a byte order mark, and converts UTF-16 if that is what it announces.
fn decode(content: Vec<u8>) -> Result<Vec<u8>, ExpansionError> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match &content[..] {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        [0xef, 0xbb, 0xbf, rest @ ..] => return Ok(rest.to_vec()),
        _ => return Ok(content),
    };
    let (pairs, odd) = rest.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>() {
        Ok(text) if odd.is_empty() => Ok(text.into_bytes()),
        _ => Err(ExpansionError::Unreadable(bytes!("Could not convert UTF16 to UTF8"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(words: Vec<Vec<u8>>) -> Vec<String> {
        words.into_iter().map(|word| String::from_utf8(word).unwrap()).collect()
    }

    #[test]
    fn quotes_group_and_backslashes_escape() {
        assert_eq!(
            strings(split(br#" a"b c"d 'e\'"' "" f\ g h\"#)),
            ["ab cd", "e'\"", "", "f g", "h\\"]
        );
    }

    #[test]
    fn windows_keeps_backslashes_in_paths() {
        let words = split_like_windows(br#"C:\a\b "c d\\" e\"f "g""h" 'i"#);
        assert_eq!(strings(words), [r"C:\a\b", r"c d\", "e\"f", "g\"h", "'i"]);
    }
}
