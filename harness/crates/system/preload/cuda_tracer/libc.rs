//! The little of glibc that the tracer uses.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};

pub const O_APPEND: c_int = 0o2000;
pub const O_CLOEXEC: c_int = 0o2000000;
pub const EINTR: c_int = 4;
pub const RTLD_NOW: c_int = 2;
pub const RTLD_NOLOAD: c_int = 4;
const RTLD_NODELETE: c_int = 0x1000;
pub const PT_LOAD: u32 = 1;

#[repr(C)]
pub struct LoadedObject {
    pub bias: usize,
    pub name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
}

/// `Elf64_Phdr`: CUDA has no 32-bit hosts.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    _flags: u32,
    _offset: u64,
    pub address: u64,
    _physical_address_and_file_size: [u64; 2],
    pub size: u64,
    _alignment: u64,
}

pub type Visitor = unsafe extern "C" fn(*const LoadedObject, usize, *mut c_void) -> c_int;

#[link(name = "c")]
#[link(name = "dl")]
#[link(name = "pthread")]
unsafe extern "C" {
    pub safe fn abort() -> !;
    pub safe fn getpid() -> c_int;
    pub safe fn pthread_self() -> usize;
    pub safe fn __errno_location() -> *mut c_int;
    pub safe fn calloc(count: usize, size: usize) -> *mut c_void;
    pub fn free(block: *mut c_void);
    fn getenv(name: *const c_char) -> *const c_char;
    pub fn __cxa_atexit(
        handler: extern "C" fn(*mut c_void),
        data: *mut c_void,
        object: *mut c_void,
    ) -> c_int;
    pub fn mkostemps(template: *mut c_char, suffix_length: c_int, flags: c_int) -> c_int;
    pub fn write(file: c_int, bytes: *const c_void, length: usize) -> isize;
    pub fn readlink(path: *const c_char, target: *mut c_char, length: usize) -> isize;
    pub fn backtrace(frames: *mut usize, count: c_int) -> c_int;
    pub fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    pub fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dlerror() -> *const c_char;
    fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
    pub fn dl_iterate_phdr(visit: Visitor, data: *mut c_void) -> c_int;
    pub fn pthread_key_create(
        key: *mut c_uint,
        destructor: unsafe extern "C" fn(*mut c_void),
    ) -> c_int;
    pub fn pthread_getspecific(key: c_uint) -> *mut c_void;
    pub fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: the C library aligns a block for any type that the tracer has.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        calloc(1, layout.size()).cast()
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block is from `alloc`.
        unsafe { free(block.cast()) }
    }
}

pub fn variable(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: the result is null or a C string.
    unsafe { getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }
}

/// # Safety
/// `text` is null, or a C string that outlives the result.
pub unsafe fn bytes<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: promised by the caller.
    if text.is_null() { b"" } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}

/// Keeps the library that holds `address` until the process ends.
pub fn keep_loaded(address: *const c_void) {
    let mut info = [core::ptr::null(); 4];
    // SAFETY: `info` has the layout of `Dl_info`, whose first field is the library's path.
    unsafe {
        if dladdr(address, &mut info) != 0 {
            dlopen(info[0], RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
        }
    }
}
