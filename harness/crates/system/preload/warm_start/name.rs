//! The name by which a tool was started. One file may have several, as `ld.lld` and `wasm-ld` do.

use core::ffi::{CStr, c_char, c_int};

use crate::{Strings, image, libc, process};

type Constructor = unsafe extern "C" fn(c_int, Strings, Strings);

/// Makes each way to the name that needs no system call lead to `guard`. False if that failed.
///
/// # Safety
/// No other constructor has run, and `argv` is the kernel's.
pub unsafe fn hide(argc: usize, argv: Strings, guard: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let environment = argv.add(argc + 1);
        if !run_glibcs_constructors(argc as c_int, argv, environment) {
            return false;
        }
        *argv = guard as *mut _;
        libc::program_invocation_name = *argv;
        libc::program_invocation_short_name = *argv;
        process::set_auxiliary(process::auxiliary_vector(environment), libc::AT_EXECFN, guard);
    }
    true
}

/// Removes glibc's own pointers to the guard, so that any that is left is the tool's.
///
/// # Safety
/// None of the tool's code runs afterwards.
pub unsafe fn forget() {
    // SAFETY: the caller's promise.
    unsafe {
        libc::program_invocation_name = core::ptr::null_mut();
        libc::program_invocation_short_name = core::ptr::null_mut();
    }
}

/// Gives a fork the names that `execve` and glibc would have given it. Its server was started as `old`.
///
/// # Safety
/// There is one thread. All three are C strings, and the last two live as long as the process.
pub unsafe fn renew(old: *mut c_char, new: *mut c_char, path: *mut c_char) {
    // SAFETY: the caller's promise.
    unsafe {
        // A constructor may have set either of these.
        if libc::program_invocation_name == old {
            libc::program_invocation_name = new;
        }
        if libc::program_invocation_short_name == file_name(old) {
            libc::program_invocation_short_name = file_name(new);
        }
        libc::prctl(libc::PR_SET_NAME, file_name(path));
    }
}

/// # Safety
/// `path` is a C string.
unsafe fn file_name(path: *mut c_char) -> *mut c_char {
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(path) }.to_bytes();
    path.wrapping_add(bytes.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1))
}

/// They read the name, so they run now, and the loader finds empty ones in their place.
///
/// # Safety
/// As for `hide`.
unsafe fn run_glibcs_constructors(argc: c_int, argv: Strings, environment: Strings) -> bool {
    extern "C" fn nothing(_: c_int, _: Strings, _: Strings) {}
    let mut table = None;
    image::for_each_object(|object| {
        if object.is_glibc() {
            table = object.table(libc::DT_INIT_ARRAY).zip(object.dynamic(libc::DT_INIT_ARRAYSZ));
        }
    });
    let Some((start, size)) = table else { return false };
    // SAFETY: the table has that many functions, and is writable by then.
    unsafe {
        let in_page = start & (libc::getpagesize() as usize - 1);
        if libc::mprotect(start - in_page, in_page + size, libc::PROT_READ_WRITE) != 0 {
            return false;
        }
        for index in 0..size / size_of::<Constructor>() {
            (start as *mut Constructor).add(index).replace(nothing)(argc, argv, environment);
        }
    }
    true
}
