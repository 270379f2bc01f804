//! Records the start and the end of the process's exit.

use core::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::format::Record;
use crate::{libc, log};

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Handlers run newest first, and CUDA registers some of its own after it has loaded the tracer. So
/// this is done for each new context, to put `exiting` ahead of whatever tears that context down.
pub fn register_handler() {
    // SAFETY: the library stays loaded.
    unsafe { libc::__cxa_atexit(exiting, core::ptr::null_mut(), core::ptr::null_mut()) };
}

extern "C" fn exiting(_: *mut core::ffi::c_void) {
    if !IS_EXITING.swap(true, SeqCst) {
        log::write(Record::Exiting);
    }
}

/// Unlike an `atexit` handler, this runs after the handlers that the program registered before its
/// first CUDA call, any of which may crash.
#[used]
#[unsafe(link_section = ".fini_array")]
static END: extern "C" fn() = end;

extern "C" fn end() {
    log::write(Record::End);
}
