//! inotify.

use std::collections::{HashMap, HashSet};
use std::ffi::{CString, OsStr};
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::os::unix::checked;

/// A user's watches are limited, on older systems to 8,192, and editors need some too.
const MAX_FOLDERS: usize = 4096;
const HEADER: usize = size_of::<libc::inotify_event>();

pub struct Saves {
    events: File,
    asked_for: HashSet<PathBuf>,
    by_descriptor: HashMap<i32, PathBuf>,
}

impl Saves {
    pub fn open() -> Option<Self> {
        // SAFETY: the descriptor is new, and nothing else owns it.
        let events = unsafe {
            File::from_raw_fd(
                checked(libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC)).ok()?,
            )
        };
        Some(Self { events, asked_for: HashSet::new(), by_descriptor: HashMap::new() })
    }

    pub fn listen_in(&mut self, folder: &Path) {
        if self.by_descriptor.len() >= MAX_FOLDERS || !self.asked_for.insert(folder.to_owned()) {
            return;
        }
        let Ok(name) = CString::new(folder.as_os_str().as_bytes()) else { return };
        let kinds = libc::IN_CLOSE_WRITE | libc::IN_MOVED_TO;
        // SAFETY: `name` is a C string that outlives the call.
        let added = checked(unsafe {
            libc::inotify_add_watch(self.events.as_raw_fd(), name.as_ptr(), kinds)
        });
        if let Ok(descriptor) = added {
            self.by_descriptor.entry(descriptor).or_insert_with(|| folder.to_owned());
        }
    }

    /// Files that were saved since the last call, as many as one read gives.
    pub fn take(&mut self) -> Vec<PathBuf> {
        let (mut buffer, mut saved) = ([0; 32 << 10], Vec::new());
        let length = self.events.read(&mut buffer).unwrap_or(0);
        let mut rest = &buffer[..length];
        while let Some((header, after)) = rest.split_first_chunk::<HEADER>() {
            // SAFETY: the bytes are those of one event, which is plain numbers.
            let event = unsafe { header.as_ptr().cast::<libc::inotify_event>().read_unaligned() };
            let Some((padded, after)) = after.split_at_checked(event.len as usize) else { break };
            let name =
                OsStr::from_bytes(padded.split(|&byte| byte == 0).next().unwrap_or_default());
            saved.extend(self.by_descriptor.get(&event.wd).map(|folder| folder.join(name)));
            rest = after;
        }
        saved
    }
}
