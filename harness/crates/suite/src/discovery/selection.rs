//! Orders, filters and shards the tests that were found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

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
            let matches = |pattern: &Option<Pattern>| {
                pattern.as_ref().map(|p| p.is_found_in(&test.name())).transpose()
            };
            if matches(&self.filter)? != Some(false)
                && matches(&self.filter_out)? != Some(true)
                && (!self.only_failed || test.previous().is_some_and(|previous| previous.failed))
            {
                kept.push(position);
            }
        }
        Ok(kept)
    }

    /// Why `--filter-failed` has left nothing of `tests`.
    pub fn why_no_failures(tests: &[Test]) -> String {
        let suites: BTreeMap<_, _> =
            tests.iter().map(|test| (test.suite.id, &test.suite)).collect();
        let paths: HashSet<_> =
            tests.iter().map(|test| (test.suite.id, test.path.as_str())).collect();
        let mut triples = BTreeSet::new();
        for suite in suites.values() {
            for label in suite.last_failures() {
                let variant = label.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
                let (path, triple) =
                    variant.map_or((label, None), |(path, triple)| (path, Some(triple)));
                triples.extend(paths.contains(&(suite.id, path)).then_some(triple));
            }
        }
        let spell = |triple: Option<&str>| {
            triple.map_or("no --triple".to_owned(), |it| format!("--triple {it}"))
        };
        if tests.iter().any(|test| test.previous().is_some_and(|previous| previous.failed)) {
            "the other filters leave none of the tests that failed last time".to_owned()
        } else if !triples.is_empty() {
            let flags: Vec<_> = triples.into_iter().map(spell).collect();
            format!("the last failures were with {}", flags.join(", and with "))
        } else if tests.iter().all(|test| test.previous().is_none()) {
            "no run of these tests is on record".to_owned()
        } else {
            "none of these tests failed when it last ran".to_owned()
        }
    }
}

impl Shard {
    pub fn take(self, positions: &[usize]) -> Vec<usize> {
        positions.iter().copied().skip(self.number - 1).step_by(self.count).collect()
    }

    pub fn describe(self, size: usize, total: usize) -> String {
        let Self { number, count } = self;
        let mut preview: Vec<String> =
            (0..size.min(3)).map(|k| (k * count + number).to_string()).collect();
        preview.extend((size > 3).then(|| "...".to_owned()));
        let preview = preview.join(", ");
        format!(
            "Selecting shard {number}/{count} = size {size}/{total} = tests #({count}*k)+{number} = [{preview}]"
        )
    }
}
