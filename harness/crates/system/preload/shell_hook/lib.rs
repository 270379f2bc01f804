//! Preloaded into a test's shell, this lets rlit fork a command from a server.
//!
//! The shell's child then stands in for the fork: it waits for it, and ends as it has ended.

#![no_std]

mod inherited;
mod libc;
#[path = "../warm_start/message.rs"]
mod message;
mod protocol;
mod socket;

use core::ffi::{CStr, c_char, c_int};

use inherited::Inherited;
use socket::Connection;

type Strings = *mut *const c_char;

/// rlit's address, and what rlit gave the shell and gives its servers too.
static mut START: Option<(&[u8], Inherited)> = None;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, Strings, Strings) = before_main;

/// # Safety
/// Only the loader calls this, with the vectors that the kernel made.
unsafe extern "C" fn before_main(_: c_int, _: Strings, environment: Strings) {
    // SAFETY: there is one thread, and the vector holds C strings.
    unsafe {
        take_variable(environment, "LD_PRELOAD");
        let address = take_variable(environment, protocol::ADDRESS_VARIABLE);
        START = address.map(|address| (address, Inherited::now()));
    }
}

/// `unsetenv` would not do: bash has its own, which works on its variables.
///
/// # Safety
/// `slot` is in a writable vector of C strings that live as long as the process.
unsafe fn take_variable(mut slot: Strings, name: &str) -> Option<&'static [u8]> {
    let mut value = None;
    // SAFETY: the caller's promise.
    unsafe {
        while !(*slot).is_null() {
            let rest = CStr::from_ptr(*slot).to_bytes().strip_prefix(name.as_bytes());
            value = value.or(rest.and_then(|rest| rest.strip_prefix(b"=")));
            if value.is_some() {
                *slot = *slot.add(1);
            }
            slot = slot.add(usize::from(!(*slot).is_null()));
        }
    }
    value
}

/// # Safety
/// As for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn execve(path: *const c_char, argv: Strings, environment: Strings) -> c_int {
    // SAFETY: the caller's promise. A shell has one thread.
    unsafe {
        if let Some((address, inherited)) = START
            && inherited == Inherited::now()
            && !inherited::has_further_descriptors()
            && let Some(rlit) = Connection::open(address)
            && rlit.offer(path, argv, environment).is_some()
            && rlit.receive() == Some(protocol::STARTED)
        {
            // Whoever is at the other end of a pipe must notice when the fork closes it.
            (0..3).for_each(|stream| _ = libc::close(stream));
            end_with(rlit.receive().unwrap_or(-libc::SIGKILL));
        }
        libc::syscall(libc::SYS_EXECVE, path, argv, environment) as c_int
    }
}

/// `status` is an exit code, or minus a signal.
fn end_with(status: c_int) -> ! {
    // SAFETY: no memory is involved.
    unsafe {
        if status < 0 {
            // The core of a shell would replace that of the tool.
            libc::prctl(libc::PR_SET_DUMPABLE, 0_usize);
            libc::signal(-status, libc::SIG_DFL);
            libc::raise(-status);
            libc::raise(libc::SIGKILL);
        }
        libc::_exit(status)
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    end_with(-libc::SIGKILL)
}
