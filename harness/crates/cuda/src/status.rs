//! What a failed CUDA call means. The driver and the runtime give their statuses the same numbers.

use system::cuda_trace::api;

use crate::finding::FindingKind;

/// What every call returns once the runtime or the driver has shut down.
pub const DEINITIALIZED: u64 = 4;

/// The note on a failed call that is no fault, or whose fault has a finding of its own.
pub const MERE_FAILURE: (FindingKind, &str) = (FindingKind::ApiError, "the call failed");

/// Whether the device has faulted, and the context is lost.
pub fn is_device_error(status: u64) -> bool {
    matches!(status, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
}

/// Whether the program could not reach any device.
pub fn is_without_device(status: u64) -> bool {
    matches!(status, 34 | 35 | 46 | 100 | 802..=805)
}

/// Whether a driver that is older than the toolkit gives this status.
pub fn suggests_old_driver(status: u64) -> bool {
    matches!(status, 35 | 36 | 222)
}

/// The finding for a call of the program's that has failed. Any call but a launch, a copy, a fill
/// or a release may be a question, or have a fallback, so its failure is only a note.
pub fn classify(function: &str, status: u64) -> (FindingKind, &'static str) {
    let name = api::plain_name(function.as_bytes());
    if is_device_error(status) {
        (FindingKind::DeviceError, "the device faulted, and the context is lost")
    } else if api::is_work(name) {
        (FindingKind::RefusedCall, refusal(status))
    } else if api::release(name).is_some() && status != DEINITIALIZED {
        (FindingKind::InvalidFree, "CUDA refused to release it")
    } else {
        MERE_FAILURE
    }
}

fn refusal(status: u64) -> &'static str {
    match status {
        209 => "CUDA refused it: the kernel was not built for this device",
        222 => "CUDA refused it: the driver is too old for the kernel's PTX",
        _ => "CUDA refused it, so it did nothing",
    }
}
