//! Shares rlit's file descriptors among its workers, so that they wait for them rather than run out.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::os;
use crate::sync::lock;

/// For reports, the Python bridge and whatever else belongs to no test.
const SET_ASIDE: usize = 24;
/// The most that one command holds at once: its pipes, its redirects and a built-in's files.
const PER_COMMAND: usize = 8;

static RUNNING_COMMANDS: Mutex<usize> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// How many descriptors may stay open between tests, as those of fork servers do.
pub fn for_servers() -> usize {
    os::descriptor_limit().saturating_sub(SET_ASIDE) / 4
}

fn max_commands() -> usize {
    os::descriptor_limit().saturating_sub(SET_ASIDE + for_servers()) / PER_COMMAND
}

/// How many workers can each run a pipeline of two commands without waiting. At least one.
pub fn max_workers() -> usize {
    (max_commands() / 2).max(1)
}

/// Room for the descriptors of a pipeline, until it is dropped.
pub struct Reservation {
    commands: usize,
}

impl Reservation {
    /// Waits until other pipelines leave room for this many commands, none runs, or `cancel` is set.
    pub fn wait_for(commands: usize, cancel: &AtomicBool) -> Self {
        let mut running = lock(&RUNNING_COMMANDS);
        while *running > 0 && *running + commands > max_commands() && !cancel.load(Relaxed) {
            let woken = RELEASED.wait_timeout(running, Duration::from_millis(100));
            running = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        *running += commands;
        Self { commands }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *lock(&RUNNING_COMMANDS) -= self.commands;
        RELEASED.notify_all();
    }
}
