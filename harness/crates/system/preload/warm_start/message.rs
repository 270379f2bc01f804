//! glibc's `iovec` and `msghdr`. The shell's hook is built from this file too.

use core::ffi::{c_int, c_void};

#[repr(C)]
pub struct IoVec {
    pub base: *mut c_void,
    pub length: usize,
}

#[repr(C)]
pub struct Message {
    pub name: *mut c_void,
    pub name_length: u32,
    pub buffers: *mut IoVec,
    pub buffer_count: usize,
    pub control: *mut c_void,
    pub control_length: usize,
    pub flags: c_int,
}
