//! The processes of one test: starting them, and ending all of them.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use libc::pid_t;

#[cfg(target_os = "linux")]
use super::vfork::spawn;
use super::{checked, process_table};
use crate::os::Launch;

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
        // SAFETY: as above; `status` is plain data for the kernel to fill in.
        unsafe {
            if pid == 0 {
                libc::_exit(libc::setpgid(0, 0));
            }
            let mut status = std::mem::zeroed();
            while libc::waitid(
                libc::P_PID,
                pid as libc::id_t,
                &mut status,
                libc::WEXITED | libc::WNOWAIT,
            ) < 0
                && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
            {}
        }
        Ok(Self(pid))
    }
}

impl Drop for Anchor {
    fn drop(&mut self) {
        // SAFETY: a null status is allowed.
        unsafe { libc::waitpid(self.0, std::ptr::null_mut(), 0) };
    }
}

impl ProcessTree {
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
        let group = {
            let mut members = self.members();
            // Only Linux lets a process join a group whose members are all dead.
            if cfg!(target_os = "linux") && members.anchor.is_none() {
                members.anchor = Some(Anchor::new()?);
            }
            members.anchor.as_ref().map(|anchor| anchor.0)
        };
        let pid = start(group.unwrap_or(0))?;
        let mut members = self.members();
        let group = group.unwrap_or(pid);
        if !members.groups.contains(&group) {
            members.groups.push(group);
        }
        if self.is_cancelled() {
            kill(-group);
        }
        Ok(pid)
    }

    pub(super) fn note_reaped(&self, pid: pid_t) {
        let mut members = self.members();
        members.running.retain(|&running| running != pid);
        // SAFETY: signal 0 only asks whether the group still exists.
        members.groups.retain(|&group| group != pid || unsafe { libc::kill(-group, 0) } == 0);
    }

    /// Where each command leads a group of its own, ends what the finished ones have left.
    pub(super) fn end_leaderless_groups(&self) {
        let members = self.members();
        let leaderless = members
            .groups
            .iter()
            .filter(|group| members.anchor.is_none() && !members.running.contains(group));
        leaderless.for_each(|group| kill(-group));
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
        members.groups.iter().for_each(|group| kill(-group));
        members.running.iter().chain(&family).copied().for_each(kill);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(SeqCst)
    }

    pub fn cancel_flag(&self) -> &AtomicBool {
        &self.cancelled
    }

    /// Ends what the test has left running, and makes the tree ready for the next one.
    pub fn clear(&self) {
        self.members().groups.drain(..).for_each(|group| kill(-group));
        self.cancelled.store(false, SeqCst);
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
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

/// A negative number names a process group.
pub(super) fn kill(pid: pid_t) {
    // SAFETY: no memory is involved.
    unsafe { libc::kill(pid, libc::SIGKILL) };
}
