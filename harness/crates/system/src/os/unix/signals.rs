//! Ctrl-C and its kin, and crashes.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, Once};

use signal_hook::consts::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
use signal_hook::{flag, low_level};

/// The signals that ask rlit to end.
pub(super) const INTERRUPTS: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];

static EXIT_CODE: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From here on, a request to end is left for `interrupt` to report.
pub fn catch_interrupts() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // `nohup` and background jobs ignore a signal on purpose.
        for signal in INTERRUPTS.into_iter().filter(|&signal| !is_ignored(signal)) {
            _ = flag::register_usize(signal, Arc::clone(&EXIT_CODE), 128 + signal as usize);
        }
    });
}

/// It only makes a system call.
pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: with a null action, the call only fills in `present`, which is plain data.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present);
        present.sa_sigaction == libc::SIG_IGN
    }
}

/// The exit code that tells of the interrupt, once there has been one.
pub fn interrupt() -> Option<u8> {
    u8::try_from(EXIT_CODE.load(SeqCst)).ok().filter(|&code| code != 0)
}

/// Has this process remove `file` if it aborts.
pub fn remove_on_abort(file: &Path) {
    let Ok(file) = CString::new(file.as_os_str().as_bytes()) else { return };
    // SAFETY: the handler makes one system call, and allocates nothing.
    _ = unsafe { low_level::register(SIGABRT, move || _ = rustix::fs::unlink(file.as_c_str())) };
}

/// Ends rlit by a signal. SIGKILL cannot have been blocked, and leaves no core file.
pub fn crash() -> ! {
    _ = low_level::raise(SIGKILL);
    std::process::abort()
}

/// Ends rlit as a process with this status has ended: a negative one is a signal.
pub fn exit_like(status: i32) -> ! {
    if status < 0 {
        // The core file that matters has been written.
        let none = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
        _ = rustix::process::setrlimit(rustix::process::Resource::Core, none);
        _ = low_level::emulate_default_handler(-status);
        crash()
    }
    std::process::exit(status)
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
