//! Which of one run's started tests are planned for which device.

use std::collections::HashMap;

use super::demand::Demand;
use super::share::Share;
use crate::devices;

/// The tests of a run that are on each device, or will want to be.
#[derive(Default)]
pub struct Load {
    /// By device: each test, and its share.
    users: HashMap<usize, Vec<(usize, Share)>>,
}

impl Load {
    /// Whether a test that started now would have to wait for its devices.
    pub fn is_full_for(&self, demand: &Demand) -> bool {
        let open = demand.eligible.iter().filter(|&&device| self.has_room(device, demand));
        open.count() < demand.count
    }

    /// Plans `test` for the least busy devices that meet its demand.
    pub fn add(&mut self, test: usize, demand: &Demand) -> Vec<usize> {
        let mut chosen = demand.eligible.clone();
        chosen.sort_by_key(|&device| (!self.has_room(device, demand), self.shares(device).count()));
        chosen.truncate(demand.count);
        for &device in &chosen {
            self.users.entry(device).or_default().push((test, demand.share));
        }
        chosen
    }

    /// Forgets a test that has finished.
    pub fn remove(&mut self, test: usize) {
        self.users.values_mut().for_each(|users| users.retain(|&(user, _)| user != test));
    }

    fn has_room(&self, device: usize, demand: &Demand) -> bool {
        demand.share.fits(&devices::all()[device], self.shares(device))
    }

    fn shares(&self, device: usize) -> impl Iterator<Item = Share> {
        self.users.get(&device).into_iter().flatten().map(|&(_, share)| share)
    }
}
