//! Sees one process to its end, whatever it or its children do.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use libc::pid_t;

use super::tree::kill;
use super::{Child, ProcessTree, checked, process_table};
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
            let ready = poll(outputs.iter().map(|output| &output.pipe), libc::POLLIN)?;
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
                _ => process.look(libc::WNOHANG)?,
            }
        }
        loop {
            match process.state {
                State::Ended { status, .. } => {
                    return Ok(Ended { status, incident: process.incident });
                }
                State::Running => process.look(0)?,
                State::Stopped { .. } => {
                    std::thread::sleep(TICK);
                    process.look(libc::WNOHANG)?;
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
        while poll([pipe], libc::POLLHUP)? == [false] {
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
fn poll<'a>(
    pipes: impl IntoIterator<Item = &'a File>,
    events: libc::c_short,
) -> io::Result<Vec<bool>> {
    let watch = |pipe: &File| libc::pollfd { fd: pipe.as_raw_fd(), events, revents: 0 };
    let mut watched: Vec<_> = pipes.into_iter().map(watch).collect();
    // SAFETY: the pointer and the length are those of `watched`.
    let result = unsafe {
        libc::poll(watched.as_mut_ptr(), watched.len() as libc::nfds_t, TICK.as_millis() as i32)
    };
    match checked(result) {
        Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error),
        _ => Ok(watched.iter().map(|entry| entry.revents != 0).collect()),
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
    fn look(&mut self, flags: libc::c_int) -> io::Result<()> {
        if matches!(self.state, State::Ended { .. }) {
            return Ok(());
        }
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        let changed = checked(unsafe {
            libc::waitpid(self.pid, &mut status, flags | libc::WUNTRACED | libc::WCONTINUED)
        });
        match changed {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
            Ok(0) if matches!(self.state, State::Stopped { at } if at.elapsed() >= STOP_GRACE) => {
                self.end(Incident::StayedStopped);
            }
            Ok(0) => {}
            Ok(_) if libc::WIFCONTINUED(status) => self.state = State::Running,
            Ok(_) if libc::WIFSTOPPED(status) => match libc::WSTOPSIG(status) {
                libc::SIGTTIN | libc::SIGTTOU => self.end(Incident::UsedTerminal),
                _ => self.state = State::Stopped { at: Instant::now() },
            },
            Ok(_) => {
                self.tree.note_reaped(self.pid);
                let status = if libc::WIFSIGNALED(status) {
                    -libc::WTERMSIG(status)
                } else {
                    libc::WEXITSTATUS(status)
                };
                self.state = State::Ended { status, at: Instant::now() };
            }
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
            // SAFETY: a null status is allowed.
            unsafe { libc::waitpid(self.pid, std::ptr::null_mut(), 0) };
            self.tree.note_reaped(self.pid);
        }
    }
}
