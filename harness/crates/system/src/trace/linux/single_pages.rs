//! Keeps the kernel from mapping the neighbours of each page that a process touches.
//!
//! It does not do that in memory that is registered with a `userfaultfd`, even if nothing handles
//! faults. Only the process itself can open one. So the code after one of its first system calls is
//! replaced for a moment with a detour, which opens one, offers it to rlit, closes it and makes the
//! call again. Unlike a preloaded library, this reaches static programs and changes no variable.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::listener::Notification;
use super::notice::Notice;
use crate::fork_server::Mapping;
use crate::os::checked;

/// With `UFFD_USER_MODE_ONLY`, which needs no privilege.
const OPEN_FLAGS: i32 = libc::O_CLOEXEC | 1;
const UFFDIO_API: libc::Ioctl = 0xc018_aa3f;
const UFFDIO_REGISTER: libc::Ioctl = 0xc020_aa00;
const API_VERSION: u64 = 0xaa;
/// Since Linux 6.7. It allows mappings of files.
const FEATURE_WP_ASYNC: u64 = 1 << 15;
const MODE_WRITE_PROTECT: u64 = 1 << 1;

pub fn is_available() -> bool {
    // SAFETY: it takes no pointer, and gives a new descriptor.
    let opened = checked(unsafe { libc::syscall(libc::SYS_userfaultfd, OPEN_FLAGS) } as i32);
    opened.is_ok_and(|descriptor| {
        // SAFETY: nothing else owns it.
        let _own = unsafe { OwnedFd::from_raw_fd(descriptor) };
        register(std::process::id().cast_signed(), descriptor, &[]).is_ok()
    })
}

/// Takes the offered descriptor. The mappings stay registered for as long as the result lives.
pub fn register(pid: i32, offered: i32, mappings: &[Mapping]) -> io::Result<OwnedFd> {
    let pid = Pid::from_raw(pid).ok_or(io::ErrorKind::NotFound)?;
    let process = pidfd_open(pid, PidfdFlags::empty())?;
    let faults = pidfd_getfd(process, offered, PidfdGetfdFlags::empty())?;
    let request = |request, mut record: [u64; 4]| {
        // SAFETY: neither request's record is longer.
        checked(unsafe { libc::ioctl(faults.as_raw_fd(), request, record.as_mut_ptr()) })
    };
    request(UFFDIO_API, [API_VERSION, FEATURE_WP_ASYNC, 0, 0])?;
    for Mapping { range, .. } in mappings.iter().filter(|it| it.permissions.starts_with("r-")) {
        request(UFFDIO_REGISTER, [range.start, range.end - range.start, MODE_WRITE_PROTECT, 0])?;
    }
    Ok(faults)
}

/// The code that a detour has replaced.
pub struct Detour {
    memory: File,
    address: u64,
    original: Vec<u8>,
}

impl Detour {
    /// The process has one thread, which waits in `call`.
    pub fn insert(call: &Notification) -> io::Result<Self> {
        let (pid, address) = (call.pid, call.data.instruction_pointer);
        let memory = File::options().read(true).write(true).open(format!("/proc/{pid}/mem"))?;
        let code = code(call.data.nr);
        let mut original = vec![0; code.len()];
        memory.read_exact_at(&mut original, address)?;
        let detour = Self { memory, address, original };
        detour.memory.write_all_at(&code, address)?;
        Ok(detour)
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        _ = self.memory.write_all_at(&self.original, self.address);
    }
}

fn code(repeated_call: i32) -> Vec<u8> {
    const SYSCALL: [u8; 2] = [0x0f, 0x05];
    let load = |opcode: u8, value: i64| [&[opcode][..], &(value as u32).to_le_bytes()].concat();
    let (eax, esi, edi) = (0xb8, 0xbe, 0xbf);
    let mut code = [
        &[0x48, 0x8d, 0x64, 0x24, 0x80][..], // lea rsp, [rsp - 128], past the red zone
        &[0x57, 0x56],                       // push rdi; push rsi
        &load(eax, libc::SYS_userfaultfd),
        &load(edi, OPEN_FLAGS.into()),
        &SYSCALL,
        &[0x48, 0x89, 0xc7], // mov rdi, rax
        &load(esi, Notice::Offer as i64),
        &load(eax, libc::SYS_set_robust_list),
        &SYSCALL,
        // If rlit has gone, nothing would end the loop.
        &[0x48, 0x85, 0xc0, 0x74, 0x02, 0x0f, 0x0b], // test rax, rax; jz past; ud2
        &load(eax, libc::SYS_close),
        &SYSCALL,
        &[0x5e, 0x5f],                            // pop rsi; pop rdi
        &[0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0], // lea rsp, [rsp + 128]
        &load(eax, repeated_call.into()),
    ]
    .concat();
    let back = (SYSCALL.len() + code.len() + 2) as u8;
    code.extend([0xeb, back.wrapping_neg()]); // jmp to the process's own syscall instruction
    code
}
