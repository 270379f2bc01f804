//! Shared by the unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests try the same inputs on every run.
pub fn seeded() -> Config {
    Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
