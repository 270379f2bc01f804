//! Starts a process on Linux as `posix_spawn` does, without copying rlit's memory.
//!
//! `posix_spawn` itself cannot set limits, and the standard library then falls back on `fork`,
//! whose cost grows with the number of tests that rlit holds.

use std::convert::Infallible;
use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};

use rustix::process::{self, Pid, Rlimit, WaitOptions};

use super::checked;
use super::command::apply;
use super::limits::given_descriptor_limit;
use super::signals::{INTERRUPTS, is_ignored};
use crate::os::Launch;
use crate::text;

const STACK_SIZE: usize = 64 * 1024;

/// All that the child needs, made beforehand because it must not allocate.
struct Prepared<'a> {
    launch: &'a Launch<'a>,
    group: i32,
    before_exec: fn() -> io::Result<()>,
    descriptors: Option<Rlimit>,
    program: CString,
    folder: CString,
    args: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    signal_mask: libc::sigset_t,
    /// Written by the child if it cannot start the program.
    error: Option<io::Error>,
}

/// Starts the program in the given process group (0: a new one), and gives its process id.
pub(super) fn spawn(launch: &Launch<'_>, group: i32) -> io::Result<i32> {
    spawn_with_hook(launch, group, || Ok(()))
}

/// The same, where the child calls `before_exec` last. That may only make system calls.
pub(crate) fn spawn_with_hook(
    launch: &Launch<'_>,
    group: i32,
    before_exec: fn() -> io::Result<()>,
) -> io::Result<i32> {
    let c_string = |text: &str| CString::new(text::encode(text));
    let variables = launch.environment.iter().map(|(name, value)| [name, "=", value].concat());
    let args = launch.args.iter().map(|arg| c_string(arg)).collect::<Result<Vec<_>, _>>()?;
    let variables = variables.map(|text| c_string(&text)).collect::<Result<Vec<_>, _>>()?;
    let pointers =
        |strings: &[CString]| strings.iter().map(|text| text.as_ptr()).chain([null()]).collect();
    let mut prepared = Prepared {
        launch,
        group,
        before_exec,
        descriptors: given_descriptor_limit(),
        program: CString::new(launch.program.as_os_str().as_bytes())?,
        folder: CString::new(launch.folder.as_os_str().as_bytes())?,
        args: pointers(&args),
        environment: pointers(&variables),
        // SAFETY: a signal set is plain data.
        signal_mask: unsafe { std::mem::zeroed() },
        error: None,
    };
    let mut stack = [MaybeUninit::<u128>::uninit(); STACK_SIZE / size_of::<u128>()];
    // SAFETY: with CLONE_VFORK this thread sleeps until the child has left the shared memory, so
    // `stack` and `prepared` outlive its use of them. No signal handler runs in it meanwhile.
    let started = unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut prepared.signal_mask);
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let top = stack.as_mut_ptr_range().end.cast();
        let started = checked(libc::clone(child, top, flags, (&raw mut prepared).cast()));
        libc::pthread_sigmask(libc::SIG_SETMASK, &prepared.signal_mask, null_mut());
        started?
    };
    let Some(error) = prepared.error else { return Ok(started) };
    _ = rustix::io::retry_on_intr(|| {
        process::waitpid(Pid::from_raw(started), WaitOptions::empty())
    });
    Err(error)
}

extern "C" fn child(prepared: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its `Prepared`, and sleeps.
    let prepared = unsafe { &mut *prepared.cast::<Prepared<'_>>() };
    let Err(error) = execute(prepared);
    prepared.error = Some(error);
    // An emulator does not share the memory, and an exit code would then satisfy `not`.
    _ = process::kill_process(process::getpid(), process::Signal::KILL);
    127
}

fn execute(prepared: &Prepared<'_>) -> io::Result<Infallible> {
    // SAFETY: these are system calls on the child's own signals and descriptors, and each pointer
    // is to a C string or a null-terminated list of them.
    unsafe {
        for signal in INTERRUPTS.into_iter().filter(|&signal| !is_ignored(signal)) {
            libc::signal(signal, libc::SIG_DFL);
        }
        // Rust ignores this one for itself.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        checked(libc::setpgid(0, prepared.group))?;
        // Rust keeps 0, 1 and 2 open from the start, so no stream has one of these numbers.
        for (number, stream) in (0..).zip(prepared.launch.streams) {
            checked(libc::dup2(stream.as_raw_fd(), number))?;
        }
        checked(libc::chdir(prepared.folder.as_ptr()))?;
        apply(prepared.descriptors, prepared.launch.settings)?;
        libc::sigprocmask(libc::SIG_SETMASK, &prepared.signal_mask, null_mut());
        (prepared.before_exec)()?;
        libc::execve(
            prepared.program.as_ptr(),
            prepared.args.as_ptr(),
            prepared.environment.as_ptr(),
        );
    }
    Err(io::Error::last_os_error())
}
