//! Orders, filters and shards the tests that were found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::balance::{self, RecordedTimes};
use super::{Shard, Test};
use crate::pyregex::{Pattern, PatternError};

/// The order in which tests start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// By name
    Lexical,
    /// Shuffled
    Random,
    /// Last run's failures first, then the slowest
    Smart,
}

/// Which tests to run, and in what order.
#[derive(Debug)]
pub struct Selection {
    pub order: Order,
    pub filter: Option<Pattern>,
    pub filter_out: Option<Pattern>,
    pub only_failed: bool,
    pub shard: Option<Shard>,
    /// Balances the shards. Without it, they take turns at the tests.
    pub shard_times: Option<RecordedTimes>,
    pub max_tests: Option<usize>,
}

/// The discovered tests in the order of the run, and which of them run.
pub struct Selected {
    pub tests: Vec<Arc<Test>>,
    /// The positions of the tests that pass the filters.
    pub matching: Vec<usize>,
    /// Of those, the ones in `shard`; all if there is none.
    pub in_shard: Vec<usize>,
    pub shard: Option<Shard>,
    /// If the shards are balanced, how many of the matching tests have a recorded time.
    pub timed: Option<usize>,
    /// Set if `--filter-failed` has left no test.
    pub why_no_failures: Option<String>,
    max_tests: usize,
}

impl Selected {
    /// The positions of the tests that run, in ascending order.
    pub fn positions(&self) -> &[usize] {
        &self.in_shard[..self.in_shard.len().min(self.max_tests)]
    }

    /// The tests that run.
    pub fn to_run(&self) -> Vec<Arc<Test>> {
        self.positions().iter().map(|&position| Arc::clone(&self.tests[position])).collect()
    }
}

impl Selection {
    /// Sorts, filters and shards `tests`.
    pub fn select(&self, mut tests: Vec<Test>) -> Result<Selected, PatternError> {
        self.sort(&mut tests);
        let matching = self.filter(&tests)?;
        let Shard { number, count } = self.shard.unwrap_or(Shard { number: 1, count: 1 });
        let (in_shard, timed) = if let Some(times) = &self.shard_times {
            let named = matching.iter().map(|&at| (tests[at].name(), tests[at].suite.id));
            let named: Vec<_> = named.collect();
            let shards = balance::assign(&named, count, times);
            let own = matching.iter().zip(shards).filter(|(_, shard)| *shard == number);
            let timed = named.iter().filter(|(name, _)| times.contains_key(name)).count();
            (own.map(|(&position, _)| position).collect(), Some(timed))
        } else {
            (matching.iter().copied().skip(number - 1).step_by(count).collect(), None)
        };
        Ok(Selected {
            why_no_failures: (self.only_failed && matching.is_empty())
                .then(|| Self::why_no_failures(&tests)),
            tests: tests.into_iter().map(Arc::new).collect(),
            matching,
            in_shard,
            shard: self.shard,
            timed,
            max_tests: self.max_tests.unwrap_or(usize::MAX),
        })
    }

    /// Puts `tests` in the order in which they start.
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
