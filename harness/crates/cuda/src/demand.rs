//! Which devices a test needs, as its conditions say.

use suite::config::{Config, Marks};
use suite::discovery::Test;
use suite::features::Condition;
use suite::plan::unmet_conditions;
use suite::script::{Directives, Script};

use crate::config::on_devices;
use crate::{devices, features};

/// The devices that one test asks for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Demand {
    /// The devices on which the test's conditions hold.
    pub eligible: Vec<usize>,
    /// Never more than are eligible; 0 if the test cannot be served.
    pub count: usize,
    /// How many tests, this one among them, may be on each of its devices.
    pub sharers: usize,
}

impl Demand {
    /// A test that cannot be read has none, and is told so when it runs.
    pub fn of(test: &Test) -> Option<Self> {
        let (config, options) = (&test.config, test.config.cuda.as_ref()?);
        let machine = devices::all();
        if machine.is_empty() || config.unsupported {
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

        let is_supported = |config: &Config| {
            unmet_conditions(config, &directives, Marks::default()).next().is_none()
        };
        let suits = |&index: &usize| is_supported(&on_devices(&[index]).applied_to(config));
        let eligible: Vec<usize> = (0..machine.len()).filter(suits).collect();
        let counts = terms
            .iter()
            .copied()
            .filter_map(features::count_in)
            .filter(|&count| count <= machine.len());
        let count = counts.max().unwrap_or(1).max(1);
        let sharers =
            if terms.contains(&features::ALONE) { 1 } else { options.tests_per_device.get() };
        if eligible.len() >= count {
            return Some(Self { eligible, count, sharers });
        }
        // Where the machine as a whole fails the conditions, its own reasons are the better ones.
        is_supported(config).then_some(Self { eligible: Vec::new(), count: 0, sharers })
    }
}
