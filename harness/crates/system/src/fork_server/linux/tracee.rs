//! A child that is stopped at each of its system calls.

use std::ffi::{c_uint, c_void};
use std::io;

use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process, waitpid};

use super::system_call::SystemCall;
use crate::fork_server::Refusal;
use crate::trace::fork_servers;

/// With `PTRACE_O_TRACESYSGOOD`, a system call stops the process with this signal.
const SYSTEM_CALL_STOP: i32 = libc::SIGTRAP | 0x80;

/// Only the thread that started the process may use this. Dropping it ends the process.
pub struct Tracee {
    pid: Pid,
    has_ended: bool,
}

pub enum Stop {
    /// It has not been made yet.
    SystemCall(SystemCall),
    Signal(i32),
    Ended(WaitStatus),
}

/// For the child to call before it executes its program.
pub fn trace_me() -> io::Result<()> {
    fork_servers::become_probe();
    // SAFETY: this request takes no pointer.
    unsafe { ptrace(libc::PTRACE_TRACEME, 0, 0, 0) }
}

/// Forks would share the position in any other open file.
pub fn check_has_only_streams(pid: i32) -> Result<(), Refusal> {
    if std::fs::read_dir(format!("/proc/{pid}/fd"))?.count() == 3 {
        Ok(())
    } else {
        Err(Refusal::Action("leaves a file open"))
    }
}

impl Tracee {
    /// Takes a child that has called `trace_me`, and is about to run its first instruction.
    pub fn new(pid: i32) -> io::Result<Self> {
        let mut tracee =
            Self { pid: Pid::from_raw(pid).ok_or(io::ErrorKind::NotFound)?, has_ended: false };
        tracee.wait()?;
        let options = libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL;
        // SAFETY: this request takes no pointer.
        unsafe { ptrace(libc::PTRACE_SETOPTIONS, pid, 0, options as usize)? };
        Ok(tracee)
    }

    /// Lets the process run until it next stops.
    pub fn resume(&mut self) -> io::Result<Stop> {
        let pid = self.pid.as_raw_pid();
        loop {
            // SAFETY: this request takes no pointer.
            unsafe { ptrace(libc::PTRACE_SYSCALL, pid, 0, 0)? };
            let status = self.wait()?;
            match status.stopping_signal() {
                None => return Ok(Stop::Ended(status)),
                Some(SYSTEM_CALL_STOP) => {}
                Some(signal) => return Ok(Stop::Signal(signal)),
            }
            // SAFETY: the record is plain data, its size is given, and `op` says which part is set.
            unsafe {
                let mut call: libc::ptrace_syscall_info = std::mem::zeroed();
                let (size, address) = (size_of_val(&call), &raw mut call as usize);
                ptrace(libc::PTRACE_GET_SYSCALL_INFO, pid, size, address)?;
                if call.op == libc::PTRACE_SYSCALL_INFO_ENTRY {
                    let (number, args) = (call.u.entry.nr.cast_signed(), call.u.entry.args);
                    return Ok(Stop::SystemCall(SystemCall { number, args }));
                }
            }
        }
    }

    /// Lets the process run on by itself. It stays rlit's child.
    pub fn detach(mut self) -> io::Result<Pid> {
        // SAFETY: this request takes no pointer.
        unsafe { ptrace(libc::PTRACE_DETACH, self.pid.as_raw_pid(), 0, 0)? };
        self.has_ended = true;
        Ok(self.pid)
    }

    fn wait(&mut self) -> io::Result<WaitStatus> {
        let changed = rustix::io::retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()))?;
        let (_, status) = changed.ok_or(io::ErrorKind::NotFound)?;
        self.has_ended = !status.stopped();
        Ok(status)
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        while !self.has_ended && kill_process(self.pid, Signal::KILL).is_ok() && self.wait().is_ok()
        {
        }
        fork_servers::forget_probe(self.pid.as_raw_pid());
    }
}

/// # Safety
/// Where `request` reads or writes rlit's memory at `data`, that memory is valid for it.
unsafe fn ptrace(request: c_uint, pid: i32, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the caller's promise.
    let result = unsafe { libc::ptrace(request, pid, address as *mut c_void, data as *mut c_void) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
