//! Sees one process to its end, whatever it or its children do.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use libc::pid_t;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};

use super::process_table;
use super::tree::{Child, ProcessTree, kill, reap};
use crate::os::{Ended, Incident, LEAK_GRACE, Output};

/// How often to look at a process whose pipes are still open. A normal exit closes them, and is
/// seen at once.
const TICK: Duration = Duration::from_millis(100);
/// How long a process may stay stopped before it counts as hung.
const STOP_GRACE: Duration = Duration::from_secs(10);

impl ProcessTree {
    /// Copies `outputs` until the process has ended and nothing can write to them.
    pub fn supervise(&self, child: Child, mut outputs: Vec<Output<'_>>) -> io::Result<Ended> {
        let mut process =
            Watched { pid: child.pid, tree: self, state: State::Running, incident: None };
        let mut buffer = [0; 32 * 1024];
        let mut last_look = Instant::now();
        while !outputs.is_empty() {
            let ready = poll(outputs.iter().map(|output| &output.pipe), PollFlags::IN)?;
            for index in (0..outputs.len()).rev().filter(|&index| ready[index]) {
                if !outputs[index].pump(&mut buffer)? {
                    outputs.remove(index);
                }
            }
            if last_look.elapsed() < TICK || outputs.is_empty() {
                continue;
            }
            last_look = Instant::now();
            match process.state {
                State::Ended { at, .. } if at.elapsed() >= LEAK_GRACE || self.is_cancelled() => {
                    process.incident = self.end_writers(
                        &outputs.iter().map(|output| &output.pipe).collect::<Vec<_>>(),
                    );
                    break;
                }
                _ => process.look(WaitOptions::NOHANG)?,
            }
        }
        loop {
            match process.state {
                State::Ended { status, .. } => {
                    return Ok(Ended { status, incident: process.incident });
                }
                State::Running => process.look(WaitOptions::empty())?,
                State::Stopped { .. } => {
                    std::thread::sleep(TICK);
                    process.look(WaitOptions::NOHANG)?;
                }
            }
        }
    }

    /// Makes sure that whoever reads `pipe` sees its end, now that the command that wrote to it has ended.
    pub fn release(
        &self,
        pipe: &File,
        _is_read_to_end: &AtomicBool,
    ) -> io::Result<Option<Incident>> {
        let started = Instant::now();
        while poll([pipe], PollFlags::HUP)? == [false] {
            if started.elapsed() >= LEAK_GRACE || self.is_cancelled() {
                return Ok(self.end_writers(&[pipe]));
            }
        }
        Ok(None)
    }

    fn end_writers(&self, pipes: &[&File]) -> Option<Incident> {
        process_table::writers(pipes).into_iter().for_each(kill);
        self.end_leaderless_groups();
        (!self.is_cancelled()).then_some(Incident::ChildHeldOutput)
    }
}

/// For each pipe, whether it has one of `events` or no writer.
fn poll<'a>(pipes: impl IntoIterator<Item = &'a File>, events: PollFlags) -> io::Result<Vec<bool>> {
    let mut watched: Vec<_> = pipes.into_iter().map(|pipe| PollFd::new(pipe, events)).collect();
    let tick = Timespec { tv_sec: 0, tv_nsec: TICK.subsec_nanos().into() };
    match rustix::event::poll(&mut watched, Some(&tick)) {
        Ok(_) | Err(Errno::INTR) => Ok(watched.iter().map(|it| !it.revents().is_empty()).collect()),
        Err(error) => Err(error.into()),
    }
}

#[derive(Clone, Copy)]
enum State {
    Running,
    Stopped { at: Instant },
    Ended { status: i32, at: Instant },
}

struct Watched<'a> {
    pid: pid_t,
    tree: &'a ProcessTree,
    state: State,
    incident: Option<Incident>,
}

impl Watched<'_> {
    fn look(&mut self, options: WaitOptions) -> io::Result<()> {
        if matches!(self.state, State::Ended { .. }) {
            return Ok(());
        }
        let options = options | WaitOptions::UNTRACED | WaitOptions::CONTINUED;
        match waitpid(Pid::from_raw(self.pid), options) {
            Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
            Ok(None) if matches!(self.state, State::Stopped { at } if at.elapsed() >= STOP_GRACE) =>
            {
                self.end(Incident::StayedStopped);
            }
            Ok(None) => {}
            Ok(Some((_, change))) if change.continued() => self.state = State::Running,
            Ok(Some((_, change))) => match change.stopping_signal() {
                Some(libc::SIGTTIN | libc::SIGTTOU) => self.end(Incident::UsedTerminal),
                Some(_) => self.state = State::Stopped { at: Instant::now() },
                None => {
                    self.tree.note_reaped(self.pid);
                    let crash = change.terminating_signal().map(|signal| -signal);
                    let status = change.exit_status().or(crash).unwrap_or(super::KILLED);
                    self.state = State::Ended { status, at: Instant::now() };
                }
            },
        }
        Ok(())
    }

    fn end(&mut self, incident: Incident) {
        self.incident = Some(incident);
        self.state = State::Running;
        process_table::family(&[self.pid], &[]).into_iter().chain([self.pid]).for_each(kill);
    }
}

impl Drop for Watched<'_> {
    /// After an error, the process must neither run on nor stay a zombie.
    fn drop(&mut self) {
        if !matches!(self.state, State::Ended { .. }) {
            kill(self.pid);
            reap(self.pid);
            self.tree.note_reaped(self.pid);
        }
    }
}
