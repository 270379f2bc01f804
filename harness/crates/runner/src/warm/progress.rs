//! How far a run has come, which tells whether a server can still repay its start.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use system::fork_server::WorthCopying;

const FIRST_TESTS: usize = 4;
const LONG_RUN: usize = 50;
/// A shorter run has too few forks to repay copying LLVM's code into fresh memory.
const TESTS_TO_COPY_CODE: usize = 40;
/// The same for all of LLVM and its libraries, which is three times as much.
const TESTS_TO_COPY_ALL: usize = 100;

#[derive(Default)]
pub struct Progress {
    tests: AtomicUsize,
    begun: AtomicUsize,
}

impl Progress {
    pub fn plan(&self, tests: usize) {
        self.tests.store(tests, Relaxed);
    }

    pub fn begin_test(&self) {
        self.begun.fetch_add(1, Relaxed);
    }

    fn tests(&self) -> usize {
        self.tests.load(Relaxed)
    }

    /// How many tests have not begun.
    pub(super) fn remaining(&self) -> usize {
        self.tests().saturating_sub(self.begun.load(Relaxed))
    }

    /// A tool that one of the first few tests uses is probably one that most tests use.
    pub(super) fn is_beginning_of_long_run(&self) -> bool {
        self.begun.load(Relaxed) <= FIRST_TESTS && self.tests() >= LONG_RUN
    }

    pub(super) fn worth_copying(&self) -> WorthCopying {
        match self.tests() {
            ..TESTS_TO_COPY_CODE => WorthCopying::Nothing,
            TESTS_TO_COPY_CODE..TESTS_TO_COPY_ALL => WorthCopying::BusyCode,
            TESTS_TO_COPY_ALL.. => WorthCopying::Everything,
        }
    }

    /// How many of the remaining tests are likely to do what `seen` tests have done so far.
    pub(super) fn expected(&self, seen: usize) -> usize {
        seen.saturating_mul(self.remaining()) / self.begun.load(Relaxed).max(1)
    }
}
