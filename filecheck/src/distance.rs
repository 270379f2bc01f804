//! Edit distance from one text to many, 64 table cells at a time (Myers's bit-vector method).

pub(crate) struct EditDistance {
    length: usize,
    /// For each byte value, one bit for each place at which the text has it.
    places: Vec<u64>,
    /// The present column of the table: where it rises and where it falls from one row to the next.
    column: Vec<(u64, u64)>,
}

impl EditDistance {
    pub(crate) fn new(text: &[u8]) -> Self {
        let words = text.len().div_ceil(64);
        let mut places = vec![0; 256 * words];
        for (place, &byte) in text.iter().enumerate() {
            places[usize::from(byte) * words + place / 64] |= 1 << (place % 64);
        }
        Self { length: text.len(), places, column: vec![(0, 0); words] }
    }

    /// The fewest insertions, deletions and replacements that turn the text into `other`.
    pub(crate) fn to(&mut self, other: &[u8]) -> usize {
        let words = self.column.len();
        self.column.fill((u64::MAX, 0));
        for &byte in other {
            let places = &self.places[usize::from(byte) * words..][..words];
            // The change along the row just above this word; the table's top row always grows.
            let (mut grew_above, mut shrank_above) = (1, 0);
            for ((rises, falls), &equal) in self.column.iter_mut().zip(places) {
                let free = equal | shrank_above;
                let same_as_diagonal =
                    ((free & *rises).wrapping_add(*rises) ^ *rises) | free | *falls;
                let grew = *falls | !(same_as_diagonal | *rises);
                let shrank = *rises & same_as_diagonal;
                let (grew_shifted, shrank_shifted) =
                    (grew << 1 | grew_above, shrank << 1 | shrank_above);
                (grew_above, shrank_above) = (grew >> 63, shrank >> 63);
                *rises = shrank_shifted | !(same_as_diagonal | grew_shifted);
                *falls = same_as_diagonal & grew_shifted;
            }
        }
        self.column.iter().enumerate().fold(other.len(), |distance, (word, (rises, falls))| {
            let rows = u64::MAX >> (64 * (word + 1)).saturating_sub(self.length);
            distance + (rises & rows).count_ones() as usize - (falls & rows).count_ones() as usize
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn by_full_table(first: &[u8], second: &[u8]) -> usize {
        let mut row: Vec<usize> = (0..=second.len()).collect();
        for &byte in first {
            let above = row.clone();
            row[0] += 1;
            for (index, &other) in second.iter().enumerate() {
                let replaced = above[index] + usize::from(byte != other);
                row[index + 1] = replaced.min(above[index + 1] + 1).min(row[index] + 1);
            }
        }
        row[second.len()]
    }

    proptest! {
        #[test]
        fn agrees_with_the_full_table(first in "[abc]{0,140}", second in "[abc]{0,140}") {
            let (first, second) = (first.as_bytes(), second.as_bytes());
            prop_assert_eq!(EditDistance::new(first).to(second), by_full_table(first, second));
        }
    }
}
