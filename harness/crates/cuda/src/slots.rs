//! Which running tests use which device.

use std::collections::HashMap;

use crate::demand::Demand;

/// The places on the devices that running tests hold.
#[derive(Default)]
pub struct Slots {
    /// By device: each test on it, and how many tests that one will share with.
    users: HashMap<usize, Vec<(usize, usize)>>,
}

impl Slots {
    /// The least busy devices that meet the demand. All are given at once or none, so two tests
    /// cannot each hold a part of what the other waits for.
    pub fn choose(&self, demand: &Demand) -> Option<Vec<usize>> {
        let users = |device: &usize| self.users.get(device).map_or(&[][..], Vec::as_slice);
        let has_room = |device: &usize| {
            let limits = users(device).iter().map(|&(_, sharers)| sharers);
            users(device).len() < limits.fold(demand.sharers, usize::min)
        };
        let mut open: Vec<usize> = demand.eligible.iter().copied().filter(has_room).collect();
        open.sort_by_key(|device| users(device).len());
        open.truncate(demand.count);
        (open.len() == demand.count).then_some(open)
    }

    /// Records that `test` runs on the `devices` that `choose` gave.
    pub fn occupy(&mut self, test: usize, demand: &Demand, devices: &[usize]) {
        for &device in devices {
            self.users.entry(device).or_default().push((test, demand.sharers));
        }
    }

    /// Frees the places of a test that has finished.
    pub fn vacate(&mut self, test: usize) {
        self.users.values_mut().for_each(|users| users.retain(|&(user, _)| user != test));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demand(count: usize, sharers: usize) -> Demand {
        Demand { count, sharers, eligible: vec![0, 1] }
    }

    /// Gives `test` its devices, if there is room.
    fn admit(slots: &mut Slots, test: usize, demand: &Demand) -> Option<Vec<usize>> {
        slots.choose(demand).inspect(|devices| slots.occupy(test, demand, devices))
    }

    #[test]
    fn the_least_busy_device_is_taken_until_all_are_full() {
        let mut slots = Slots::default();
        let taken: Vec<_> = (0..5).map(|test| admit(&mut slots, test, &demand(1, 2))).collect();
        assert_eq!(taken, [Some(vec![0]), Some(vec![1]), Some(vec![0]), Some(vec![1]), None]);
        slots.vacate(1);
        assert_eq!(slots.choose(&demand(2, 2)), None);
        assert_eq!(slots.choose(&demand(1, 2)), Some(vec![1]));
    }

    #[test]
    fn a_test_that_runs_alone_neither_joins_nor_is_joined() {
        let mut slots = Slots::default();
        assert_eq!(admit(&mut slots, 0, &demand(1, 1)), Some(vec![0]));
        assert_eq!(admit(&mut slots, 1, &demand(1, 4)), Some(vec![1]));
        assert_eq!(admit(&mut slots, 2, &demand(1, 4)), Some(vec![1]));
        assert_eq!(slots.choose(&demand(1, 1)), None);
    }
}
