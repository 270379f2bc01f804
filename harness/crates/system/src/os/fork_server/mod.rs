//! A tool that is held just before `main`, and forks on request. `preload/warm_start` is its other half.

#[cfg(target_os = "linux")]
mod huge_pages;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::time::SystemTime;

#[cfg(not(target_os = "linux"))]
pub use unsupported::*;
#[cfg(target_os = "linux")]
pub use {huge_pages::HugeCopies, linux::*};

/// Changes whenever a file is written, replaced or given other permissions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileStamp {
    identity: (u64, u64),
    pub changed: SystemTime,
    /// The loader ignores a preload for a program that changes user or group.
    pub is_privileged: bool,
}

/// What a tool has done before `main`.
pub struct Loaded {
    pub libraries: Vec<std::path::PathBuf>,
    /// Its memory holds the address of its arguments, by design or as stale padding.
    pub may_keep_arguments: bool,
}
