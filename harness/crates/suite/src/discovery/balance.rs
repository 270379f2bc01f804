//! Cuts tests into shards that take about the same time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::{Shard, Test};

/// Seconds, by the test's name.
pub type RecordedTimes = HashMap<String, f64>;

/// The positions of one shard's tests, in the order given.
///
/// Every machine works this out alone, so it depends only on the names and the recorded times: not
/// on the order of the tests, which is different on each.
pub fn take(
    shard: Shard,
    tests: &[Test],
    positions: &[usize],
    times: &RecordedTimes,
) -> Vec<usize> {
    // Whole milliseconds add up alike everywhere. No test is free, or one shard would get all such tests.
    let milliseconds = |seconds: &f64| ((seconds * 1000.0) as u64).clamp(1, u32::MAX.into());
    let named: Vec<(String, usize)> = positions.iter().map(|&at| (tests[at].name(), at)).collect();
    let mut known: Vec<u64> =
        named.iter().filter_map(|(name, _)| times.get(name).map(milliseconds)).collect();
    known.sort_unstable();
    let typical = known.get(known.len() / 2).copied().unwrap_or(1);

    let mut slowest_first: Vec<_> = named
        .into_iter()
        .map(|(name, at)| {
            (Reverse(times.get(&name).map_or(typical, milliseconds)), name, tests[at].suite.id, at)
        })
        .collect();
    slowest_first.sort_unstable();
    let mut loads: BinaryHeap<_> =
        (1..=shard.count.min(positions.len())).map(|number| Reverse((0, number))).collect();
    let mut own = Vec::new();
    for (Reverse(cost), _, _, at) in slowest_first {
        let Some(mut lightest) = loads.peek_mut() else { break };
        let Reverse((load, number)) = &mut *lightest;
        *load += cost;
        own.extend((*number == shard.number).then_some(at));
    }
    own.sort_unstable();
    own
}
