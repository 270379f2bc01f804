//! A set of tests as the database stores it: one bit for each id.

/// Bit N, from the first byte's lowest, is the test whose id is N.
#[derive(Default)]
pub struct TestSet(pub Vec<u8>);

impl TestSet {
    pub fn contains(&self, id: i64) -> bool {
        self.0.get(id as usize / 8).is_some_and(|byte| byte >> (id % 8) & 1 == 1)
    }

    pub fn insert(&mut self, id: i64) {
        self.0.resize(self.0.len().max(id as usize / 8 + 1), 0);
        self.0[id as usize / 8] |= 1 << (id % 8);
    }

    pub fn add_all(&mut self, other: &[u8]) {
        self.0.resize(self.0.len().max(other.len()), 0);
        self.0.iter_mut().zip(other).for_each(|(own, other)| *own |= other);
    }
}
