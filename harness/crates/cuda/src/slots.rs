//! Who is on which device.

use std::collections::HashMap;

use super::Demand;

#[derive(Default)]
pub struct Slots {
    /// By device: each test on it, and how many tests that one will share with.
    tenants: HashMap<usize, Vec<(usize, usize)>>,
}

impl Slots {
    /// The least busy devices that meet the demand. All are given at once or none, so two tests
    /// cannot each hold a part of what the other waits for.
    pub fn choose(&self, demand: &Demand) -> Option<Vec<usize>> {
        let tenants = |device: &usize| self.tenants.get(device).map_or(&[][..], Vec::as_slice);
        let has_room = |device: &usize| {
            let limits = tenants(device).iter().map(|&(_, sharers)| sharers);
            tenants(device).len() < limits.fold(demand.sharers, usize::min)
        };
        let mut open: Vec<usize> = demand.eligible.iter().copied().filter(has_room).collect();
        open.sort_by_key(|device| tenants(device).len());
        open.truncate(demand.count);
        (open.len() == demand.count).then_some(open)
    }

    pub fn occupy(&mut self, test: usize, demand: &Demand, devices: &[usize]) {
        for &device in devices {
            self.tenants.entry(device).or_default().push((test, demand.sharers));
        }
    }

    pub fn vacate(&mut self, test: usize) {
        self.tenants.values_mut().for_each(|tenants| tenants.retain(|&(tenant, _)| tenant != test));
    }
}
