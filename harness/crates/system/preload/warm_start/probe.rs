//! In a probe, turns what constructors can learn with no system call into signals for the tracer.

use core::ffi::c_int;

use crate::process::{self, Template};
use crate::protocol::{self, ARGUMENT_COUNT, GUARD_SIZE, Traps};
use crate::{Strings, image, libc, name};

/// # Safety
/// No other constructor has run. `argv` is the kernel's, and `test_name` is in its environment.
pub unsafe fn set_traps(argc: usize, argv: Strings, test_name: Strings, hides_name: bool) {
    // SAFETY: the name is written to the readable half of the new mapping.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let mapping = libc::mmap(0, 2 * GUARD_SIZE, libc::PROT_READ_WRITE, flags, -1, 0);
        let guard = mapping.wrapping_add(GUARD_SIZE);
        if !image::is_initialised_first()
            || libc::mprotect(guard, GUARD_SIZE, 0) != 0
            || (hides_name && !name::hide(argc, argv, guard))
        {
            report(protocol::UNSUPPORTED_RUNTIME);
        }
        for index in 1..argc {
            *argv.add(index) = guard as *mut _;
        }
        let auxiliary = process::auxiliary_vector(argv.add(argc + 1));
        process::set_auxiliary(auxiliary, libc::AT_RANDOM, guard);
        // `getenv` can still read the name; only the value is out of reach.
        let variable = &process::UNNAMED_TEST[..process::UNNAMED_TEST.len() - 1];
        *test_name = (guard - variable.len()) as *mut _;
        (*test_name).copy_from_nonoverlapping(variable.as_ptr().cast(), variable.len());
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
pub unsafe fn finish(argc: usize, argv: Strings, test_name: Strings) -> ! {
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
        if process::has_changed_environment(argv, test_name) {
            report(protocol::ENVIRONMENT_CHANGED);
        }
        if Template::of_this_process(argv, test_name).is_none() {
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
