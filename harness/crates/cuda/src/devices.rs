//! The CUDA devices that the user's environment lets rlit use.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUdevice_attribute};
use serde::{Deserialize, Serialize};
use system::{os, text};

use crate::subprocess::{self, SubprocessError};
use crate::toolkit::Version;

pub(crate) const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
/// The hidden subcommand of `rlit gpu` that prints `ask_driver`'s answer.
pub const ASK_DRIVER: &str = "ask-driver";

/// One GPU, or one MIG instance.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Device {
    /// What selects it in `CUDA_VISIBLE_DEVICES`.
    pub id: String,
    pub name: String,
    /// 90 for `sm_90`.
    pub capability: u32,
    pub bytes: u64,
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

/// Calls a function that CUDA 11, 12 and 13 all have. cudarc's own wrappers would panic on a
/// missing symbol, and read a newer driver's error code as an enum that lacks it.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        // SAFETY: the library is present, and the types are those of `cuda.h`.
        let found = unsafe { sys::culib().get::<unsafe extern "C" fn($($type),*) -> c_uint>(name.as_bytes()) };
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
    // SAFETY: this only loads the driver's library.
    if !unsafe { sys::is_culib_present() } {
        return Err(DriverError::NotInstalled);
    }
    let (mut version, mut count) = (0, 0);
    call!(cuInit(0 => c_uint));
    call!(cuDriverGetVersion(&mut version => *mut c_int));
    call!(cuDeviceGetCount(&mut count => *mut c_int));
    if count < 1 {
        return Err(DriverError::of_call("cuDeviceGetCount", NO_DEVICE));
    }
    // The driver numbers devices in the order of the user's list, whose entries may be UUIDs or MIG names.
    let visible = std::env::var(VISIBLE).unwrap_or_default();
    let mut ids = visible.split(',').map(str::trim).filter(|id| !id.is_empty());
    let devices = (0..count)
        .map(|ordinal| describe(ordinal, ids.next().map_or(ordinal.to_string(), str::to_owned)));
    Ok(Driver {
        version: Version(version.unsigned_abs()),
        devices: devices.collect::<Result<_, _>>()?,
    })
}

fn describe(ordinal: c_int, id: String) -> Result<Device, DriverError> {
    let (mut device, mut name, mut bytes) = (0, [0_u8; 256], 0);
    call!(cuDeviceGet(&mut device => *mut c_int, ordinal => c_int));
    call!(cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int));
    call!(cuDeviceTotalMem_v2(&mut bytes => *mut usize, device => c_int));
    let attribute = |which| {
        let mut value = 0;
        call!(cuDeviceGetAttribute(&mut value => *mut c_int, which => CUdevice_attribute, device => c_int));
        Ok(value.unsigned_abs())
    };
    let major = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    Ok(Device { id, name, capability: major * 10 + minor, bytes: bytes as u64 })
}
