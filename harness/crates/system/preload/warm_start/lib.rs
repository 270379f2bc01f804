//! Preloaded into a tool, this holds it just before `main` and forks it on request.

#![no_std]

mod binding;
mod image;
mod libc;
mod message;
mod name;
mod probe;
mod process;
mod protocol;
mod socket;

use core::ffi::{CStr, c_char, c_int, c_void};

use process::Template;
use protocol::Header;

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type StartMain =
    unsafe extern "C" fn(Main, c_int, Strings, usize, usize, usize, *mut c_void) -> c_int;

/// What `before_constructors` has found.
#[derive(Clone, Copy)]
struct Start {
    is_probe: bool,
    /// How many objects the loader has loaded for the program itself.
    objects: usize,
}

// Only the main thread exists while these are written.
static mut MAIN: Option<Main> = None;
static mut START: Option<Start> = None;

/// The library is linked with `-z initfirst`, so this runs before every other constructor.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, Strings, Strings) = before_constructors;

/// # Safety
/// Only the loader calls this, with the vectors that the kernel made.
unsafe extern "C" fn before_constructors(argc: c_int, argv: Strings, environment: Strings) {
    // SAFETY: there is one thread, and the vectors hold C strings.
    unsafe {
        let Some(test_name) = process::find_variable(environment, "LD_PRELOAD") else { return };
        let preload = CStr::from_ptr(*test_name).to_bytes();
        let is_probe = preload.ends_with(protocol::PROBE_MARK.as_bytes());
        let hides_name = preload.ends_with(protocol::NAMELESS_PROBE_MARK.as_bytes());
        // The test's name takes its place.
        *test_name = process::UNNAMED_TEST.as_ptr().cast_mut().cast();
        START = Some(Start { is_probe, objects: image::count_objects() });
        if is_probe {
            probe::set_traps(argc as usize, argv, test_name, hides_name);
        }
    }
}

/// # Safety
/// Only a program's entry point calls this, with what glibc expects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: *mut c_void,
) -> c_int {
    // SAFETY: the next definition of this symbol is glibc's, which has this signature.
    unsafe {
        MAIN = Some(main);
        let glibcs: StartMain =
            core::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"__libc_start_main".as_ptr()));
        glibcs(before_main, argc, argv, init, fini, loader_fini, stack_end)
    }
}

/// Takes the place of `main`, so every constructor has run.
///
/// # Safety
/// Only glibc calls this, with the vector that the kernel made.
unsafe extern "C" fn before_main(argc: c_int, argv: Strings, _: Strings) -> c_int {
    // SAFETY: the probe has shown that there is one thread, and each request is rlit's.
    unsafe {
        let (Some(main), Some(start)) = (MAIN, START) else { libc::_exit(1) };
        if start.is_probe {
            probe::finish(argc as usize, argv);
        }
        let Some(template) = Template::of_this_process(argv) else { libc::_exit(1) };
        socket::answer(1);
        while let Some(request) = socket::receive() {
            let answer = match request.header {
                Header::Fork { group, arguments, variables } => {
                    let pid = process::fork_sibling();
                    if pid == 0 {
                        process::enter(group, request.descriptors);
                        let environment = template.set_strings(request.body, arguments, variables);
                        return main(arguments as c_int, argv, environment);
                    }
                    pid
                }
                Header::Remap { address, length, protection } => {
                    image::remap(address, length, protection, request.descriptors[0]).into()
                }
                Header::Bind => {
                    binding::bind_calls(start.objects);
                    1
                }
            };
            for descriptor in request.descriptors {
                libc::close(descriptor);
            }
            socket::answer(answer);
        }
        libc::_exit(0)
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(1) }
}
