//! Keeps the head and the tail of a command's output, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Write};

/// What a transcript keeps of one stream. Writing to it never fails.
#[derive(Debug)]
pub struct Capture {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Capture {
    /// Keeps at most `limit` bytes, half from each end.
    pub fn new(limit: usize) -> Self {
        Self { limit, head: Vec::new(), tail: VecDeque::new(), total: 0 }
    }

    /// How many bytes were kept of how many, if some were not.
    pub fn truncation(&self) -> Option<(usize, u64)> {
        (self.total > self.limit as u64).then_some((self.limit, self.total))
    }

    /// What was kept, with `...` in the gap.
    pub fn text(&self) -> String {
        let gap: &[u8] = if self.truncation().is_some() { b"\n...\n" } else { b"" };
        let (first, second) = self.tail.as_slices();
        String::from_utf8_lossy(&[&self.head, gap, first, second].concat()).into_owned()
    }

    /// Adds to the end.
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let tail_limit = self.limit / 2;
        let (for_head, rest) =
            bytes.split_at(bytes.len().min(self.limit - tail_limit - self.head.len()));
        self.head.extend_from_slice(for_head);
        let for_tail = &rest[rest.len().saturating_sub(tail_limit)..];
        self.tail.drain(..(self.tail.len() + for_tail.len()).saturating_sub(tail_limit));
        self.tail.extend(for_tail);
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn both_ends_are_kept(chunks in prop::collection::vec("[a-z]{0,9}", 0..6), limit in 0..20_usize) {
            let mut capture = Capture::new(limit);
            chunks.iter().for_each(|chunk| capture.push(chunk.as_bytes()));
            let whole = chunks.concat();
            let expected = if whole.len() <= limit {
                whole
            } else {
                format!("{}\n...\n{}", &whole[..limit.div_ceil(2)], &whole[whole.len() - limit / 2..])
            };
            prop_assert_eq!(capture.text(), expected);
        }
    }
}
