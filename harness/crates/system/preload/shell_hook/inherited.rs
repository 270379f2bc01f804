//! What a program inherits from the shell, and a fork from its server instead.

use core::ffi::CStr;

use crate::libc;

const RESOURCES: usize = 16;

/// `ulimit`, `umask`, `trap ''` and `set -m` each change this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Inherited {
    limits: [[u64; 2]; RESOURCES],
    umask: u32,
    blocked_signals: [u64; 16],
    ignored_signals: u64,
    group: i32,
    priority: i32,
    processors: [u64; 16],
}

impl Inherited {
    pub fn now() -> Self {
        let (mut limits, mut blocked_signals, mut processors) =
            ([[0; 2]; RESOURCES], [0; 16], [0; 16]);
        // SAFETY: each buffer is as long as the record that is written to it.
        unsafe {
            for (resource, limit) in (0..).zip(&mut limits) {
                libc::getrlimit(resource, limit);
            }
            libc::sigprocmask(0, None, &mut blocked_signals);
            libc::sched_getaffinity(0, size_of_val(&processors), &mut processors);
            let umask = libc::umask(0);
            libc::umask(umask);
            let is_ignored = |signal| {
                let mut action = [0; _];
                libc::sigaction(signal, None, &mut action);
                u64::from(action[0] == libc::SIG_IGN)
            };
            let ignored_signals = (1..=64).fold(0, |all, signal| all << 1 | is_ignored(signal));
            let (group, priority) = (libc::getpgrp(), libc::getpriority(0, 0));
            Self { limits, umask, blocked_signals, ignored_signals, group, priority, processors }
        }
    }
}

/// Whether a program would get more than the three streams, as after `3>FILE`. True if in doubt.
pub fn has_further_descriptors() -> bool {
    // SAFETY: each entry is used before the next is read, and its name is a C string.
    unsafe {
        let folder = libc::opendir(c"/proc/self/fd".as_ptr());
        if folder.is_null() {
            return true;
        }
        let entries =
            core::iter::from_fn(|| Some(libc::readdir(folder)).filter(|it| !it.is_null()));
        let names = entries.map(|entry| CStr::from_ptr(entry.add(libc::ENTRY_NAME_OFFSET)));
        let mut descriptors = names.filter_map(|name| name.to_str().ok()?.parse::<i32>().ok());
        let is_passed_on = |it| it > 2 && libc::fcntl(it, libc::F_GETFD) & libc::FD_CLOEXEC == 0;
        let has_further = descriptors.any(is_passed_on);
        libc::closedir(folder);
        has_further
    }
}
