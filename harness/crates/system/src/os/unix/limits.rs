//! rlit's own resource limits. It raises the one on descriptors, and gives programs the original.

use std::io;
use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// macOS refuses more than its `OPEN_MAX`, whatever the hard limit says.
const WANTED_DESCRIPTORS: u64 = if cfg!(target_os = "linux") { 65_536 } else { 10_240 };

struct Descriptors {
    /// The limit that rlit was started with, if it has since been raised.
    given: Option<Rlimit>,
    current: u64,
}

static DESCRIPTORS: LazyLock<Descriptors> = LazyLock::new(|| {
    let given = getrlimit(Resource::Nofile);
    let soft = given.current.unwrap_or(u64::MAX);
    let raised = given.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS);
    let limit = Rlimit { current: Some(raised), ..given };
    if raised > soft && setrlimit(Resource::Nofile, limit).is_ok() {
        Descriptors { given: Some(given), current: raised }
    } else {
        Descriptors { given: None, current: soft }
    }
});

/// How many files rlit may have open. The first call raises the soft limit.
pub fn descriptor_limit() -> usize {
    usize::try_from(DESCRIPTORS.current).unwrap_or(usize::MAX)
}

/// The limit on descriptors that a new process must be given back, if rlit's differs from it.
pub(super) fn given_descriptor_limit() -> Option<Rlimit> {
    DESCRIPTORS.given
}

/// The bytes that `ulimit -d` or `ulimit -v` leave to rlit, if either is set.
pub fn memory_limit() -> Option<u64> {
    [Resource::Data, Resource::As].into_iter().filter_map(|kind| getrlimit(kind).current).min()
}

/// Whether the machine, not the command, is why something could not be started, read or written.
pub fn is_exhaustion(error: &io::Error) -> bool {
    use io::ErrorKind::{OutOfMemory, QuotaExceeded, StorageFull, WouldBlock};
    matches!(error.kind(), OutOfMemory | WouldBlock | StorageFull | QuotaExceeded)
        || matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOBUFS))
}
