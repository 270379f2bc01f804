//! What `rlit gpu list` shows: each device and tool, or why it is missing.

use std::fmt;

use system::text;

use crate::devices::{self, Driver, DriverError};
use crate::toolkit::{self, Toolkit, ToolkitError, Version};

/// A likely cause of whatever goes wrong on the device.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error(
    "the driver is for CUDA {driver}, and so older than the toolkit, CUDA {toolkit}: it may refuse \
     that toolkit's PTX, runtime and CUPTI; update the driver, or set CUDA_HOME to an older toolkit"
)]
pub struct OldDriver {
    driver: Version,
    toolkit: Version,
}

impl OldDriver {
    /// Asks the driver only if there is a toolkit.
    pub(crate) fn beside(toolkit: &Result<Toolkit, ToolkitError>) -> Option<Self> {
        let (toolkit, driver) = (toolkit.as_ref().ok()?.version, devices::driver().ok()?.version);
        (driver < toolkit).then_some(Self { driver, toolkit })
    }
}

/// The CUDA of this machine. `Display` gives a line for each part.
pub struct Inventory {
    driver: Result<&'static Driver, &'static DriverError>,
    tools: [(&'static str, Result<String, ToolkitError>); 3],
    old_driver: Option<OldDriver>,
}

impl Inventory {
    /// Asks the driver, and looks for the toolkit.
    pub fn find() -> Self {
        let found = Toolkit::find(None);
        let describe = |Toolkit { root, version }| format!("CUDA {version} in {}", root.display());
        let tools = [
            ("toolkit", found.clone().map(describe)),
            ("cupti", toolkit::find_cupti(&found).map(text::from_os)),
            ("compute-sanitizer", toolkit::find_sanitizer(&found).map(text::from_os)),
        ];
        Self { driver: devices::driver(), tools, old_driver: OldDriver::beside(&found) }
    }
}

impl fmt::Display for Inventory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.driver {
            Ok(driver) => writeln!(out, "driver: CUDA {}", driver.version)?,
            Err(why) => writeln!(out, "devices: none: {why}")?,
        }
        for device in self.driver.iter().flat_map(|driver| &driver.devices) {
            let devices::Device { id, name, capability, bytes, is_exclusive, .. } = device;
            let mode = if *is_exclusive { ", exclusive" } else { "" };
            writeln!(out, "device {id}: {name}, sm_{capability}, {} MiB{mode}", bytes >> 20)?;
        }
        for (name, found) in &self.tools {
            match found {
                Ok(tool) => writeln!(out, "{name}: {tool}")?,
                Err(why) => writeln!(out, "{name}: none: {why}")?,
            }
        }
        self.old_driver.map_or(Ok(()), |old| writeln!(out, "warning: {old}"))
    }
}
