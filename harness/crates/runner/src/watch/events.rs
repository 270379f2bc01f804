//! What a watch tells its reporter.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::events::{Event, Record};

/// Receives the events. An error ends the watch.
pub type Report<'a> = &'a dyn Fn(WatchEvent<'_>) -> io::Result<()>;

/// One step of a watch.
pub enum WatchEvent<'a> {
    /// These files have changed, and what follows is the consequence.
    Changed(&'a BTreeSet<PathBuf>),
    /// No test runs until the configs load again.
    LoadFailed(Box<dyn std::error::Error + Send + Sync>),
    /// An event of the round that is running, up to `Event::Stopped`.
    Run(&'a Event<'a>),
    /// A test, config or tool has changed, so the round starts no more tests.
    RoundCutShort,
    /// `ran` has a record for each test of the round, and `latest` for each watched test.
    RoundFinished { ran: &'a [Record], latest: &'a [Record], status: WatchStatus, seconds: f64 },
    /// Nothing more runs until a file changes. There is no status while the configs do not load.
    Idle { failures: &'a [Record], status: Option<WatchStatus> },
    /// A changed program is still being written.
    WaitingForProgram(&'a Path),
    /// This file changes in every round, so only a change between rounds counts from now on.
    WrittenByTests(&'a Path),
}

/// How far the latest results cover the watched tests.
#[derive(Debug, Clone, Copy)]
pub struct WatchStatus {
    pub total: usize,
    /// How many have yet to run since their last change.
    pub due: usize,
    /// A flag or a config has kept the commands from running.
    pub no_execute: bool,
}
