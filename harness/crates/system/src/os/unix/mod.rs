//! Linux, macOS and the BSDs.

mod command;
mod limits;
mod process_table;
mod signals;
mod supervise;
mod tree;
#[cfg(target_os = "linux")]
mod vfork;

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use command::{run_in_foreground, std_command};
pub use limits::{descriptor_limit, is_exhaustion, memory_limit};
pub use signals::{catch_interrupts, crash, describe_crash, exit_like, interrupt, remove_on_abort};
pub use tree::{Child, ProcessTree};
#[cfg(warm_starts)]
pub(crate) use vfork::spawn_with_hook;

/// Where to look for programs if `PATH` is empty.
pub const DEFAULT_PATH: &str = "/bin:/usr/bin";
/// The status of a command that rlit has ended.
pub const KILLED: i32 = -libc::SIGKILL;

/// Errors of a path that have no `ErrorKind`: a loop of links, and a socket.
pub(super) const OTHER_PATH_ERRORS: [i32; 2] = [libc::ELOOP, libc::ENXIO];

/// What may be missing from a program's name.
pub fn program_extensions() -> &'static [&'static str] {
    &[""]
}

/// What stands for `/dev/null` or `/dev/tty` on a system that has no such path.
pub fn device_path(_name: &str) -> Option<PathBuf> {
    None
}

/// Tells a file from one that has replaced it.
pub fn file_number(file: &fs::Metadata) -> u64 {
    file.ino()
}

/// Whether `file`, the metadata of `path`, is a program's.
pub fn is_executable(_path: &Path, file: &fs::Metadata) -> bool {
    file.is_file() && file.mode() & 0o111 != 0
}

/// Whether some process has the file open for writing. Only Linux tells, and only of the user's own files.
#[cfg(target_os = "linux")]
pub fn is_being_written(path: &Path) -> bool {
    use std::os::fd::AsRawFd;
    const F_SETSIG: libc::c_int = 10;
    let Ok(file) = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path) else {
        return false;
    };
    // SAFETY: the descriptor is open, and the lease ends with it. A writer that comes meanwhile raises
    // SIGURG, which is ignored, in place of SIGIO.
    let leased = unsafe {
        checked(libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG))
            .and_then(|_| checked(libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK)))
    };
    // NFS refuses in the same way for reasons of its own, so a file that has long been still does not count.
    let age = file
        .metadata()
        .and_then(|found| found.modified())
        .ok()
        .and_then(|time| time.elapsed().ok());
    leased.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        && age.is_some_and(|age| age.as_secs() < 120)
}

#[cfg(not(target_os = "linux"))]
pub fn is_being_written(_: &Path) -> bool {
    false
}

/// Lets whoever may read a script run it.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = path.metadata()?.mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// Keeps other users out of the folder.
pub fn make_private(folder: &mut tempfile::Builder<'_, '_>) {
    folder.permissions(fs::Permissions::from_mode(0o700));
}

/// A temporary folder that is the same for every user and every `TMPDIR`.
pub fn machine_temp_folder() -> PathBuf {
    PathBuf::from("/tmp")
}

/// Lets every user read a file, or change a folder's entries, whatever the umask.
pub fn open_to_all_users(path: &Path) -> io::Result<()> {
    let file =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let mode = if file.metadata()?.is_dir() { 0o777 } else { 0o644 };
    file.set_permissions(fs::Permissions::from_mode(mode))
}

/// Makes a folder and its parents as LLVM does: for the user and the group alone.
pub fn create_group_folders(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o770).create(path)
}

/// Gives a program another name.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, link)
}

/// Makes a symbolic link to a file or a folder.
pub fn make_link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Removes a symbolic link to a file or a folder.
pub fn remove_link(link: &Path) -> io::Result<()> {
    fs::remove_file(link)
}

/// Whether every user may add files to the folder, as to `/tmp`.
pub fn is_shared_folder(folder: &Path) -> bool {
    const STICKY_AND_OPEN: u32 = 0o1002;
    folder.metadata().is_ok_and(|found| found.mode() & STICKY_AND_OPEN == STICKY_AND_OPEN)
}

/// Gives `file` the owner and the group of `model`.
pub fn copy_owner(model: &fs::Metadata, file: &File) -> io::Result<()> {
    let own = file.metadata()?;
    if (own.uid(), own.gid()) == (model.uid(), model.gid()) {
        return Ok(());
    }
    std::os::unix::fs::fchown(file, Some(model.uid()), Some(model.gid()))
}

/// The reading end, then the writing end.
pub fn pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// A pipe with a name, whose reading end is open before any writer is.
pub fn named_pipe(path: &Path) -> io::Result<File> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` is a C string that outlives the call.
    checked(unsafe { libc::mkfifo(name.as_ptr(), 0o600) })?;
    let reader = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    rustix::fs::fcntl_setfl(&reader, rustix::fs::OFlags::empty())?;
    Ok(reader)
}

/// Makes sure that tests inherit nothing from whoever started rlit.
pub fn prepare_to_spawn() {
    let inherited = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let inherited: Vec<i32> =
        inherited.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in inherited.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: only a flag changes, and a descriptor that is closed by now gives an error.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    // SAFETY: no handler is installed. An inherited SIG_IGN would discard every exit status.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

pub(crate) fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
