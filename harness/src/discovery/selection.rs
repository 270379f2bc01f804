//! Orders, filters and shards the tests that were found.

use std::cmp::Reverse;

use super::Test;
use crate::pyregex::{Pattern, PatternError};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// By name
    Lexical,
    /// Shuffled
    Random,
    /// Last run's failures first, then the slowest
    Smart,
}

#[derive(Debug, Clone, Copy)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
}

#[derive(Debug)]
pub struct Selection {
    pub order: Order,
    pub filter: Option<Pattern>,
    pub filter_out: Option<Pattern>,
    pub only_failed: bool,
    pub shard: Option<Shard>,
    pub max_tests: Option<usize>,
}

impl Selection {
    pub fn sort(&self, tests: &mut [Test]) {
        match self.order {
            Order::Lexical => tests.sort_by_cached_key(Test::name),
            Order::Random => fastrand::shuffle(tests),
            Order::Smart => tests.sort_by_cached_key(|test| {
                let previous = test.previous().unwrap_or_default();
                // The bits of a positive float sort as the float does.
                (!previous.failed, Reverse(previous.seconds.to_bits()), test.name())
            }),
        }
    }

    /// The positions of the tests that pass the filters.
    pub fn filter(&self, tests: &[Test]) -> Result<Vec<usize>, PatternError> {
        let mut kept = Vec::new();
        for (position, test) in tests.iter().enumerate() {
            let matches =
                |pattern: &Option<Pattern>| pattern.as_ref().map(|p| p.is_found_in(&test.name())).transpose();
            if matches(&self.filter)? != Some(false)
                && matches(&self.filter_out)? != Some(true)
                && (!self.only_failed || test.previous().is_some_and(|previous| previous.failed))
            {
                kept.push(position);
            }
        }
        Ok(kept)
    }
}

impl Shard {
    pub fn take(self, positions: &[usize]) -> Vec<usize> {
        positions.iter().copied().skip(self.number - 1).step_by(self.count).collect()
    }

    pub fn describe(self, size: usize, total: usize) -> String {
        let Self { number, count } = self;
        let mut preview: Vec<String> = (0..size.min(3)).map(|k| (k * count + number).to_string()).collect();
        preview.extend((size > 3).then(|| "...".to_owned()));
        let preview = preview.join(", ");
        format!(
            "Selecting shard {number}/{count} = size {size}/{total} = tests #({count}*k)+{number} = [{preview}]"
        )
    }
}
