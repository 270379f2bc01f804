//! The seccomp filter, and the descriptor at which the calls that it stops arrive.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};
use rustix::event::{PollFd, PollFlags, Timespec};

use super::calls::{FIRST_UNKNOWN, OWN_ARCHITECTURE, stopped_calls};
use crate::os::checked;

const SET_FLAGS: libc::Ioctl = 0x4008_2104;
/// The caller and the listener take turns on one processor. Since Linux 6.6.
const SYNC_WAKE_UP: u64 = 1;

pub struct Listener(OwnedFd);

/// A call that waits for its answer.
pub type Notification = libc::seccomp_notif;

pub enum Answer {
    Proceed,
    /// The call returns 0 without being made.
    Skip,
}

impl Listener {
    /// Filters the calling thread for good, and all that it starts.
    pub fn install() -> io::Result<Self> {
        let mut filter = filter();
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the program outlives the call, which gives a new descriptor.
        unsafe {
            checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize))?;
            let operation = libc::SECCOMP_SET_MODE_FILTER;
            let listener = libc::syscall(libc::SYS_seccomp, operation, flags, &raw const program);
            let listener = checked(listener as libc::c_int)?;
            libc::ioctl(listener, SET_FLAGS, SYNC_WAKE_UP);
            Ok(Self(OwnedFd::from_raw_fd(listener)))
        }
    }

    /// Waits for a call. None if its caller has given up meanwhile.
    pub fn receive(&self) -> Option<Notification> {
        // SAFETY: the record is plain data, and has the size that the request states.
        unsafe {
            let mut call: Notification = std::mem::zeroed();
            let status = libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call);
            (status == 0).then_some(call)
        }
    }

    /// False if the caller has been killed.
    pub fn answer(&self, call: &Notification, answer: Answer) -> bool {
        let flags = match answer {
            Answer::Proceed => libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Skip => 0,
        };
        let mut answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
        let send = || {
            // SAFETY: the record has the size that the request states.
            checked(unsafe {
                libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer)
            })
        };
        let is_interrupt = |error: &io::Error| error.kind() == io::ErrorKind::Interrupted;
        let mut attempts = std::iter::repeat_with(send);
        attempts.find(|sent| !sent.as_ref().is_err_and(is_interrupt)).is_some_and(|it| it.is_ok())
    }

    /// Whether any thread or process still has the filter.
    pub fn is_in_use(&self) -> bool {
        !self.poll(Some(&Timespec::default())).contains(PollFlags::HUP)
    }

    /// Waits until there is a call to receive. False if none can come any more.
    pub fn wait(&self) -> bool {
        !self.poll(None).contains(PollFlags::HUP)
    }

    /// Starts a process that lets each call proceed, and ends with the last one that has the filter.
    pub fn leave_to_a_process(&self) {
        // SAFETY: the child only makes system calls.
        unsafe {
            if libc::fork() != 0 {
                return;
            }
            let kept = self.0.as_raw_fd() as libc::c_uint;
            libc::setsid();
            libc::syscall(libc::SYS_close_range, 0, kept - 1, 0);
            libc::syscall(libc::SYS_close_range, kept + 1, libc::c_uint::MAX, 0);
            while self.wait() {
                self.receive().map(|call| self.answer(&call, Answer::Proceed));
            }
            libc::_exit(0)
        }
    }

    fn poll(&self, timeout: Option<&Timespec>) -> PollFlags {
        let mut watched = [PollFd::new(&self.0, PollFlags::IN)];
        _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, timeout));
        watched[0].revents()
    }
}

/// Stops the calls of other architectures, those that are newer than rlit, and the listed ones.
fn filter() -> Vec<sock_filter> {
    let statement = |code: u32, k| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    let load = |offset: usize| statement(BPF_LD | BPF_W | BPF_ABS, offset as u32);
    let stop = statement(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF);
    let jump = |test, k, jt: usize| sock_filter { jt: jt as u8, ..statement(BPF_JMP | test, k) };
    let numbers: Vec<u32> = stopped_calls().collect();
    let mut filter = vec![
        load(std::mem::offset_of!(libc::seccomp_data, arch)),
        jump(BPF_JEQ, OWN_ARCHITECTURE, 1),
        stop,
        load(std::mem::offset_of!(libc::seccomp_data, nr)),
        jump(BPF_JGE, FIRST_UNKNOWN, numbers.len() + 1),
    ];
    let tests = numbers.iter().enumerate();
    filter.extend(tests.map(|(index, &number)| jump(BPF_JEQ, number, numbers.len() - index)));
    filter.extend([statement(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW), stop]);
    filter
}
