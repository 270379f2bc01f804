//! Checks that the shards of a run are all there, and together ran each test once.

use std::collections::BTreeMap;

use results::formats::native::ShardPlan;

use crate::platform::{Incomplete, Platform};

const MAX_LISTED: usize = 20;

/// For a job that has only its own shard, which may have been dealt no test that can run.
pub fn allow_missing_shards(platform: &mut Platform) {
    use Incomplete::{AllSkipped, MissingShard, MissingShards, NoTests};
    let is_missing = |it: &Incomplete| matches!(it, MissingShard { .. } | MissingShards { .. });
    if platform.problems.iter().any(is_missing) {
        platform.problems.retain(|it| !is_missing(it) && !matches!(it, NoTests | AllSkipped(_)));
    }
}

pub fn problems(shards: impl Iterator<Item = ShardPlan>) -> Vec<Incomplete> {
    // One platform may shard several sets of tests.
    let mut sets = BTreeMap::<(usize, u32), BTreeMap<usize, u32>>::new();
    for shard in shards {
        sets.entry((shard.count, shard.sum_of_all)).or_default().insert(shard.number, shard.sum);
    }
    let problem = |((count, sum_of_all), sums): ((usize, u32), BTreeMap<usize, u32>)| {
        let missing = (1..=count).filter(|number| !sums.contains_key(number));
        let missing: Vec<usize> = missing.take(MAX_LISTED + 1).collect();
        match missing[..] {
            [] if sums.into_values().fold(0, u32::wrapping_add) == sum_of_all => None,
            [] => Some(Incomplete::ShardsDisagree(count)),
            [number] => Some(Incomplete::MissingShard { number, count }),
            _ => {
                let mut listed: Vec<String> = missing.iter().map(usize::to_string).collect();
                if let Some(last) = listed.get_mut(MAX_LISTED) {
                    *last = "…".to_owned();
                }
                Some(Incomplete::MissingShards { numbers: listed.join(", "), count })
            }
        }
    };
    sets.into_iter().filter_map(problem).collect()
}
