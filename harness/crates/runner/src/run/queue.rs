//! Hands out tests in order, passing over those whose parallelism group is full.
//!
//! A test whose devices are full starts only when no other can. It then compiles ahead, and waits.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use cuda::sharing::{Demand, Lease, Load};
use suite::discovery::Test;
use system::sync::lock;

use super::RunOptions;

pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    lanes: Vec<Lane>,
    /// By test.
    lane_of: Vec<usize>,
    /// By test: the first variant or repeat of the same file. These share a working folder, so they take
    /// turns, unless they are different copies.
    file_of: Vec<usize>,
    running_files: BTreeSet<usize>,
    reruns: BTreeSet<usize>,
    /// By group.
    free_slots: Vec<usize>,
    devices: Load,
    failures_allowed: usize,
    is_closed: bool,
}

/// Tests that wait for the same group and the same devices.
struct Lane {
    waiting: VecDeque<usize>,
    group: usize,
    demand: Option<Demand>,
}

/// A test that may start now.
pub struct Turn {
    pub test: usize,
    /// None unless it has asked for any.
    pub devices: Option<Lease>,
    /// It has run before, and was put back.
    pub is_rerun: bool,
}

impl Queue {
    pub fn new(
        tests: &[Arc<Test>],
        groups: &BTreeMap<String, usize>,
        options: &RunOptions,
    ) -> Self {
        // A group of size 0 would wait for ever.
        let free_slots = groups.values().map(|&size| size.max(1)).chain([usize::MAX]).collect();
        let group = |test: &Arc<Test>| {
            groups.keys().position(|name| Some(name) == test.group.as_ref()).unwrap_or(groups.len())
        };
        let mut by_need = BTreeMap::<_, VecDeque<usize>>::new();
        for (position, test) in tests.iter().enumerate() {
            let demand = Demand::of(test, options.gpus.sharing);
            by_need.entry((group(test), demand)).or_default().push_back(position);
        }
        let mut lane_of = vec![0; tests.len()];
        for (lane, waiting) in by_need.values().enumerate() {
            waiting.iter().for_each(|&test| lane_of[test] = lane);
        }
        let lanes = by_need
            .into_iter()
            .map(|((group, demand), waiting)| Lane { waiting, group, demand })
            .collect();
        let mut first_variants = BTreeMap::new();
        let file_of =
            tests.iter().enumerate().map(|(position, test)| match (&test.triple, test.copy) {
                (None, None) => position,
                _ => *first_variants
                    .entry((test.suite.id, &test.path, test.copy))
                    .or_insert(position),
            });
        let state = State {
            lanes,
            lane_of,
            file_of: file_of.collect(),
            running_files: BTreeSet::new(),
            reruns: BTreeSet::new(),
            free_slots,
            devices: Load::default(),
            failures_allowed: options.max_failures.unwrap_or(usize::MAX),
            is_closed: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits until a test can start. None once the queue is closed.
    pub fn take(&self) -> Option<Turn> {
        let mut state = self.state();
        while !state.is_closed {
            if let Some(turn) = state.start_next() {
                return Some(turn);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    /// Failures are counted here so that no test starts after the last one that is allowed.
    pub fn finish(&self, test: usize, has_failed: bool) {
        let mut state = self.state();
        let group = state.lanes[state.lane_of[test]].group;
        state.free_slots[group] += 1;
        let file = state.file_of[test];
        state.running_files.remove(&file);
        state.devices.remove(test);
        state.failures_allowed = state.failures_allowed.saturating_sub(has_failed.into());
        let is_over = state.failures_allowed == 0;
        drop(state);
        if is_over {
            self.close();
        } else {
            self.changed.notify_all();
        }
    }

    /// Makes a test that has ended run again, next, and takes back its failure. False if the
    /// queue is closed.
    pub fn put_back(&self, test: usize, had_failed: bool) -> bool {
        let state = &mut *self.state();
        if !state.is_closed {
            state.lanes[state.lane_of[test]].waiting.push_front(test);
            state.reruns.insert(test);
            state.failures_allowed = state.failures_allowed.saturating_add(had_failed.into());
            self.changed.notify_all();
        }
        !state.is_closed
    }

    /// Gives how many tests were still waiting.
    pub fn close(&self) -> usize {
        let mut state = self.state();
        state.is_closed = true;
        let dropped =
            state.lanes.iter_mut().map(|lane| std::mem::take(&mut lane.waiting).len()).sum();
        self.changed.notify_all();
        dropped
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl State {
    fn start_next(&mut self) -> Option<Turn> {
        let open = self.lanes.iter_mut().filter(|lane| self.free_slots[lane.group] > 0);
        let ready = open.filter_map(|lane| {
            let place = lane
                .waiting
                .iter()
                .position(|&test| !self.running_files.contains(&self.file_of[test]))?;
            let must_wait = lane.demand.as_ref().is_some_and(|it| self.devices.is_full_for(it));
            Some(((must_wait, lane.waiting[place]), lane, place))
        });
        let ((_, test), lane, place) = ready.min_by_key(|(rank, ..)| *rank)?;
        lane.waiting.remove(place);
        self.running_files.insert(self.file_of[test]);
        self.free_slots[lane.group] -= 1;
        let devices = lane.demand.as_ref().map(|it| Lease::new(it, self.devices.add(test, it)));
        Some(Turn { test, devices, is_rerun: self.reruns.remove(&test) })
    }
}
