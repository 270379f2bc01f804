//! The texts that diagnostics point into: the check file, the input, and patterns from the command line.

use std::cell::Cell;
use std::ops::Range;

/// Byte offsets into a [`Source`].
pub(crate) type Span = Range<usize>;

pub(crate) struct Source {
    pub(crate) name: Vec<u8>,
    pub(crate) text: Vec<u8>,
    /// The last offset asked about and its line. Questions come mostly in order, so no index is needed.
    last_line: Cell<(usize, usize)>,
}

impl Source {
    pub(crate) fn new(name: impl Into<Vec<u8>>, text: Vec<u8>) -> Self {
        Self { name: name.into(), text, last_line: Cell::new((0, 1)) }
    }

    /// A file as FileCheck sees it: CRLF is LF, and each run of blanks is one space unless `keep_blanks`.
    pub(crate) fn canonical(
        name: impl Into<Vec<u8>>,
        mut text: Vec<u8>,
        keep_blanks: bool,
    ) -> Self {
        if !keep_blanks {
            fold_blanks(&mut text);
        }
        fold_line_ends(&mut text);
        Self::new(name, text)
    }

    /// Numbers the lines as those of a file from which the text was cut.
    pub(crate) fn start_at_line(&self, line: usize) {
        self.last_line.set((0, line));
    }

    /// The number, from 1, of the line that holds `offset`.
    pub(crate) fn line_number(&self, offset: usize) -> usize {
        let (known_offset, known_line) = self.last_line.get();
        let line = if offset >= known_offset {
            known_line + count_newlines(&self.text[known_offset..offset])
        } else {
            known_line - count_newlines(&self.text[offset..known_offset])
        };
        self.last_line.set((offset, line));
        line
    }

    /// The text around `offset` that a diagnostic quotes. A lone carriage return ends it too.
    pub(crate) fn quoted_line(&self, offset: usize) -> Range<usize> {
        let start = memchr::memrchr2(b'\n', b'\r', &self.text[..offset]).map_or(0, |edge| edge + 1);
        start..end_of_line(&self.text, offset)
    }
}

pub(crate) fn end_of_line(text: &[u8], offset: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |length| offset + length)
}

pub(crate) fn count_newlines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Works in place, on blocks that the compiler turns into vector instructions.
fn fold_blanks(text: &mut Vec<u8>) {
    const BLOCK: usize = 16;
    let mut written = 0;
    let mut after_blank = false;
    let whole_blocks = text.len() - text.len() % BLOCK;
    for start in (0..whole_blocks).step_by(BLOCK) {
        let block: [u8; BLOCK] = std::array::from_fn(|index| text[start..start + BLOCK][index]);
        let block = block.map(|byte| if byte == b'\t' { b' ' } else { byte });
        let blanks = blank_bits(&block);
        let dropped = blanks & (blanks << 1 | u32::from(after_blank));
        after_blank = blanks >> (BLOCK - 1) != 0;
        let output = &mut text[written..written + BLOCK];
        if dropped == 0 {
            output.copy_from_slice(&block);
            written += BLOCK;
            continue;
        }
        let mut kept = 0;
        for (index, byte) in block.into_iter().enumerate() {
            output[kept % BLOCK] = byte;
            kept += (!dropped >> index & 1) as usize;
        }
        written += kept;
    }
    for index in whole_blocks..text.len() {
        let blank = is_blank(text[index]);
        text[written] = if blank { b' ' } else { text[index] };
        written += usize::from(!(blank && after_blank));
        after_blank = blank;
    }
    text.truncate(written);
}

/// One bit for each byte, set for a space.
fn blank_bits(block: &[u8; 16]) -> u32 {
    let flags = block.map(|byte| u8::from(byte == b' '));
    // The product gathers the low bit of each byte in its top byte.
    let gather = |half: &[u8; 8]| {
        (u64::from_le_bytes(*half).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    };
    let halves = flags.as_chunks::<8>().0;
    gather(&halves[0]) | gather(&halves[1]) << 8
}

fn fold_line_ends(text: &mut Vec<u8>) {
    let crlf = memchr::memmem::Finder::new(b"\r\n");
    let Some(mut written) = crlf.find(text) else { return };
    let mut start = written + 1;
    while start < text.len() {
        let end = crlf.find(&text[start..]).map_or(text.len(), |length| start + length);
        text.copy_within(start..end, written);
        written += end - start;
        start = end + 1;
    }
    text.truncate(written);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn canonical_text_is_what_replacing_gives(text in "[ \t\r\nab]{0,80}", keep_blanks: bool) {
            let mut expected = text.replace("\r\n", "\n");
            while !keep_blanks && (expected.contains('\t') || expected.contains("  ")) {
                expected = expected.replace('\t', " ").replace("  ", " ");
            }
            prop_assert_eq!(Source::canonical("", text.into_bytes(), keep_blanks).text, expected.into_bytes());
        }
    }
}
