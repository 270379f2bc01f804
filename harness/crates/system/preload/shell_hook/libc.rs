//! The part of glibc that the library uses, as it is on x86-64 and ARM64.

use core::ffi::{c_char, c_int, c_long, c_void};

pub use crate::message::{IoVec, Message};

pub const EINTR: c_int = 4;
pub const SIGKILL: c_int = 9;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const PR_SET_DUMPABLE: c_int = 4;
pub const F_GETFD: c_int = 1;
pub const FD_CLOEXEC: c_int = 1;
/// Of `d_name` in `struct dirent`.
pub const ENTRY_NAME_OFFSET: usize = 19;
pub const SYS_EXECVE: c_long = if cfg!(target_arch = "x86_64") { 59 } else { 221 };

pub const AF_UNIX: u16 = 1;
/// `SOCK_SEQPACKET | SOCK_CLOEXEC`.
pub const CLOSING_PACKET_SOCKET: c_int = 5 | 0x80000;
pub const SOL_SOCKET: c_int = 1;
pub const SO_PEERCRED: c_int = 17;
pub const MSG_NOSIGNAL: c_int = 0x4000;
const SCM_RIGHTS: c_int = 1;

#[repr(C)]
pub struct Address {
    pub family: u16,
    pub path: [u8; 108],
}

#[repr(C)]
pub struct Rights {
    length: usize,
    level_and_kind: [c_int; 2],
    descriptors: [c_int; 3],
}

impl Rights {
    pub fn of(descriptors: [c_int; 3]) -> Self {
        let length = core::mem::offset_of!(Self, descriptors) + size_of_val(&descriptors);
        Self { length, level_and_kind: [SOL_SOCKET, SCM_RIGHTS], descriptors }
    }
}

/// `struct sigaction`, which starts with the handler.
type Action = [usize; 19];

#[link(name = "c")]
unsafe extern "C" {
    pub fn __errno_location() -> *mut c_int;
    pub fn _exit(status: c_int) -> !;
    pub fn close(descriptor: c_int) -> c_int;
    pub fn closedir(folder: *mut c_void) -> c_int;
    pub fn connect(socket: c_int, address: &Address, length: u32) -> c_int;
    pub fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
    pub fn geteuid() -> u32;
    pub fn getpgrp() -> i32;
    pub fn getpriority(kind: c_int, who: u32) -> c_int;
    pub fn getrlimit(resource: c_int, limit: &mut [u64; 2]) -> c_int;
    pub fn getsockopt(
        socket: c_int,
        level: c_int,
        name: c_int,
        value: &mut [u32; 3],
        length: &mut u32,
    ) -> c_int;
    pub fn opendir(path: *const c_char) -> *mut c_void;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn raise(signal: c_int) -> c_int;
    pub fn read(descriptor: c_int, buffer: &mut i32, length: usize) -> isize;
    pub fn readdir(folder: *mut c_void) -> *const c_char;
    pub fn sched_getaffinity(pid: i32, size: usize, set: &mut [u64; 16]) -> c_int;
    pub fn sendmsg(socket: c_int, message: &Message, flags: c_int) -> isize;
    pub fn sigaction(signal: c_int, new: Option<&Action>, old: &mut Action) -> c_int;
    pub fn signal(signal: c_int, handler: usize) -> usize;
    pub fn sigprocmask(how: c_int, new: Option<&[u64; 16]>, old: &mut [u64; 16]) -> c_int;
    pub fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn umask(mask: u32) -> u32;
}
