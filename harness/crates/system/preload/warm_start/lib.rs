//! Preloaded into a tool, this holds it just before `main` and forks it on request.
//!
//! Standard input is a packet socket to rlit. The first packet out is a byte that says whether
//! the arguments may have been stored, and the paths of the loaded libraries. Each packet in starts
//! with a `Header`, has four descriptors, and is answered with a number, which is -1 for a failure:
//!
//! - `FORK`: the arguments and the environment follow as C strings. The descriptors are the three
//!   streams and the folder. The answer is the new process's id.
//! - `REMAP`: an address and a length follow, and the descriptors are a copy of the memory there.
//!
//! The tool ends when the socket closes, which happens however rlit ends.

#![no_std]

mod image;
mod libc;
mod process;

use core::ffi::{c_char, c_int, c_void};
use core::ptr::{null_mut, read_unaligned};

use process::Template;

const SOCKET: c_int = 0;
const FORK: i32 = 0;
const REMAP: i32 = 1;
const PACKET_SIZE: usize = 128 * 1024;
const MAX_STRINGS: usize = 8192;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type StartMain =
    unsafe extern "C" fn(Main, c_int, *mut *mut c_char, usize, usize, usize, *mut c_void) -> c_int;

#[repr(C)]
struct Header {
    kind: i32,
    /// The process group to join, or the protection to map with.
    detail: i32,
    arguments: u32,
    variables: u32,
}

struct Request {
    header: Header,
    body: *mut c_char,
    descriptors: [c_int; 4],
}

// Only the main thread exists while these are written.
static mut MAIN: Option<Main> = None;
static mut PACKET: [u8; PACKET_SIZE] = [0; PACKET_SIZE];

/// # Safety
/// Only a program's entry point calls this, with what glibc expects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: *mut *mut c_char,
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
        glibcs(serve, argc, argv, init, fini, loader_fini, stack_end)
    }
}

/// Takes the place of `main`, so every constructor has run.
unsafe extern "C" fn serve(argc: c_int, argv: *mut *mut c_char, _: *mut *mut c_char) -> c_int {
    // SAFETY: there is one thread, and `argv` is the array that the kernel made.
    unsafe {
        let (Some(main), Some(template)) = (MAIN, Template::of_this_process(argc, argv)) else {
            libc::_exit(1)
        };
        let packet = (&raw mut PACKET).cast::<u8>();
        *packet = image::has_kept(argv).into();
        let length = 1 + image::list_libraries(packet.add(1), PACKET_SIZE - 1);
        libc::send(SOCKET, packet.cast(), length, libc::MSG_NOSIGNAL);
        while let Some(request) = receive(packet) {
            let answer = match request.header.kind {
                // The child is rlit's own, so it is waited for and ended like any other.
                FORK => libc::syscall(
                    libc::SYS_CLONE,
                    libc::CLONE_PARENT | libc::SIGCHLD,
                    0_usize,
                    0_usize,
                    0_usize,
                    0_usize,
                ) as i32,
                REMAP => image::remap(
                    read_unaligned(request.body.cast()),
                    request.header.detail,
                    request.descriptors[0],
                ),
                _ => -1,
            };
            if answer == 0 {
                let (argv, environment) = template.become_command(&request);
                return main(request.header.arguments as c_int, argv, environment);
            }
            for descriptor in request.descriptors {
                libc::close(descriptor);
            }
            libc::send(
                SOCKET,
                (&raw const answer).cast(),
                size_of_val(&answer),
                libc::MSG_NOSIGNAL,
            );
        }
        libc::_exit(0)
    }
}

unsafe fn receive(packet: *mut u8) -> Option<Request> {
    #[repr(C)]
    struct Rights {
        length: usize,
        level_and_kind: [c_int; 2],
        descriptors: [c_int; 4],
    }
    let mut rights = Rights { length: 0, level_and_kind: [0; 2], descriptors: [-1; 4] };
    let mut buffer = libc::IoVec { base: packet.cast(), length: PACKET_SIZE };
    let mut message = libc::Message {
        name: null_mut(),
        name_length: 0,
        buffers: &raw mut buffer,
        buffer_count: 1,
        control: (&raw mut rights).cast(),
        control_length: size_of::<Rights>(),
        flags: 0,
    };
    // SAFETY: every pointer in `message` is to a live buffer of the stated length.
    unsafe {
        let length = libc::recvmsg(SOCKET, &raw mut message, 0);
        let header: Header = read_unaligned(packet.cast());
        let is_whole = length > size_of::<Header>() as isize
            && message.flags == 0
            && rights.length == size_of::<Rights>();
        let fits = header.arguments as usize + header.variables as usize <= MAX_STRINGS;
        let body = packet.add(size_of::<Header>()).cast();
        (is_whole && fits).then_some(Request { header, body, descriptors: rights.descriptors })
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(1) }
}
