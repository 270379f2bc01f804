//! One test's hold on its devices.

use std::io;
use std::ops::ControlFlow;

use system::os::Environment;

use super::board::{Board, Claim, Waiting};
use super::demand::Demand;
use super::share::Share;
use crate::devices::{self, Device, VISIBLE};

/// The devices that a test is planned for, and its slots while it has any.
pub struct Lease {
    planned: Vec<usize>,
    /// The devices that it may take. After its first slots it keeps to those.
    candidates: Vec<usize>,
    share: Share,
    claims: Vec<Claim>,
}

impl Lease {
    /// Holds nothing yet. `planned` is from `Load::add`.
    pub fn new(demand: &Demand, planned: Vec<usize>) -> Self {
        // A plan knows a device's capability and size, so it is good for any device that has the same.
        let model = |index: usize| (devices::all()[index].capability, devices::all()[index].bytes);
        let is_twin = |&index: &usize| planned.iter().all(|&other| model(other) == model(index));
        let twins: Vec<usize> = demand.eligible.iter().copied().filter(is_twin).collect();
        let candidates = if twins.is_empty() { planned.clone() } else { twins };
        Self { planned, candidates, share: demand.share, claims: Vec::new() }
    }

    pub fn planned(&self) -> &[usize] {
        &self.planned
    }

    /// Waits for slots, unless it has them or `keep_waiting` breaks. `environment`, which is from
    /// the plan, then names their devices.
    pub fn hold(
        &mut self,
        board: &Board,
        environment: &mut Environment,
        keep_waiting: impl FnMut(Waiting) -> ControlFlow<()>,
    ) -> io::Result<ControlFlow<()>> {
        if self.claims.len() < self.planned.len() {
            let devices: Vec<&Device> =
                self.candidates.iter().map(|&index| &devices::all()[index]).collect();
            let Some(taken) = board.take(&devices, self.planned.len(), self.share, keep_waiting)?
            else {
                return Ok(ControlFlow::Break(()));
            };
            (self.candidates, self.claims) =
                taken.into_iter().map(|(place, claim)| (self.candidates[place], claim)).unzip();
        }
        // A test may have set the variable itself.
        let planned = devices::visible_list(&self.planned);
        if let Some(visible) = environment.get_mut(VISIBLE).filter(|visible| **visible == planned) {
            *visible = devices::visible_list(&self.candidates);
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Gives up its slots until the next `hold`.
    pub fn release(&mut self) {
        self.claims.clear();
    }
}
