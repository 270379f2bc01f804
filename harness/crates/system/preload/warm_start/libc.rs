//! The part of glibc that the library uses, as it is on x86-64 and ARM64.

use core::ffi::{c_char, c_int, c_long, c_void};

pub use crate::message::{IoVec, Message};

pub const RTLD_DEFAULT: *mut c_void = core::ptr::null_mut();
pub const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;
pub const MSG_NOSIGNAL: c_int = 0x4000;
pub const SIGCHLD: c_long = 17;
pub const CLONE_PARENT: c_long = 0x8000;
pub const PR_SET_NAME: c_int = 15;
pub const PR_SET_TSC: c_int = 26;
pub const PR_TSC_SIGSEGV: usize = 2;
pub const PR_SET_MM: c_int = 35;
pub const PR_SET_MM_MAP: usize = 14;
pub const PROT_READ_WRITE: c_int = 0x3;
pub const MAP_PRIVATE: c_int = 0x2;
pub const MAP_FIXED: c_int = 0x10;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MADV_HUGEPAGE: c_int = 14;

pub const AT_RANDOM: usize = 25;
pub const AT_EXECFN: usize = 31;

pub const PT_GNU_RELRO: u32 = 0x6474_e552;
pub const PT_LOAD: u32 = 1;
pub const PT_DYNAMIC: u32 = 2;
pub const PF_W: u32 = 2;
pub const DT_PLTRELSZ: usize = 2;
pub const DT_STRTAB: usize = 5;
pub const DT_SYMTAB: usize = 6;
pub const DT_SYMBOLIC: usize = 16;
pub const DT_JMPREL: usize = 23;
pub const DT_BIND_NOW: usize = 24;
pub const DT_INIT_ARRAY: usize = 25;
pub const DT_INIT_ARRAYSZ: usize = 27;
pub const DT_FLAGS: usize = 30;
pub const DT_VERSYM: usize = 0x6fff_fff0;
pub const DT_FLAGS_1: usize = 0x6fff_fffb;
pub const DT_VERDEF: usize = 0x6fff_fffc;
pub const DT_VERNEED: usize = 0x6fff_fffe;
pub const DF_SYMBOLIC: usize = 0x2;
pub const DF_BIND_NOW: usize = 0x8;
pub const DF_1_NOW: usize = 0x1;
pub const DF_1_INITFIRST: usize = 0x20;

const IS_X86: bool = cfg!(target_arch = "x86_64");
pub const SYS_CLONE: c_long = if IS_X86 { 56 } else { 220 };
pub const SYS_SET_TID_ADDRESS: c_long = if IS_X86 { 218 } else { 96 };
pub const SYS_SET_ROBUST_LIST: c_long = if IS_X86 { 273 } else { 99 };
pub const SYS_GET_ROBUST_LIST: c_long = if IS_X86 { 274 } else { 100 };

/// The start of `dl_phdr_info`.
#[repr(C)]
pub struct Object {
    pub base: usize,
    pub name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
}

#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: usize,
    pub address: usize,
    pub physical_address: usize,
    pub file_size: usize,
    pub size: usize,
    pub alignment: usize,
}

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
    pub static mut program_invocation_name: *mut c_char;
    pub static mut program_invocation_short_name: *mut c_char;

    pub fn __errno_location() -> *mut c_int;
    pub fn __libc_free(memory: *mut c_void);
    pub fn __libc_malloc(size: usize) -> *mut c_void;
    pub fn _exit(status: c_int) -> !;
    pub fn close(descriptor: c_int) -> c_int;
    pub fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Object, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn dlerror() -> *mut c_char;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dlvsym(handle: *mut c_void, name: *const c_char, version: *const c_char) -> *mut c_void;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fchdir(descriptor: c_int) -> c_int;
    pub fn getpagesize() -> c_int;
    pub fn getpid() -> i32;
    pub fn kill(pid: i32, signal: c_int) -> c_int;
    pub fn madvise(start: usize, length: usize, advice: c_int) -> c_int;
    pub fn mmap(
        start: usize,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> usize;
    pub fn mprotect(start: usize, length: usize, protection: c_int) -> c_int;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn pthread_self() -> *mut c_void;
    pub fn read(descriptor: c_int, buffer: *mut c_void, length: usize) -> isize;
    pub fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    pub fn sbrk(increment: isize) -> usize;
    pub fn send(socket: c_int, buffer: *const c_void, length: usize, flags: c_int) -> isize;
    pub fn setpgid(pid: i32, group: i32) -> c_int;
    pub fn strlen(text: *const c_char) -> usize;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn write(descriptor: c_int, buffer: *const c_void, length: usize) -> isize;
}
