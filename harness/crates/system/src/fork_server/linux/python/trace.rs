//! Follows a Python server's system calls until it is ready. Nothing that a fork could not repeat
//! is allowed to happen.

#![expect(non_upper_case_globals, reason = "libc names the calls so")]

use std::path::Path;
use std::time::{Duration, Instant};

use super::inputs::{self, Access, Inputs};
use crate::fork_server::Refusal;
use crate::fork_server::linux::memory::Memory;
use crate::fork_server::linux::system_call::{self, Input, SystemCall};
use crate::fork_server::linux::tracee::{self, Stop, Tracee};
use crate::text;

/// The server reports by writing a C string to these descriptors: the number of the import that
/// comes next; its counts once they have all run; that it is ready; and why it cannot serve.
const IMPORTING: i32 = -1001;
const IMPORTED: i32 = -1002;
const READY: i32 = -1003;
const REFUSED: i32 = -1004;

/// What a server's imports depend on.
#[derive(Default)]
pub struct Trace {
    pub inputs: Inputs,
    /// They have asked for the current folder.
    pub knows_folder: bool,
    /// They have asked for the script's path.
    pub knows_script: bool,
    /// About how long they take in a cold start, with Python's own start.
    pub time: Duration,
    /// The import that is running, if any has begun.
    pub statement: Option<usize>,
    pub is_input_a_file: bool,
    has_imported: bool,
    random_draws: usize,
}

impl Trace {
    /// Lets the server run until it is ready. It starts in `folder`.
    pub fn follow(&mut self, tracee: &mut Tracee, pid: i32, folder: &Path) -> Result<(), Refusal> {
        let memory = Memory::open(pid)?;
        let mut sleeps_since: Option<Instant> = None;
        loop {
            let call = match tracee.resume()? {
                Stop::SystemCall(call) => call,
                Stop::Signal(_) => return Err(Refusal::Action("gets a signal")),
                Stop::Ended(_) => return Err(Refusal::Ended),
            };
            self.time += sleeps_since.take().map_or(Duration::ZERO, |since| since.elapsed());
            let event = call.args[0] as i32;
            if call.number == libc::SYS_write && (REFUSED..=IMPORTING).contains(&event) {
                let report = text::from_os(memory.read_path(call.args[1])?);
                match event {
                    IMPORTING => self.statement = report.parse().ok(),
                    IMPORTED => self.finish(&report, pid)?,
                    READY => return Ok(()),
                    _ => return Err(Refusal::Python(report)),
                }
            } else if is_sleep(&call) {
                sleeps_since = Some(Instant::now());
            } else if !self.has_imported {
                self.take_call(&call, &memory, folder)?;
            }
        }
    }

    fn finish(&mut self, report: &str, pid: i32) -> Result<(), Refusal> {
        let numbers: Vec<f64> = report.split(' ').flat_map(str::parse).collect();
        let [renewed_draws, knows_script, seconds] = numbers[..] else {
            return Err(Refusal::UnknownRuntime);
        };
        if self.random_draws > renewed_draws as usize {
            return Err(Refusal::Action("draws random numbers"));
        }
        tracee::check_has_only_streams(pid)?;
        (self.has_imported, self.knows_script) = (true, knows_script != 0.0);
        self.time += Duration::try_from_secs_f64(seconds).unwrap_or_default();
        Ok(())
    }

    fn take_call(
        &mut self,
        call: &SystemCall,
        memory: &Memory,
        folder: &Path,
    ) -> Result<(), Refusal> {
        let is_starting = self.statement.is_none();
        match call.number {
            libc::SYS_getcwd => self.knows_folder = true,
            libc::SYS_getrandom => self.random_draws += usize::from(!is_starting),
            // Looking up the user's home tries a daemon's socket. One that exists is refused.
            libc::SYS_socket if call.args[0] == libc::AF_UNIX as u64 => {}
            libc::SYS_socket => return Err(Refusal::Action("uses the network")),
            libc::SYS_connect => {
                let path =
                    memory.read_path(call.args[1] + size_of::<libc::sa_family_t>() as u64)?;
                if !path.is_absolute() {
                    return Err(Refusal::Action("uses the network"));
                }
                self.inputs.record(&path, Access::Stat, folder)?;
            }
            // How Python 3.10 asks whether a stream is open.
            libc::SYS_dup if is_starting => {}
            // mimalloc reads the kernel's settings with the older call.
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open if call.args[1] as i32 & !libc::O_CLOEXEC == libc::O_RDONLY => {
                self.inputs.record(&memory.read_path(call.args[0])?, Access::Open, folder)?;
            }
            _ if is_harmless(call) || (is_starting && call.sets_up_process()) => {}
            _ if writes_bytecode(call, memory)? => {}
            _ => match input_of(call, memory) {
                Ok(Input::Path { address, follows_link }) => {
                    let access = match follows_link {
                        _ if call.number == libc::SYS_openat => Access::Open,
                        true => Access::Stat,
                        false => Access::LinkStat,
                    };
                    self.inputs.record(&memory.read_path(address)?, access, folder)?;
                }
                // A fork's streams are of the same kinds as the server's, and only a file has a size.
                Err(_) if (is_starting || !self.is_input_a_file) && inspects_input(call) => {}
                other => _ = other?,
            },
        }
        Ok(())
    }
}

fn input_of(call: &SystemCall, memory: &Memory) -> Result<Input, Refusal> {
    match call.input()? {
        Input::PathOrDescriptor { address, descriptor } => {
            if !memory.read_path(address)?.as_os_str().is_empty() {
                return Err(Refusal::Action("walks through folders"));
            }
            system_call::inspect(descriptor)
        }
        input => Ok(input),
    }
}

fn inspects_input(call: &SystemCall) -> bool {
    use libc::*;
    let asks = match call.number {
        SYS_fcntl => [F_GETFD, F_GETFL].contains(&(call.args[1] as i32)),
        number => [SYS_fstat, SYS_newfstatat, SYS_statx, SYS_lseek].contains(&number),
    };
    asks && call.args[0] == 0
}

fn is_sleep(call: &SystemCall) -> bool {
    use libc::*;
    [SYS_nanosleep, SYS_clock_nanosleep].contains(&call.number)
        || (call.number == SYS_pselect6 && call.args[0] == 0)
}

/// Calls that Python and its libraries make, beyond those that any tool may.
fn is_harmless(call: &SystemCall) -> bool {
    use libc::*;
    let is_own_file = call.args[0] as i32 > 2;
    match call.number {
        // A fork renews the one copy of its thread's id that Python keeps.
        SYS_gettid => true,
        SYS_clock_gettime | SYS_clock_getres | SYS_sched_yield | SYS_statfs => true,
        SYS_mbind | SYS_get_mempolicy => true,
        // `selectors` asks whether it works.
        SYS_epoll_create1 => true,
        SYS_ioctl => {
            [TCGETS, TCGETS2, TIOCGWINSZ].contains(&call.args[1])
                || (is_own_file && call.args[1] == FIOCLEX)
        }
        SYS_fcntl => is_own_file && call.args[1] == F_SETFD as u64,
        // Only bytecode can be open for writing.
        SYS_write => is_own_file,
        _ => false,
    }
}

fn writes_bytecode(call: &SystemCall, memory: &Memory) -> Result<bool, Refusal> {
    use libc::*;
    let paths: &[usize] = match call.number {
        SYS_openat | SYS_mkdirat | SYS_unlinkat => &[1],
        SYS_renameat2 => &[1, 3],
        #[cfg(target_arch = "x86_64")]
        SYS_mkdir | SYS_unlink => &[0],
        #[cfg(target_arch = "x86_64")]
        SYS_rename => &[0, 1],
        // libc has no name for ARM64's `renameat`.
        #[cfg(target_arch = "aarch64")]
        38 => &[1, 3],
        _ => return Ok(false),
    };
    for &index in paths {
        if !inputs::is_bytecode(&memory.read_path(call.args[index])?) {
            return if call.number == SYS_openat {
                Ok(false)
            } else {
                Err(Refusal::Action("prints or writes a file"))
            };
        }
    }
    Ok(true)
}
