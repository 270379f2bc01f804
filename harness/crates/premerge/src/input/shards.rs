//! Checks that the shards of a run are all there, and together ran each test once.

use std::collections::BTreeMap;

use results::formats::native::ShardPlan;

const MAX_LISTED: usize = 20;

pub fn problems(shards: impl Iterator<Item = ShardPlan>) -> Vec<String> {
    // One platform may shard several sets of tests.
    let mut sets = BTreeMap::<(usize, u32), BTreeMap<usize, u32>>::new();
    for shard in shards {
        sets.entry((shard.count, shard.sum_of_all)).or_default().insert(shard.number, shard.sum);
    }
    let problem = |((count, sum_of_all), sums): ((usize, u32), BTreeMap<usize, u32>)| {
        let missing = (1..=count).filter(|number| !sums.contains_key(number));
        let mut listed: Vec<String> =
            missing.take(MAX_LISTED + 1).map(|number| number.to_string()).collect();
        if let Some(last) = listed.get_mut(MAX_LISTED) {
            *last = "…".to_owned();
        }
        match listed.as_slice() {
            [] if sums.into_values().fold(0, u32::wrapping_add) == sum_of_all => None,
            [] => Some(format!(
                "The {count} shards did not run each test once. Give them all the same --shard-times, or --order=lexical."
            )),
            [only] => Some(format!("Shard {only} of {count} is missing.")),
            _ => Some(format!("Shards {} of {count} are missing.", listed.join(", "))),
        }
    };
    sets.into_iter().filter_map(problem).collect()
}
