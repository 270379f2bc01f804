//! Cuts tests into shards that take about the same time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// Seconds, by the test's name.
pub type RecordedTimes = HashMap<String, f64>;

/// The shard of each test, from 1 to `count`. A test is given as its name and its suite's id.
///
/// Every machine works this out alone, so it depends only on the names and the recorded times: not
/// on the order of the tests, which is different on each.
pub(super) fn assign(tests: &[(String, usize)], count: usize, times: &RecordedTimes) -> Vec<usize> {
    // Whole milliseconds add up alike everywhere. No test is free, or one shard would get all such tests.
    let milliseconds = |seconds: &f64| ((seconds * 1000.0) as u64).clamp(1, u32::MAX.into());
    let costs = Vec::from_iter(tests.iter().map(|(name, _)| times.get(name).map(milliseconds)));
    let mut known: Vec<u64> = costs.iter().flatten().copied().collect();
    known.sort_unstable();
    let typical = known.get(known.len() / 2).copied().unwrap_or(1);
    let cost = |index: usize| costs[index].unwrap_or(typical);

    let mut slowest_first = Vec::from_iter(0..tests.len());
    slowest_first.sort_by_key(|&index| (Reverse(cost(index)), &tests[index]));
    let mut loads: BinaryHeap<_> =
        (1..=count.min(tests.len())).map(|number| Reverse((0, number))).collect();
    let mut shards = vec![0; tests.len()];
    for index in slowest_first {
        let Some(mut lightest) = loads.peek_mut() else { break };
        let Reverse((load, number)) = &mut *lightest;
        *load += cost(index);
        shards[index] = *number;
    }
    shards
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shards(names: &str, count: usize, times: &[(&str, f64)]) -> Vec<usize> {
        let tests: Vec<_> = names.split(' ').map(|name| (name.to_owned(), 0)).collect();
        assign(&tests, count, &times.iter().map(|&(name, time)| (name.to_owned(), time)).collect())
    }

    #[test]
    fn a_slow_test_gets_a_shard_to_itself_in_any_order() {
        let times = [("a", 1.0), ("b", 1.0), ("slow", 9.0)];
        assert_eq!(shards("a slow new b", 2, &times), [2, 1, 2, 2]);
        assert_eq!(shards("b new a slow", 2, &times), [2, 2, 2, 1]);
    }

    #[test]
    fn tests_that_took_no_time_are_spread() {
        assert_eq!(shards("a b c d", 2, &[("a", 0.0), ("b", 0.0), ("c", 0.0)]), [1, 2, 1, 2]);
        assert_eq!(shards("a b", usize::MAX, &[]), [1, 2]);
    }
}
