//! The touched pages of a program, in a form that is small enough to keep for every test.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A bit for each page.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct PageBits(pub Vec<u64>);

/// The lengths of the runs of untouched and of touched pages, in turn. A longer run than a byte can
/// hold is split by an empty run of the other kind.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PageSet {
    runs: Box<[u8]>,
    /// How many pages it has.
    pub count: u32,
}

impl PageBits {
    pub fn has_any(&self, mut pages: RangeInclusive<u32>) -> bool {
        pages.any(|page| self.has(page as usize))
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    fn has(&self, page: usize) -> bool {
        self.0.get(page / 64).is_some_and(|word| word >> (page % 64) & 1 != 0)
    }
}

impl PageSet {
    pub fn new(bits: &PageBits) -> Self {
        let (mut runs, mut length) = (Vec::new(), 0_u8);
        for page in 0..bits.0.len() * 64 {
            if bits.has(page) != (runs.len() % 2 == 1) {
                runs.push(std::mem::take(&mut length));
            } else if length == u8::MAX {
                runs.extend([std::mem::take(&mut length), 0]);
            }
            length += 1;
        }
        runs.push(length);
        Self { runs: runs.into(), count: bits.0.iter().map(|word| word.count_ones()).sum() }
    }

    pub fn to_bits(&self) -> PageBits {
        let pages: usize = self.runs.iter().map(|&length| usize::from(length)).sum();
        let (mut words, mut end) = (vec![0_u64; pages.div_ceil(64)], 0);
        for &[untouched, touched] in self.runs.as_chunks().0 {
            let start = end + usize::from(untouched);
            end = start + usize::from(touched);
            (start..end).for_each(|page| words[page / 64] |= 1 << (page % 64));
        }
        PageBits(words)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_set_keeps_its_pages(runs in prop::collection::vec((0..3_usize, any::<u64>(), 1..9_usize), 0..9)) {
            let words = |(kind, mixed, count): (usize, u64, usize)| vec![[0, u64::MAX, mixed][kind]; count];
            let bits = PageBits(runs.into_iter().flat_map(words).collect());
            prop_assert_eq!(PageSet::new(&bits).to_bits(), bits);
        }
    }
}
