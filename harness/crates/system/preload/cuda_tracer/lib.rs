//! The library that the CUDA driver loads into a program, because `CUDA_INJECTION64_PATH` names it.
//!
//! It only writes down what CUPTI reports. The `cuda` crate judges the trace.

#![no_std]

extern crate alloc;

mod calls;
mod cupti;
mod driver;
mod exit;
#[expect(dead_code, reason = "rlit uses the half that reads")]
mod format;
mod graphs;
mod libc;
mod log;
mod record;
mod site;

use core::ffi::{CStr, c_int};
use core::sync::atomic::{AtomicBool, Ordering::SeqCst};

use format::{CUPTI_VARIABLE, FOLDER_VARIABLE, Record};

static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// Always reports success: the program runs on, and the trace says whether it was watched.
#[unsafe(no_mangle)]
pub extern "C" fn InitializeInjection() -> c_int {
    let settings = libc::variable(FOLDER_VARIABLE).zip(libc::variable(CUPTI_VARIABLE));
    if let Some((folder, library)) = settings
        && !HAS_STARTED.swap(true, SeqCst)
        && log::open(folder)
    {
        match start(library) {
            Ok(()) => log::write(Record::Ready),
            Err(why) => log::write(Record::Blind(&why)),
        }
    }
    1
}

fn start(library: &CStr) -> Result<(), cupti::Failure> {
    // Unloading would write the end record early.
    libc::keep_loaded(InitializeInjection as *const _);
    site::prepare();
    record::prepare();
    driver::prepare();
    cupti::subscribe(library)?;
    exit::register_attachment_check();
    Ok(())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    libc::abort()
}
