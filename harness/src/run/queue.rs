//! Hands out tests in order, passing over those whose parallelism group is full.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::discovery::Test;

pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    lanes: Vec<Lane>,
    /// By test.
    lane_of: Vec<usize>,
    /// By test: the first variant of the same file. Variants share a working folder, so they take turns.
    file_of: Vec<usize>,
    running_files: BTreeSet<usize>,
    failures_allowed: usize,
}

/// The tests of one group.
struct Lane {
    waiting: VecDeque<usize>,
    free_slots: usize,
}

impl Queue {
    pub fn new(tests: &[Arc<Test>], groups: &BTreeMap<String, usize>, max_failures: Option<usize>) -> Self {
        // A group of size 0 would wait for ever.
        let sizes = groups.values().map(|&size| size.max(1)).chain([usize::MAX]);
        let mut lanes: Vec<Lane> =
            sizes.map(|free_slots| Lane { waiting: VecDeque::new(), free_slots }).collect();
        let lane = |test: &Arc<Test>| {
            groups.keys().position(|name| Some(name) == test.group.as_ref()).unwrap_or(groups.len())
        };
        let lane_of: Vec<usize> = tests.iter().map(lane).collect();
        for (test, &lane) in lane_of.iter().enumerate() {
            lanes[lane].waiting.push_back(test);
        }
        let mut first_variants = BTreeMap::new();
        let file_of = tests.iter().enumerate().map(|(position, test)| match test.triple {
            Some(_) => *first_variants.entry((test.suite.id, &test.path)).or_insert(position),
            None => position,
        });
        let state = State {
            lanes,
            lane_of,
            file_of: file_of.collect(),
            running_files: BTreeSet::new(),
            failures_allowed: max_failures.unwrap_or(usize::MAX),
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// The next test's position. Waits only while every test that is left is in a full group, or
    /// has a variant running.
    pub fn take(&self) -> Option<usize> {
        let mut state = self.state();
        while state.lanes.iter().any(|lane| !lane.waiting.is_empty()) {
            let State { lanes, file_of, running_files, .. } = &mut *state;
            let open = lanes.iter_mut().filter(|lane| lane.free_slots > 0).filter_map(|lane| {
                let place = lane.waiting.iter().position(|&test| !running_files.contains(&file_of[test]))?;
                Some((lane, place))
            });
            if let Some((lane, place)) = open.min_by_key(|(lane, place)| lane.waiting[*place]) {
                lane.free_slots -= 1;
                running_files.insert(file_of[lane.waiting[place]]);
                return lane.waiting.remove(place);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    /// Failures are counted here so that no test starts after the last one that is allowed.
    pub fn finish(&self, test: usize, has_failed: bool) {
        let mut state = self.state();
        let lane = state.lane_of[test];
        state.lanes[lane].free_slots += 1;
        let file = state.file_of[test];
        state.running_files.remove(&file);
        state.failures_allowed = state.failures_allowed.saturating_sub(has_failed.into());
        let is_over = state.failures_allowed == 0;
        drop(state);
        if is_over {
            self.close();
        } else {
            self.changed.notify_all();
        }
    }

    pub fn close(&self) {
        self.state().lanes.iter_mut().for_each(|lane| lane.waiting.clear());
        self.changed.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
