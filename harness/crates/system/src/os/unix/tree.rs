//! The processes of one test: starting them, and ending all of them.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use libc::pid_t;
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

#[cfg(target_os = "linux")]
use super::vfork::spawn;
use super::{checked, process_table};
use crate::os::Launch;
use crate::sync::lock;

/// A process that has started.
#[must_use = "a child is reaped by `supervise`"]
pub struct Child {
    pub(super) pid: pid_t,
}

/// A worker keeps one tree, and uses it for one test after another.
#[derive(Default)]
pub struct ProcessTree {
    cancelled: AtomicBool,
    members: Mutex<Members>,
}

#[derive(Default)]
struct Members {
    anchor: Option<Anchor>,
    /// Started and not yet reaped.
    running: Vec<pid_t>,
    /// The process groups that this test may have left something in.
    groups: Vec<pid_t>,
}

/// A dead, unreaped process that leads the tree's process group.
///
/// It keeps the group's number from being given to a stranger, and spares commands from being
/// leaders themselves, which they could tell: `setsid false` would exit 0.
struct Anchor(pid_t);

impl Anchor {
    fn new() -> io::Result<Self> {
        // SAFETY: the child makes only async-signal-safe calls.
        let pid = checked(unsafe { libc::fork() })?;
        let Some(child) = Pid::from_raw(pid) else {
            // SAFETY: as above.
            unsafe { libc::_exit(libc::setpgid(0, 0)) }
        };
        let until_dead = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        retry_on_intr(|| process::waitid(WaitId::Pid(child), until_dead))?;
        Ok(Self(pid))
    }
}

impl Drop for Anchor {
    fn drop(&mut self) {
        reap(self.0);
    }
}

impl ProcessTree {
    /// Starts a process that belongs to this tree.
    pub fn spawn(&self, launch: &Launch<'_>) -> io::Result<Child> {
        self.start_child(|group| {
            // A file that a test has just written stays open, for a moment, in the half-started
            // commands of other threads.
            for _ in 0..100 {
                match spawn(launch, group) {
                    Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                        std::thread::sleep(Duration::from_millis(10));
                    }
                    started => return started,
                }
            }
            Err(io::Error::from_raw_os_error(libc::ETXTBSY))
        })
    }

    /// Takes in a child of rlit that `start` puts into the given process group (0: a new one).
    pub fn start_child(&self, start: impl FnOnce(i32) -> io::Result<i32>) -> io::Result<Child> {
        let pid = self.adopt(start)?;
        self.members().running.push(pid);
        // A fork may not have joined the group yet.
        if self.is_cancelled() {
            kill(pid);
        }
        Ok(Child { pid })
    }

    /// The same for a process that is not rlit's to reap.
    pub fn adopt(&self, start: impl FnOnce(i32) -> io::Result<i32>) -> io::Result<i32> {
        let group = self.group()?;
        let pid = start(group.unwrap_or(0))?;
        let mut members = self.members();
        let group = group.unwrap_or(pid);
        if !members.groups.contains(&group) {
            members.groups.push(group);
        }
        if self.is_cancelled() {
            kill_group(group);
        }
        Ok(pid)
    }

    /// The process group that all of the tree's commands join, where there is one.
    pub(crate) fn group(&self) -> io::Result<Option<pid_t>> {
        let mut members = self.members();
        // Only Linux lets a process join a group whose members are all dead.
        if cfg!(target_os = "linux") && members.anchor.is_none() {
            members.anchor = Some(Anchor::new()?);
        }
        Ok(members.anchor.as_ref().map(|anchor| anchor.0))
    }

    pub(super) fn note_reaped(&self, pid: pid_t) {
        let mut members = self.members();
        members.running.retain(|&running| running != pid);
        let is_alive = || Pid::from_raw(pid).map(process::test_kill_process_group) == Some(Ok(()));
        members.groups.retain(|&group| group != pid || is_alive());
    }

    /// Where each command leads a group of its own, ends what the finished ones have left.
    pub(super) fn end_leaderless_groups(&self) {
        let members = self.members();
        let leaderless = members
            .groups
            .iter()
            .filter(|group| members.anchor.is_none() && !members.running.contains(group));
        leaderless.copied().for_each(kill_group);
    }

    /// Ends every process that the test has now or starts later.
    pub fn cancel(&self) {
        self.cancelled.store(true, SeqCst);
        self.end_running();
    }

    /// Ends every process that the test has now.
    pub fn end_running(&self) {
        let members = self.members();
        if members.groups.is_empty() {
            return;
        }
        // Found first: a process that left the group can be traced only while its parent lives.
        let family = process_table::family(&members.running, &members.groups);
        members.groups.iter().copied().for_each(kill_group);
        members.running.iter().chain(&family).copied().for_each(kill);
    }

    /// Whether `cancel` was called since the last `clear`.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(SeqCst)
    }

    /// The same, for work that runs inside rlit.
    pub fn cancel_flag(&self) -> &AtomicBool {
        &self.cancelled
    }

    /// Ends what the test has left running, and makes the tree ready for the next one.
    pub fn clear(&self) {
        self.members().groups.drain(..).for_each(kill_group);
        self.cancelled.store(false, SeqCst);
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        lock(&self.members)
    }
}

#[cfg(not(target_os = "linux"))]
fn spawn(launch: &Launch<'_>, group: i32) -> io::Result<i32> {
    use std::os::unix::process::CommandExt;
    let Launch { program, args, environment, folder, settings, streams } = *launch;
    let mut command = super::command::command(program, args, environment, settings);
    command.current_dir(folder).process_group(group).stdin(streams[0].try_clone()?);
    let child = command.stdout(streams[1].try_clone()?).stderr(streams[2].try_clone()?).spawn()?;
    Ok(child.id().cast_signed())
}

pub(super) fn kill(pid: pid_t) {
    _ = Pid::from_raw(pid).map(|pid| process::kill_process(pid, Signal::KILL));
}

fn kill_group(group: pid_t) {
    _ = Pid::from_raw(group).map(|group| process::kill_process_group(group, Signal::KILL));
}

/// Waits for a child whose status does not matter.
pub(super) fn reap(pid: pid_t) {
    _ = retry_on_intr(|| process::waitpid(Pid::from_raw(pid), WaitOptions::empty()));
}
