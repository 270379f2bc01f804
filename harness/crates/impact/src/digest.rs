//! The 64-bit digests by which everything here is compared.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// The same in every run of one build of rlit.
pub fn digest_of(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Far quicker than `digest_of` a pair.
pub fn combine(first: u64, second: u64) -> u64 {
    xxh3_64([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}
