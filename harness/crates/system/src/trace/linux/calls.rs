//! What each system call means for a trace.

#![expect(non_upper_case_globals, reason = "libc names the calls so")]

use std::ffi::c_int;

use libc::*;

use crate::trace::BlindSpot;

/// `AUDIT_ARCH_X86_64`.
pub const OWN_ARCHITECTURE: u32 = 0xc000_003e;
/// Calls from this number on may take paths in ways that rlit does not know.
pub const FIRST_UNKNOWN: u32 = 463;

pub enum Call {
    Paths(PathUse, Option<PathUse>),
    /// `openat2`, whose flags are at this address.
    OpenHow(PathUse, u64),
    /// Of this descriptor.
    List(c_int),
    /// A socket's address, by its place and length.
    Socket(Access, u64, u64),
    /// Each C library makes this call once, when the program's libraries have been mapped.
    Start,
    /// The first call of a thread or a fork; or a `Notice`.
    RobustList,
    Exit,
    ChangeGroup,
    /// Tracing would be in its way.
    Conflict,
    Blind(BlindSpot),
    Harmless,
}

#[derive(Clone, Copy)]
pub struct PathUse {
    /// The descriptor that a relative path starts at, or `AT_FDCWD`.
    pub folder: c_int,
    /// Of the C string.
    pub address: u64,
    pub access: Access,
    pub follows_link: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Look,
    Read,
    List,
    Execute,
    /// Changes it, or creates it if it is missing.
    Modify,
    ReadAndModify,
    /// Creates it, and fails if it exists.
    Create,
    Replace,
    MoveFrom,
    MoveTo,
    /// The same, but it fails if something is there.
    MoveToNew,
}

impl PathUse {
    pub fn opened_with(self, flags: c_int) -> Self {
        let is_exclusive = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
        let access = match flags & O_ACCMODE {
            _ if flags & (O_PATH | O_DIRECTORY) != 0 => Access::Look,
            _ if is_exclusive => Access::Create,
            _ if flags & O_TRUNC != 0 => Access::Replace,
            O_RDONLY if flags & O_CREAT == 0 => Access::Read,
            O_WRONLY => Access::Modify,
            _ => Access::ReadAndModify,
        };
        Self { access, follows_link: flags & O_NOFOLLOW == 0 && !is_exclusive, ..self }
    }
}

/// The numbers that `decode` knows.
pub fn stopped_calls() -> impl Iterator<Item = u32> {
    (0..FIRST_UNKNOWN).filter(|&number| decode(number.into(), [0; 6]).is_some())
}

pub fn decode(number: i64, args: [u64; 6]) -> Option<Call> {
    use Access::*;
    let int = |index: usize| args[index] as c_int;
    let path = |index: usize, access| PathUse {
        folder: AT_FDCWD,
        address: args[index],
        access,
        follows_link: true,
    };
    let link = |index, access| PathUse { follows_link: false, ..path(index, access) };
    let link_at = |index: usize, access| PathUse { folder: int(index - 1), ..link(index, access) };
    let path_at = |index, access, flags: c_int| PathUse {
        follows_link: flags & AT_SYMLINK_NOFOLLOW == 0,
        ..link_at(index, access)
    };
    let one = |only| Call::Paths(only, None);
    let two = |first, second| Call::Paths(first, Some(second));
    let blind = |action| Call::Blind(BlindSpot::Action(action));
    let conflict_if = |is_so: bool| if is_so { Call::Conflict } else { Call::Harmless };
    Some(match number {
        SYS_open => one(path(0, Look).opened_with(int(1))),
        SYS_openat => one(link_at(1, Look).opened_with(int(2))),
        SYS_openat2 => Call::OpenHow(link_at(1, Look), args[2]),
        SYS_creat => one(path(0, Replace)),
        SYS_stat | SYS_access | SYS_chdir | SYS_statfs | SYS_getxattr | SYS_listxattr => {
            one(path(0, Look))
        }
        SYS_lstat | SYS_readlink | SYS_lgetxattr | SYS_llistxattr => one(link(0, Look)),
        SYS_newfstatat | SYS_faccessat2 => one(path_at(1, Look, int(3))),
        SYS_statx => one(path_at(1, Look, int(2))),
        SYS_faccessat | SYS_name_to_handle_at => one(path_at(1, Look, 0)),
        SYS_readlinkat => one(link_at(1, Look)),
        SYS_inotify_add_watch => one(path(1, Look)),
        SYS_getdents | SYS_getdents64 => Call::List(int(0)),
        SYS_execve => one(path(0, Execute)),
        SYS_execveat => one(path_at(1, Execute, int(4))),

        SYS_mkdir | SYS_mknod => one(link(0, Create)),
        SYS_mkdirat | SYS_mknodat => one(link_at(1, Create)),
        SYS_symlink => one(link(1, Create)),
        SYS_symlinkat => one(link_at(2, Create)),
        SYS_link => two(link(0, Read), link(1, Create)),
        SYS_linkat => two(path_at(1, Read, 0), link_at(3, Create)),
        SYS_rename => two(link(0, MoveFrom), link(1, MoveTo)),
        SYS_renameat2 if int(4) as c_uint & RENAME_EXCHANGE != 0 => blind("exchanges two files"),
        SYS_renameat2 if int(4) as c_uint & RENAME_NOREPLACE != 0 => {
            two(link_at(1, MoveFrom), link_at(3, MoveToNew))
        }
        SYS_renameat | SYS_renameat2 => two(link_at(1, MoveFrom), link_at(3, MoveTo)),
        SYS_unlink | SYS_rmdir => one(link(0, Replace)),
        SYS_unlinkat => one(link_at(1, Replace)),
        SYS_truncate | SYS_chmod | SYS_chown | SYS_utime | SYS_utimes | SYS_setxattr
        | SYS_removexattr => one(path(0, Modify)),
        SYS_lchown | SYS_lsetxattr | SYS_lremovexattr => one(link(0, Modify)),
        SYS_fchmodat | SYS_futimesat => one(path_at(1, Modify, 0)),
        SYS_fchmodat2 | SYS_utimensat => one(path_at(1, Modify, int(3))),
        SYS_fchownat => one(path_at(1, Modify, int(4))),

        SYS_socket if [AF_UNIX, AF_NETLINK].contains(&int(0)) => Call::Harmless,
        SYS_socket => blind("uses the network"),
        SYS_connect => Call::Socket(Read, args[1], args[2]),
        SYS_bind => Call::Socket(Create, args[1], args[2]),
        SYS_shmget | SYS_msgget | SYS_semget | SYS_mq_open => blind("shares memory or messages"),
        SYS_io_uring_setup => blind("uses io_uring"),
        SYS_open_by_handle_at => blind("opens a file by its handle"),
        SYS_mount | SYS_move_mount | SYS_open_tree | SYS_umount2 | SYS_chroot | SYS_pivot_root
        | SYS_setns => blind("changes what paths mean"),

        SYS_set_tid_address => Call::Start,
        SYS_set_robust_list => Call::RobustList,
        SYS_exit_group => Call::Exit,
        SYS_setpgid | SYS_setsid => Call::ChangeGroup,
        SYS_seccomp => Call::Conflict,
        SYS_prctl => {
            conflict_if([PR_SET_SECCOMP, PR_GET_SECCOMP, PR_GET_NO_NEW_PRIVS].contains(&int(0)))
        }
        SYS_ptrace => conflict_if([PTRACE_TRACEME, PTRACE_SEIZE].contains(&(args[0] as c_uint))),
        _ => return None,
    })
}
