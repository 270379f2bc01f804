//! Which devices a test needs, as its conditions and the command line say.

use std::num::NonZeroUsize;

use suite::config::{Config, CudaOptions, Marks};
use suite::discovery::Test;
use suite::features::Condition;
use suite::plan::unmet_conditions;
use suite::script::{Directives, Script};

use super::share::Share;
use crate::config::on_devices;
use crate::{devices, features};

/// What the command line says about sharing devices.
#[derive(Debug, Clone, Copy, Default)]
pub struct SharingOptions {
    /// Every test gets a device, in any suite.
    pub every_test: bool,
    /// In place of each config's.
    pub tests_per_device: Option<NonZeroUsize>,
}

/// The devices that one test asks for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Demand {
    /// The devices on which the test's conditions hold.
    pub(super) eligible: Vec<usize>,
    /// Never more than are eligible; 0 if the test cannot be served.
    pub(super) count: usize,
    pub(super) share: Share,
}

impl Demand {
    /// None for a test that gets no device.
    pub fn of(test: &Test, options: SharingOptions) -> Option<Self> {
        let usual = test
            .config
            .cuda
            .as_ref()
            .map_or_else(|| CudaOptions::default().tests_per_device, |cuda| cuda.tests_per_device);
        let share = Share { sharers: options.tests_per_device.unwrap_or(usual).get(), bytes: 0 };
        let any_device = || Self { eligible: (0..devices::all().len()).collect(), count: 1, share };
        Self::of_conditions(test, share).or_else(|| options.every_test.then(any_device))
    }

    /// A test that cannot be read has none, and is told so when it runs.
    fn of_conditions(test: &Test, usual: Share) -> Option<Self> {
        let config = &test.config;
        if config.cuda.is_none() || config.unsupported || devices::all().is_empty() {
            return None;
        }
        let (directives, branches) = if test.is_shell_test() {
            let script = Script::read(test.paths(), false).ok()?;
            let branches = script.branch_conditions(config);
            (script.directives, branches)
        } else {
            (Directives::default(), Vec::new())
        };
        let conditions = config.requires.iter().chain(&directives.requires).chain(&branches);
        let terms: Vec<&str> = conditions.flat_map(Condition::terms).collect();
        if !terms.iter().copied().any(features::is_about_devices) {
            return None;
        }

        let machine = devices::all();
        let is_supported = |config: &Config| {
            unmet_conditions(config, &directives, Marks::default()).next().is_none()
        };
        let suits = |&index: &usize| is_supported(&on_devices(config, &[index]).applied_to(config));
        let eligible: Vec<usize> = (0..machine.len()).filter(suits).collect();
        // A branch may name more than the machine has.
        let counts = terms.iter().copied().filter_map(features::count_in);
        let count = counts.filter(|&count| count <= machine.len()).max().unwrap_or(1).max(1);
        let amounts = terms.iter().copied().filter_map(features::bytes_in);
        let exists = |&bytes: &u64| machine.iter().any(|device| bytes <= device.bytes);
        let share = Share {
            sharers: if terms.contains(&features::ALONE) { 1 } else { usual.sharers },
            bytes: amounts.filter(exists).max().unwrap_or(0),
        };
        if eligible.len() >= count {
            return Some(Self { eligible, count, share });
        }
        // Where the machine as a whole fails the conditions, its own reasons are the better ones.
        is_supported(config).then_some(Self { eligible: Vec::new(), count: 0, share })
    }
}
