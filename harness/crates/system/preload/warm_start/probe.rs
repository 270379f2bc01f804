//! In a probe, turns what constructors can learn with no system call into signals for the tracer.

use core::ffi::c_int;

use crate::process::{self, Template};
use crate::protocol::{
    self, ARGUMENT_COUNT, GUARD_SIZE, GUARDS_SIZE, SHELL_VARIABLES, TEST_NAME_VARIABLE, Traps,
};
use crate::{Strings, image, libc, name};

const MAPPING_SIZE: usize = GUARD_SIZE + GUARDS_SIZE;

/// The readable part before `Traps::guard`. Only the main thread exists while it is written.
static mut MAPPING: usize = 0;

/// # Safety
/// No other constructor has run. `argv` is the kernel's, and `test_name` is in its environment.
pub unsafe fn set_traps(argc: usize, argv: Strings, test_name: Strings, hides_name: bool) {
    // SAFETY: each name is written to a readable part of the new mapping.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let mapping = libc::mmap(0, MAPPING_SIZE, libc::PROT_READ_WRITE, flags, -1, 0);
        let (environment, guard) = (argv.add(argc + 1), mapping.wrapping_add(GUARD_SIZE));
        if !image::is_initialised_first() || (hides_name && !name::hide(argc, argv, guard)) {
            report(protocol::UNSUPPORTED_RUNTIME);
        }
        for index in 1..argc {
            *argv.add(index) = guard as *mut _;
        }
        process::set_auxiliary(process::auxiliary_vector(environment), libc::AT_RANDOM, guard);
        let of_shell =
            SHELL_VARIABLES.map(|name| (name, process::find_variable(environment, name)));
        let variables = [(TEST_NAME_VARIABLE, Some(test_name))].into_iter().chain(of_shell);
        for (guard, (name, slot)) in (guard..).step_by(2 * GUARD_SIZE).zip(variables) {
            if libc::mprotect(guard, GUARD_SIZE, 0) != 0 {
                report(protocol::UNSUPPORTED_RUNTIME);
            }
            // `getenv` can still read the name; only the value is out of reach.
            let entry = (guard - name.len() - 1) as *mut u8;
            entry.copy_from_nonoverlapping(name.as_ptr(), name.len());
            *entry.add(name.len()) = b'=';
            if let Some(slot) = slot {
                *slot = entry.cast();
            }
        }
        MAPPING = mapping;
        // malloc draws a random key when it is first used. Any later draw is the tool's own.
        libc::__libc_free(libc::__libc_malloc(1));
        // Only x86 has this, and elsewhere it fails.
        libc::prctl(libc::PR_SET_TSC, libc::PR_TSC_SIGSEGV);
        let random_device = c"_ZNSt13random_device9_M_getvalEv";
        let functions = [c"time", c"gettimeofday", c"clock_gettime", random_device]
            .map(|name| libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) as usize);
        let traps = Traps { guard, functions };
        libc::write(protocol::BEFORE_CONSTRUCTORS, (&raw const traps).cast(), size_of::<Traps>());
    }
}

/// # Safety
/// As for `Template::of_this_process`.
pub unsafe fn finish(argc: usize, argv: Strings) -> ! {
    // SAFETY: the caller's promise.
    unsafe {
        name::forget();
        image::for_each_static_data(|start, length| {
            libc::write(protocol::STATIC_DATA, start as *const _, length);
        });
        // The tracer ends the probe here if it has a reason of its own; else it lets it go on.
        libc::write(protocol::BEFORE_MAIN, core::ptr::null(), 0);
        if argc != ARGUMENT_COUNT {
            libc::_exit(0);
        }
        if process::has_changed_environment(argv, MAPPING..MAPPING + MAPPING_SIZE) {
            report(protocol::ENVIRONMENT_CHANGED);
        }
        if Template::of_this_process(argv).is_none() {
            report(protocol::UNSUPPORTED_RUNTIME);
        }
        libc::_exit(0)
    }
}

fn report(event: c_int) -> ! {
    // SAFETY: nothing is read.
    unsafe {
        libc::write(event, core::ptr::null(), 0);
        libc::_exit(1)
    }
}
