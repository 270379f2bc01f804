//! Which system calls a tool may make before `main`. Any that is not listed here makes it start cold.

#![expect(non_upper_case_globals, reason = "libc names the calls so")]

use std::ffi::c_int;

use crate::fork_server::Refusal;

#[derive(Debug, Clone, Copy)]
pub struct SystemCall {
    pub number: i64,
    pub args: [u64; 6],
}

/// What a call's result depends on, beyond the process itself and the machine.
#[derive(Debug, PartialEq, Eq)]
pub enum Input {
    Nothing,
    /// The kind of file that standard output or standard error is.
    OutputKind(usize),
    /// The path whose C string is at this address.
    Path {
        address: u64,
        follows_link: bool,
    },
    /// For `fstat`, which glibc writes as an empty path in a descriptor.
    PathOrDescriptor {
        address: u64,
        descriptor: c_int,
    },
}

impl SystemCall {
    /// Fails if a fork could not repeat the call, or would learn something else from it.
    pub fn input(&self) -> Result<Input, Refusal> {
        use libc::*;
        let int = |index: usize| self.args[index] as c_int;
        let refuse = |action| Err(Refusal::Action(action));
        let path_at = |follows_link| match int(0) {
            AT_FDCWD => Ok(Input::Path { address: self.args[1], follows_link }),
            _ => refuse("walks through folders"),
        };
        let stat_at = |flags: c_int| match int(0) {
            AT_FDCWD => path_at(flags & AT_SYMLINK_NOFOLLOW == 0),
            descriptor => Ok(Input::PathOrDescriptor { address: self.args[1], descriptor }),
        };
        let is_standard = |descriptor| (0..=2).contains(&descriptor);
        match self.number {
            SYS_brk
            | SYS_munmap
            | SYS_mremap
            | SYS_mprotect
            | SYS_rt_sigaction
            | SYS_rt_sigprocmask
            | SYS_sigaltstack
            | SYS_uname
            | SYS_sysinfo
            | SYS_getuid
            | SYS_geteuid
            | SYS_getgid
            | SYS_getegid
            | SYS_sched_getaffinity => Ok(Input::Nothing),
            SYS_prlimit64 if self.args[2] == 0 => Ok(Input::Nothing),
            SYS_futex if int(1) & !FUTEX_PRIVATE_FLAG == FUTEX_WAKE => Ok(Input::Nothing),
            SYS_madvise if ![MADV_DONTFORK, MADV_WIPEONFORK].contains(&int(2)) => {
                Ok(Input::Nothing)
            }
            // How GnuTLS, which llvm-objdump loads, asks whether the kernel has this call.
            SYS_getrandom if self.args[1..3] == [1, GRND_NONBLOCK.into()] => Ok(Input::Nothing),
            SYS_mmap if int(3) & MAP_SHARED == 0 || int(2) == PROT_READ => Ok(Input::Nothing),
            SYS_mmap => refuse("maps shared memory"),

            SYS_read | SYS_pread64 | SYS_getdents64 | SYS_lseek | SYS_close
                if !is_standard(int(0)) =>
            {
                Ok(Input::Nothing)
            }
            SYS_lseek if self.args[1] == 0 && int(2) == SEEK_CUR => inspect(int(0)),
            SYS_fstat => inspect(int(0)),
            SYS_fcntl if [F_GETFD, F_GETFL].contains(&int(1)) => inspect(int(0)),
            SYS_ioctl if [TCGETS, TIOCGWINSZ].contains(&self.args[1]) => inspect(int(0)),

            SYS_openat if int(2) & (O_ACCMODE | O_CREAT | O_TRUNC) == O_RDONLY => path_at(true),
            SYS_faccessat => path_at(true),
            SYS_faccessat2 | SYS_newfstatat => stat_at(int(3)),
            SYS_statx => stat_at(int(2)),
            SYS_readlinkat => path_at(false),
            #[cfg(target_arch = "x86_64")]
            SYS_access => Ok(Input::Path { address: self.args[0], follows_link: true }),
            #[cfg(target_arch = "x86_64")]
            SYS_readlink => Ok(Input::Path { address: self.args[0], follows_link: false }),

            SYS_openat | SYS_write | SYS_writev => refuse("prints or writes a file"),
            SYS_read | SYS_close => refuse("uses its standard streams"),
            SYS_getpid | SYS_gettid | SYS_getppid => refuse("asks for a process id"),
            SYS_getcwd | SYS_chdir => refuse("uses its current folder"),
            SYS_getrandom => refuse("draws random numbers"),
            SYS_clone | SYS_clone3 => refuse("starts a thread or a process"),
            SYS_exit_group => refuse("exits"),
            number => Err(Refusal::SystemCall(number)),
        }
    }

    /// Whether it is one with which the loader, or the preloaded library, sets up a process.
    /// A fork inherits their effects or makes them again.
    pub fn sets_up_process(&self) -> bool {
        use libc::*;
        #[cfg(target_arch = "x86_64")]
        if self.number == SYS_arch_prctl {
            return true;
        }
        [SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_getrandom, SYS_prctl]
            .contains(&self.number)
    }
}

/// What asking about a descriptor depends on. A file that the tool has opened is known by its path.
pub fn inspect(descriptor: c_int) -> Result<Input, Refusal> {
    match descriptor {
        0 => Err(Refusal::Action("looks at its standard input")),
        1 | 2 => Ok(Input::OutputKind(descriptor as usize)),
        _ => Ok(Input::Nothing),
    }
}
