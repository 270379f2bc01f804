//! Observes what a thread and all that it starts do with files, and which pages of their programs
//! they touch.

#[cfg(tracing)]
mod linux;
#[cfg(not(tracing))]
mod unsupported;

use std::collections::HashMap;
use std::path::PathBuf;

#[cfg(tracing)]
pub use linux::{FileStamp, Tracer, is_enabled, look_at, surroundings};
#[cfg(tracing)]
pub(crate) use linux::{fork_servers, unobserved};
#[cfg(not(tracing))]
pub use unsupported::*;

/// The unit in which the use of a program is seen.
pub const PAGE_SIZE: u64 = 4096;

/// All that was observed.
#[derive(Debug, Default)]
pub struct Trace {
    /// By real path. Each link that was followed has an entry of its own.
    pub files: HashMap<PathBuf, FileUse>,
    /// Why `files` may not be all that was used.
    pub blind_spot: Option<BlindSpot>,
    /// Being observed may have changed what happened.
    pub is_disturbed: bool,
    /// How many calls had to wait for the tracer.
    pub calls: usize,
    /// The kernel was short of memory, so programs count as read in full.
    pub has_lost_pages: bool,
}

/// What was done with one path. With no flag set, it was only passed on the way to another.
#[derive(Debug, Default, Clone)]
pub struct FileUse {
    /// What was there when it was first used.
    pub found: Option<FileEntry>,
    /// Any of its bytes may have been read before it was replaced.
    pub is_read: bool,
    pub is_listed: bool,
    /// Something asked for its type, size or mode.
    pub is_looked_at: bool,
    /// An attempt was made to change it, or to replace it.
    pub is_written: bool,
    /// An attempt was made to create, empty, overwrite or remove it.
    pub is_replaced: bool,
    /// Something was moved here, with all that is below it.
    pub is_move_target: bool,
    /// For a program or library with symbols: a bit for each page of the file that was touched.
    pub pages: Option<Vec<u64>>,
}

/// A folder's entry, without following it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileEntry {
    pub kind: FileKind,
    pub mode: u32,
    pub size: u64,
    pub stamp: FileStamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A device, a socket or a named pipe.
    Special,
}

/// Why not everything could be observed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BlindSpot {
    #[error("it {0}")]
    Action(&'static str),
    #[error("it makes system call {0}")]
    SystemCall(i64),
    #[error("it uses more than {0} paths")]
    TooManyPaths(usize),
    #[error("rlit could not look into one of its processes")]
    HiddenProcess,
}
