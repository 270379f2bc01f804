//! The CUDA devices that the user's environment lets rlit use.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use libloading::Library;
use serde::{Deserialize, Serialize};
use system::{host, os, text};

use crate::subprocess::{self, SubprocessError};
use crate::toolkit::Version;

pub const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
/// The hidden subcommand of `rlit gpu` that prints `ask_driver`'s answer.
pub const ASK_DRIVER: &str = "ask-driver";

/// One GPU, or one MIG instance.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Device {
    /// What selects it in `CUDA_VISIBLE_DEVICES`.
    pub id: String,
    /// Its name for every process on the machine.
    pub uuid: String,
    pub name: String,
    /// 90 for `sm_90`.
    pub capability: u32,
    pub bytes: u64,
    /// Its compute mode lets only one process use it.
    pub is_exclusive: bool,
}

/// A working CUDA driver.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Driver {
    pub(crate) version: Version,
    /// Never empty.
    pub devices: Vec<Device>,
}

/// Why there is no device. It travels as JSON from the process that asks the driver.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum DriverError {
    #[error(
        "no CUDA driver (libcuda) was found; run on a machine with an NVIDIA GPU and its driver"
    )]
    NotInstalled,
    #[error("the CUDA driver has no {0}")]
    MissingFunction(String),
    #[error("the CUDA driver sees no device")]
    NoDevice,
    #[error("the CUDA driver sees no device with {VISIBLE}={}", text::quoted(.0))]
    NoVisibleDevice(String),
    #[error("every device is in the compute mode \"prohibited\"")]
    Prohibited,
    #[error("libcuda is the toolkit's stub; take its `stubs` folder off the library path")]
    StubLibrary,
    #[error("libcuda and the kernel's NVIDIA module differ in version; reboot or reinstall")]
    VersionMismatch,
    #[error("the CUDA driver's {function} failed with error {status}")]
    CallFailed { function: String, status: c_uint },
    #[error("the process that asked the CUDA driver {0}")]
    ProcessFailed(String),
    #[error("the CUDA driver's answer cannot be read: {0}")]
    BadAnswer(String),
}

const STUB_LIBRARY: c_uint = 34;
const NO_DEVICE: c_uint = 100;
const SYSTEM_DRIVER_MISMATCH: c_uint = 803;

// From `CUdevice_attribute` and `CUcomputemode`.
const COMPUTE_MODE: c_uint = 20;
const CAPABILITY_MAJOR: c_uint = 75;
const CAPABILITY_MINOR: c_uint = 76;
const MODE_PROHIBITED: c_uint = 2;
const MODE_EXCLUSIVE_PROCESS: c_uint = 3;

impl DriverError {
    fn of_call(function: &str, status: c_uint) -> Self {
        match status {
            NO_DEVICE => std::env::var(VISIBLE).map_or(Self::NoDevice, Self::NoVisibleDevice),
            STUB_LIBRARY => Self::StubLibrary,
            SYSTEM_DRIVER_MISMATCH => Self::VersionMismatch,
            _ => Self::CallFailed { function: function.to_owned(), status },
        }
    }
}

/// Asks the driver once, and in a process of its own: a broken driver can hang or crash its caller,
/// and a working one starts threads and does not survive a fork.
pub fn driver() -> Result<&'static Driver, &'static DriverError> {
    static ANSWER: LazyLock<Result<Driver, DriverError>> = LazyLock::new(|| {
        let printed = std::env::current_exe()
            .map_err(SubprocessError::Start)
            .and_then(|rlit| subprocess::output(os::std_command(rlit).args(["gpu", ASK_DRIVER])))
            .map_err(|error| DriverError::ProcessFailed(error.to_string()))?;
        // The driver may have printed something too.
        let answer = serde_json::from_str(printed.lines().next_back().unwrap_or_default());
        answer.map_err(|error| DriverError::BadAnswer(error.to_string()))?
    });
    ANSWER.as_ref()
}

/// The devices, or none if the driver does not work.
pub(crate) fn all() -> &'static [Device] {
    driver().map_or(&[], |driver| &driver.devices)
}

/// The devices' names, as the value of `CUDA_VISIBLE_DEVICES`.
pub(crate) fn visible_list(chosen: &[usize]) -> String {
    chosen.iter().map(|&index| all()[index].id.as_str()).collect::<Vec<_>>().join(",")
}

/// Calls a function that every driver since CUDA 11.4 has.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        // SAFETY: the types are those of `cuda.h`.
        let found = unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> c_uint>(name) };
        let function = found.map_err(|_| DriverError::MissingFunction(name.to_owned()))?;
        // SAFETY: each pointer is to a local of the size that the function expects.
        let status = unsafe { function($($argument),*) };
        if status != 0 {
            return Err(DriverError::of_call(name, status));
        }
    }};
}

/// Loads the driver into this process. Only the subcommand [`ASK_DRIVER`] should call it.
pub fn ask_driver() -> Result<Driver, DriverError> {
    // SAFETY: the driver's constructors ask nothing of the caller.
    let library = unsafe { Library::new(host::CUDA_DRIVER) };
    // The driver's threads outlive this function.
    let library = &ManuallyDrop::new(library.map_err(|_| DriverError::NotInstalled)?);
    let (mut version, mut count) = (0, 0);
    call!(library.cuInit(0 => c_uint));
    call!(library.cuDriverGetVersion(&mut version => *mut c_int));
    call!(library.cuDeviceGetCount(&mut count => *mut c_int));
    if count < 1 {
        return Err(DriverError::of_call("cuDeviceGetCount", NO_DEVICE));
    }
    // The driver numbers devices in the order of the user's list, whose entries may be UUIDs or MIG names.
    let visible = std::env::var(VISIBLE).unwrap_or_default();
    let mut ids = visible.split(',').map(str::trim).filter(|id| !id.is_empty());
    let mut devices = Vec::new();
    for ordinal in 0..count {
        let id = ids.next().map_or(ordinal.to_string(), str::to_owned);
        devices.extend(describe(library, ordinal, id)?);
    }
    if devices.is_empty() {
        return Err(DriverError::Prohibited);
    }
    Ok(Driver { version: Version(version.unsigned_abs()), devices })
}

/// None if no process may make a context on the device.
fn describe(library: &Library, ordinal: c_int, id: String) -> Result<Option<Device>, DriverError> {
    let (mut device, mut name, mut uuid, mut bytes) = (0, [0_u8; 256], [0_u8; 16], 0);
    call!(library.cuDeviceGet(&mut device => *mut c_int, ordinal => c_int));
    call!(library.cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int));
    call!(library.cuDeviceGetUuid_v2(uuid.as_mut_ptr() => *mut u8, device => c_int));
    call!(library.cuDeviceTotalMem_v2(&mut bytes => *mut usize, device => c_int));
    let attribute = |which| {
        let mut value = 0;
        call!(library.cuDeviceGetAttribute(&mut value => *mut c_int, which => c_uint, device => c_int));
        Ok(value.unsigned_abs())
    };
    let mode = attribute(COMPUTE_MODE)?;
    let device = Device {
        id,
        uuid: format!("{:032x}", u128::from_be_bytes(uuid)),
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        capability: attribute(CAPABILITY_MAJOR)? * 10 + attribute(CAPABILITY_MINOR)?,
        bytes: bytes as u64,
        is_exclusive: mode == MODE_EXCLUSIVE_PROCESS,
    };
    Ok((mode != MODE_PROHIBITED).then_some(device))
}
