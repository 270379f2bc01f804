//! A part of a run, or of a GoogleTest program.

/// One of `count` parts of a list of tests.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
}
