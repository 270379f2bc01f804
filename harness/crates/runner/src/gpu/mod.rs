//! Gives tests their CUDA devices, and has `--gpu-check` watch them.

mod attempt;
mod verdict;

use std::io;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, Once, OnceLock};
use std::time::{Duration, Instant};

pub use attempt::{CommandSetup, GpuAttempt};
use cuda::check::SuiteCheck;
use cuda::sharing::{Board, Lease, SharingOptions, Waiting};
use suite::diagnostics::Diagnostics;
use suite::discovery::Test;
use system::os::Environment;
use system::scratch::Scratch;
use system::sync::lock;
use system::text;

use crate::worker::Worker;

/// How long a test waits for another run before rlit says so.
const SILENT_WAIT: Duration = Duration::from_secs(10);

/// What the command line says about GPUs.
#[derive(Debug, Clone, Default)]
pub struct GpuOptions {
    pub sharing: SharingOptions,
    pub check: Option<Arc<SuiteCheck>>,
    /// The run is a part of an earlier one, so it may check no test.
    pub is_partial: bool,
}

/// What the tests of one run share.
pub(crate) struct RunGpus {
    check: Option<Arc<SuiteCheck>>,
    /// Opened by the first test that needs a slot.
    board: OnceLock<io::Result<Board>>,
    long_wait: Once,
    scratch: Arc<Scratch>,
    diagnostics: Arc<Diagnostics>,
}

/// The devices of one test, through all of its attempts.
pub(crate) struct TestGpus<'a> {
    run: &'a RunGpus,
    test: &'a Test,
    worker: &'a Worker,
    lease: Mutex<Lease>,
}

impl RunGpus {
    pub fn new(options: &GpuOptions, scratch: Arc<Scratch>, diagnostics: Arc<Diagnostics>) -> Self {
        let check = options.check.clone();
        Self { check, board: OnceLock::new(), long_wait: Once::new(), scratch, diagnostics }
    }

    pub fn for_test<'a>(
        &'a self,
        test: &'a Test,
        worker: &'a Worker,
        lease: Lease,
    ) -> TestGpus<'a> {
        TestGpus { run: self, test, worker, lease: Mutex::new(lease) }
    }

    fn board(&self) -> io::Result<&Board> {
        let open = || {
            let folder = Board::machine_folder();
            Board::open(&folder).or_else(|error| {
                self.diagnostics.warning(format_args!(
                    "other runs will not see which GPUs this one uses: cannot write in {}: {}",
                    folder.display(),
                    text::cause(&error)
                ));
                Board::open(&self.scratch.path().join("own-gpu-slots"))
            })
        };
        self.board.get_or_init(open).as_ref().map_err(|error| io::Error::other(text::cause(error)))
    }
}

impl TestGpus<'_> {
    /// Waits for slots, off the test's clock. Breaks if the test is ended meanwhile.
    fn hold(&self, environment: &mut Environment) -> io::Result<ControlFlow<()>> {
        let started = Instant::now();
        let keep_waiting = |waiting| {
            if let Waiting::ForOtherRun(process) = waiting
                && started.elapsed() > SILENT_WAIT
            {
                let note = format!("waiting for a GPU that another rlit uses (process {process})");
                self.run.long_wait.call_once(|| self.run.diagnostics.note(note));
            }
            if self.worker.tree.is_cancelled() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let board = self.run.board()?;
        self.worker.off_the_clock(|| lock(&self.lease).hold(board, environment, keep_waiting))
    }

    fn release(&self) {
        lock(&self.lease).release();
    }
}
