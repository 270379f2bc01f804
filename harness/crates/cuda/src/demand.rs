//! Which devices a test needs, as its conditions say.

use suite::config::{Features, Format};
use suite::discovery::{Kind, Test};
use suite::script::{self, Condition, Directives};
use system::text;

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
        let is_script = matches!((&test.kind, &config.format), (Kind::File, Format::Shell(_)));
        let contents = if is_script { std::fs::read(test.source_path()).ok()? } else { Vec::new() };
        let Directives { mut requires, unsupported, .. } = script::parse(&contents, false).ok()?;
        requires.extend(config.requires.iter().filter_map(|source| Condition::parse(source).ok()));
        let branches = branch_conditions(&text::decode(&contents));
        let terms: Vec<&str> =
            requires.iter().chain(&branches).flat_map(Condition::terms).collect();
        if !terms.iter().copied().any(features::is_about_devices) {
            return None;
        }

        let is_supported = |features: &Features| {
            requires.iter().all(|condition| condition.holds(features) == Ok(true))
                && unsupported.iter().all(|condition| condition.holds(features) == Ok(false))
        };
        let suits = |&index: &usize| {
            let mut on_device = config.features.clone();
            features::describe_devices(&mut on_device, machine, Ok(&machine[index..=index]));
            is_supported(&on_device)
        };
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
        is_supported(&config.features).then_some(Self { eligible: Vec::new(), count: 0, sharers })
    }
}

/// The conditions of the file's `%if`s.
fn branch_conditions(contents: &str) -> Vec<Condition> {
    let condition = |after: &str| Condition::parse(text::trim(after.split_once("%{")?.0)).ok();
    contents.split("%if ").skip(1).filter_map(condition).collect()
}
