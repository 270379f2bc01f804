//! The library that the CUDA driver loads into a program, because `CUDA_INJECTION64_PATH` names it.
//!
//! It only writes down what CUPTI reports. `docs/gpu.md` has the format, and `gpu::judge` gives it
//! meaning.

#![no_std]

mod calls;
mod cupti;
mod libc;
mod log;
mod record;
mod site;

use core::ffi::{CStr, c_int};
use core::sync::atomic::{AtomicBool, Ordering::SeqCst};

static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Always reports success: the program runs on, and the trace says whether it was watched.
#[unsafe(no_mangle)]
pub extern "C" fn InitializeInjection() -> c_int {
    let settings = libc::variable(c"RLIT_CUDA_TRACES").zip(libc::variable(c"RLIT_CUPTI"));
    if let Some((folder, library)) = settings
        && !HAS_STARTED.swap(true, SeqCst)
        && log::open(folder)
    {
        match start(library) {
            Ok(()) => log::write(format_args!("ready")),
            Err(why) => log::write(format_args!("blind {why}")),
        }
    }
    1
}

fn start(library: &CStr) -> Result<(), cupti::Failure> {
    // Unloading would run `end` early.
    libc::keep_loaded(InitializeInjection as *const _);
    site::prepare();
    record::prepare();
    cupti::subscribe(library)
}

/// Handlers run newest first, and CUDA registers some of its own after it has loaded the tracer. So
/// this is done for each new context, to put `exiting` ahead of whatever tears that context down.
fn watch_for_exit() {
    // SAFETY: the library stays loaded.
    unsafe { libc::__cxa_atexit(exiting, core::ptr::null_mut(), core::ptr::null_mut()) };
}

extern "C" fn exiting(_: *mut core::ffi::c_void) {
    if !IS_EXITING.swap(true, SeqCst) {
        log::write(format_args!("exiting"));
    }
}

/// Unlike an `atexit` handler, this runs after the handlers that the program registered before its
/// first CUDA call, any of which may crash.
#[used]
#[unsafe(link_section = ".fini_array")]
static END: extern "C" fn() = end;

extern "C" fn end() {
    log::write(format_args!("end"));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    libc::abort()
}
