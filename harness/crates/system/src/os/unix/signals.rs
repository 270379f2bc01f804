//! Ctrl-C and its kin.

use std::ffi::CStr;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// The signals that ask rlit to end.
pub(super) const INTERRUPTS: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

static CAUGHT: AtomicI32 = AtomicI32::new(0);

extern "C" fn record(signal: libc::c_int) {
    CAUGHT.store(signal, Relaxed);
}

/// From here on, a request to end is left for `interrupt` to report.
pub fn catch_interrupts() {
    for signal in INTERRUPTS {
        // SAFETY: the handler only stores to an atomic.
        unsafe {
            // `nohup` and background jobs ignore a signal on purpose.
            if libc::signal(signal, record as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// The exit code that tells of the interrupt, once there has been one.
pub fn interrupt() -> Option<u8> {
    match CAUGHT.load(Relaxed) {
        0 => None,
        signal => u8::try_from(128 + signal).ok(),
    }
}

/// Ends rlit by a signal. SIGKILL cannot have been blocked, and leaves no core file.
pub fn crash() -> ! {
    // SAFETY: `raise` touches no memory.
    unsafe { libc::raise(libc::SIGKILL) };
    std::process::abort()
}

/// "Segmentation fault", for a negative status.
pub fn describe_crash(status: i32) -> String {
    // SAFETY: the result is null or a C string that lives until this thread's next call.
    unsafe {
        let name = libc::strsignal(-status);
        if name.is_null() {
            format!("Signal {}", -status)
        } else {
            CStr::from_ptr(name).to_string_lossy().into()
        }
    }
}
