//! Records the start and the end of the process's exit.

use core::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::format::Record;
use crate::{cupti, libc, log, record};

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static HAS_CHECKED: AtomicBool = AtomicBool::new(false);

/// Handlers run newest first, and CUDA registers some of its own after it has loaded the tracer. So
/// this is done for each new context, to put `exiting` ahead of whatever tears that context down.
pub fn register_handler() {
    // SAFETY: the library stays loaded.
    unsafe { libc::__cxa_atexit(exiting, core::ptr::null_mut(), core::ptr::null_mut()) };
}

/// For a tracer that is detached before it has seen a context.
pub fn register_attachment_check() {
    // SAFETY: the library stays loaded.
    unsafe { libc::__cxa_atexit(check_attachment, core::ptr::null_mut(), core::ptr::null_mut()) };
}

/// `cuptiFinalize` ends the callbacks without a word. A driver that has begun to shut down may send
/// none either, so CUPTI is asked too. Both may be called only before their own exit handlers.
extern "C" fn check_attachment(_: *mut core::ffi::c_void) {
    let is_due = log::is_own_process() && !HAS_CHECKED.swap(true, SeqCst);
    if is_due && !record::hears_driver() && !cupti::is_subscribed() {
        log::write(Record::Blind(&"the tracer was detached, as by cuptiFinalize"));
    }
}

extern "C" fn exiting(data: *mut core::ffi::c_void) {
    check_attachment(data);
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
