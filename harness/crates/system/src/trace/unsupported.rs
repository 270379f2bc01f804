//! Where there is no tracing, no `Tracer` can be made.

use std::io;
use std::path::Path;
use std::time::Duration;

use super::{FileEntry, Trace};
use crate::os::ProcessTree;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileStamp {}

impl FileStamp {
    pub fn is_of_same_file(&self, _: &Self) -> bool {
        false
    }

    pub fn age(&self) -> Duration {
        Duration::ZERO
    }
}

pub fn look_at(_: &Path) -> Option<FileEntry> {
    None
}

pub fn is_enabled() -> bool {
    false
}

pub fn surroundings() -> String {
    String::new()
}

pub enum Tracer {}

impl Tracer {
    pub fn new() -> io::Result<Self> {
        Err(io::Error::other("tracing needs Linux on x86-64"))
    }

    pub fn sees_single_pages(&self) -> bool {
        match *self {}
    }

    pub fn observe<T>(&self, _: &ProcessTree, _: impl FnOnce() -> T) -> io::Result<(T, Trace)> {
        match *self {}
    }
}

#[cfg(warm_starts)]
pub(crate) fn unobserved<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(warm_starts)]
pub(crate) mod fork_servers {
    pub fn become_probe() {}
    pub fn forget_probe(_: i32) {}
    pub fn become_server() {}
    pub fn forget_server(_: i32) {}

    pub fn inherit_from(_: i32) -> bool {
        true
    }

    pub fn suit_this_thread() -> bool {
        true
    }

    pub fn must_stay_mapped(_: &std::path::Path) -> bool {
        false
    }
}
