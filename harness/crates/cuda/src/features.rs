//! The features that tell of devices and of the toolkit.

use std::fmt::Display;

use suite::features::Features;

use crate::devices::Device;
use crate::toolkit::{Toolkit, ToolkitError, Version};

/// The levels that `gpu-sm_N+` is known for, besides those of the machine's devices.
const CAPABILITIES: [u32; 23] = [
    35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120,
    121,
];
/// Counts beyond the machine's are named too, so that the summary can say why they are missing.
const NAMED_COUNTS: usize = 16;
/// Likewise for amounts of memory.
const NAMED_GIB: u64 = 256;

pub const ANY: &str = "gpu";
pub const ALONE: &str = "gpu-alone";
const COUNT: &str = "gpus-";
const MEMORY: &str = "gpu-memory-";

/// Whether a term of a condition, `gpu-sm_{{9.}}` included, is about devices.
pub fn is_about_devices(term: &str) -> bool {
    term == ANY
        || term == ALONE
        || term.starts_with("gpu-sm_")
        || count_in(term).is_some()
        || bytes_in(term).is_some()
}

pub fn count_in(term: &str) -> Option<usize> {
    term.strip_prefix(COUNT)?.parse().ok()
}

/// The amount that `gpu-memory-8G` names.
pub fn bytes_in(term: &str) -> Option<u64> {
    term.strip_prefix(MEMORY)?.strip_suffix('G')?.parse::<u64>().ok()?.checked_mul(1 << 30)
}

/// `machine` gives the count, and `chosen` the capabilities, or why there is no device.
pub fn describe_devices(
    features: &mut Features,
    machine: &[Device],
    chosen: Result<&[Device], &dyn Display>,
) {
    let mut set = |name: String, holds: &dyn Fn(&Device) -> bool, why_not: &dyn Fn() -> String| {
        let decide =
            |devices: &[Device]| devices.iter().any(holds).then_some(()).ok_or_else(why_not);
        features.set(name, chosen.map_err(ToString::to_string).and_then(decide));
    };
    for name in [ANY, ALONE] {
        set(name.to_owned(), &|_| true, &String::new);
    }
    for count in 1..=NAMED_COUNTS.max(machine.len()) {
        let why_not = || format!("the number of visible devices is {}", machine.len());
        set(format!("{COUNT}{count}"), &|_| count <= machine.len(), &why_not);
    }
    let most = |devices: &[Device]| devices.iter().map(|device| device.bytes).max().unwrap_or(0);
    let why_not = || format!("the most memory on a device is {} MiB", chosen.map_or(0, most) >> 20);
    for amount in 1..=NAMED_GIB.max(most(machine) >> 30) {
        set(format!("{MEMORY}{amount}G"), &|device| device.bytes >> 30 >= amount, &why_not);
    }
    let why_not = || {
        let names: Vec<_> = chosen
            .into_iter()
            .flatten()
            .map(|device| format!("sm_{}", device.capability))
            .collect();
        format!("the devices are {}", names.join(", "))
    };
    for level in CAPABILITIES.into_iter().chain(machine.iter().map(|device| device.capability)) {
        set(format!("gpu-sm_{level}"), &|device| device.capability == level, &why_not);
        set(format!("gpu-sm_{level}+"), &|device| device.capability >= level, &why_not);
    }
}

pub fn describe_toolkit(features: &mut Features, toolkit: &Result<Toolkit, ToolkitError>) {
    let version = toolkit.as_ref().map(|toolkit| toolkit.version.0).map_err(ToString::to_string);
    let mut set = |name: String, wanted: std::ops::Range<u32>| {
        let decide = |version| {
            if wanted.contains(&version) {
                Ok(())
            } else {
                Err(format!("the toolkit is CUDA {}", Version(version)))
            }
        };
        features.set(name, version.clone().and_then(decide));
    };
    set("cuda".to_owned(), 0..u32::MAX);
    for major in 10..=version.as_ref().map_or(0, |version| version / 1000).clamp(14, 99) {
        let first = major * 1000;
        set(format!("cuda-{major}"), first..first + 1000);
        set(format!("cuda-{major}+"), first..u32::MAX);
        for release in (first..first + 100).step_by(10) {
            set(format!("cuda-{}", Version(release)), release..release + 10);
            set(format!("cuda-{}+", Version(release)), release..u32::MAX);
        }
    }
}
