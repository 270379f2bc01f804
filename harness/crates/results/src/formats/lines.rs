//! Lines of a file, and the control characters in them.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use super::problem::Problem;

const MAX_LINE_MIB: u64 = 256;

/// Replaces `line` with the next one, which keeps its line end. False at the end of the file.
pub(super) fn next_line(reader: &mut dyn BufRead, line: &mut Vec<u8>) -> Result<bool, Problem> {
    line.clear();
    let length = reader.take(MAX_LINE_MIB << 20).read_until(b'\n', line)? as u64;
    if length == MAX_LINE_MIB << 20 {
        return Err(Problem::LineTooLong { limit_mib: MAX_LINE_MIB });
    }
    Ok(length > 0)
}

fn has_control_characters(text: &str) -> bool {
    let is_control = |byte: u8| byte.is_ascii_control() && byte != b'\n' && byte != b'\t';
    // Without an early exit, the compiler checks many bytes at once.
    text.bytes().fold(false, |found, byte| found | is_control(byte))
}

/// The text without colours, with `\n` for every line end, and with other control characters shown
/// as their Unicode pictures. Stored signatures are made from it, so it must not change.
pub fn plain_text(text: &str) -> Cow<'_, str> {
    if !has_control_characters(text) {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split("\x1b[");
    let mut colourless = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        match after_numbers.strip_prefix(['m', 'K']) {
            Some(rest) => colourless += rest,
            None => colourless.extend(["\x1b[", piece]),
        }
    }
    let picture = |c: char| match c {
        '\n' | '\t' => c,
        '\r' => '\n',
        '\x7f' => '\u{2421}',
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        _ => c,
    };
    colourless.replace("\r\n", "\n").chars().map(picture).collect()
}

/// The text without the characters that XML 1.0 forbids everywhere.
pub(super) fn xml_text(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !has_control_characters(text) {
        return Cow::Borrowed(text);
    }
    let is_allowed = |c: &char| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    text.chars().filter(is_allowed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_colours_are_dropped_from_plain_text() {
        let text = "\x1b[1;31ma\x1b[m\x1b[K\r\nb\rc\t\x07\x7f\x1b[2Jd\x1b[";
        assert_eq!(plain_text(text), "a\nb\nc\t␇␡␛[2Jd␛[");
    }
}
