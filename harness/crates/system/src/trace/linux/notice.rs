//! How rlit's own code talks to the supervisor from under the filter.
//!
//! A notice is a `set_robust_list` call with an impossible length. Every sandbox allows that call,
//! and where nothing traces it, it fails with no effect.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    /// The observed work has ended.
    Done = 0x726c_0000,
    /// The calls of this thread or process are none of the test's doing.
    Ignore,
    /// Takes that back for the given id.
    Heed,
    /// This process becomes a fork server.
    Server,
    /// The test is about to use a fork of the given server.
    Inherit,
    /// This process has opened the given `userfaultfd`.
    Offer,
}

pub struct SentOnDrop(Notice);

impl Notice {
    pub fn from_length(length: u64) -> Option<Self> {
        let all = [Self::Done, Self::Ignore, Self::Heed, Self::Server, Self::Inherit, Self::Offer];
        all.into_iter().find(|&notice| notice as u64 == length)
    }

    pub fn on_drop(self) -> SentOnDrop {
        SentOnDrop(self)
    }

    /// Whether a supervisor has accepted it.
    fn send(self, value: i32) -> bool {
        while is_enabled() {
            // SAFETY: the kernel refuses this length before it looks at anything else.
            let status =
                unsafe { libc::syscall(libc::SYS_set_robust_list, i64::from(value), self as u64) };
            if status >= 0 || io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return status == 0;
            }
        }
        false
    }
}

impl Drop for SentOnDrop {
    fn drop(&mut self) {
        // SAFETY: it has no precondition.
        self.0.send(unsafe { libc::gettid() });
    }
}

pub fn set_enabled(is_enabled: bool) {
    IS_ENABLED.store(is_enabled, Relaxed);
}

/// Whether this rlit traces its tests.
pub fn is_enabled() -> bool {
    IS_ENABLED.load(Relaxed)
}

/// Runs `work`, whose files no test depends on.
pub fn unobserved<T>(work: impl FnOnce() -> T) -> T {
    Notice::Ignore.send(0);
    let _last = Notice::Heed.on_drop();
    work()
}

/// What fork servers say, so that a test depends on the start of each server that it uses.
pub mod fork_servers {
    use std::path::Path;

    use super::super::{program, supervisor};
    use super::{Notice, is_enabled, unobserved};

    /// While rlit traces, its servers are traced too, and so not for a thread that must not be.
    pub fn suit_this_thread() -> bool {
        !is_enabled() || Notice::Heed.send(0)
    }

    /// For a child to call before it executes the tool.
    pub fn become_probe() {
        Notice::Ignore.send(0);
    }

    pub fn forget_probe(pid: i32) {
        Notice::Heed.send(pid);
    }

    /// For a child that leads its process group to call before it executes the tool.
    pub fn become_server() {
        Notice::Server.send(0);
    }

    /// To be called before each request for a fork. False if the server should be replaced.
    pub fn inherit_from(server: i32) -> bool {
        !is_enabled() || Notice::Inherit.send(server)
    }

    pub fn forget_server(pid: i32) {
        supervisor::forget_group(pid);
    }

    /// Whether a copy in huge pages would hide which parts of this file are used.
    pub fn must_stay_mapped(file: &Path) -> bool {
        is_enabled() && unobserved(|| program::inspect(file).has_symbols)
    }
}
