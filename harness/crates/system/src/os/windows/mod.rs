//! Windows.

mod command;
mod job;
mod tree;

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::OwnedHandle;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use command::run_in_foreground;
pub use tree::{Child, ProcessTree};
use windows_sys::Win32::Foundation::{
    ERROR_NO_SYSTEM_RESOURCES, ERROR_NOT_ENOUGH_MEMORY, ERROR_SHARING_VIOLATION,
    ERROR_TOO_MANY_OPEN_FILES, HANDLE_FLAG_INHERIT, SetHandleInformation,
};
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler,
};
use windows_sys::core::BOOL;

pub const DEFAULT_PATH: &str = ".";
/// The status of a command that rlit has ended: STATUS_CONTROL_C_EXIT, which `not` takes for a crash.
pub const KILLED: i32 = 0xC000_013A_u32 as i32;

/// Errors of a path that have no `ErrorKind`.
pub(super) const OTHER_PATH_ERRORS: [i32; 1] = [ERROR_SHARING_VIOLATION.cast_signed()];

/// What may be missing from a program's name. A file without one, such as the shell script beside
/// a `.cmd`, is the last resort.
pub fn program_extensions() -> &'static [&'static str] {
    static LISTED: LazyLock<String> = LazyLock::new(|| {
        std::env::var("PATHEXT").unwrap_or_else(|_| ".COM;.EXE;.BAT;.CMD".to_owned()).to_lowercase()
    });
    static EXTENSIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        LISTED.split(';').filter(|extension| !extension.is_empty()).chain([""]).collect()
    });
    &EXTENSIONS
}

/// What stands for `/dev/null` or `/dev/tty`.
pub fn device_path(name: &str) -> Option<PathBuf> {
    [("/dev/null", "NUL"), ("/dev/tty", "CON")]
        .into_iter()
        .find(|(unix, _)| *unix == name)
        .map(|(_, own)| own.into())
}

/// The time of creation stands in for a number, which would take opening the file.
pub fn file_number(file: &fs::Metadata) -> u64 {
    file.creation_time()
}

pub fn is_executable(path: &Path, file: &fs::Metadata) -> bool {
    file.is_file() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("exe"))
}

/// Whether some process has the file open for writing.
pub fn is_being_written(path: &Path) -> bool {
    const SHARE_READ_AND_DELETE: u32 = 1 | 4;
    let opened = File::options().read(true).share_mode(SHARE_READ_AND_DELETE).open(path);
    opened.is_err_and(|error| {
        error.raw_os_error().map(i32::cast_unsigned) == Some(ERROR_SHARING_VIOLATION)
    })
}

/// Windows has no such mark.
pub fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

/// A user's temporary folder is private already.
pub fn make_private(_: &mut tempfile::Builder<'_, '_>) {}

/// Only one user's runs share it.
pub fn machine_temp_folder() -> PathBuf {
    std::env::temp_dir()
}

/// Other users cannot reach `machine_temp_folder`.
pub fn open_to_all_users(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes a folder and its parents.
pub fn create_group_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    fs::hard_link(program, link).or_else(|_| fs::copy(program, link).map(drop))
}

/// Makes a symbolic link to a file or a folder. It takes Developer Mode or a privilege.
pub fn make_link(original: &Path, link: &Path) -> io::Result<()> {
    if original.is_dir() {
        std::os::windows::fs::symlink_dir(original, link)
    } else {
        std::os::windows::fs::symlink_file(original, link)
    }
}

/// Removes a symbolic link to a file or a folder.
pub fn remove_link(link: &Path) -> io::Result<()> {
    fs::remove_dir(link).or_else(|_| fs::remove_file(link))
}

/// Each user has a temporary folder of their own.
pub fn is_shared_folder(_: &Path) -> bool {
    false
}

/// A new file gets its access rights from its folder.
pub fn copy_owner(_model: &fs::Metadata, _file: &File) -> io::Result<()> {
    Ok(())
}

/// The reading end, then the writing end.
pub fn pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    Ok((OwnedHandle::from(reader).into(), OwnedHandle::from(writer).into()))
}

pub fn named_pipe(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Makes sure that tests inherit nothing from whoever started rlit.
pub fn prepare_to_spawn() {
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: only a flag changes, and a missing handle gives an error.
        unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
    }
}

/// How many files rlit may have open.
pub fn descriptor_limit() -> usize {
    usize::MAX
}

/// Windows has no `ulimit`.
pub fn memory_limit() -> Option<u64> {
    None
}

/// Use this for `Command::new`, which on other systems would pass on rlit's raised limits.
pub fn std_command(program: impl AsRef<std::ffi::OsStr>) -> std::process::Command {
    std::process::Command::new(program)
}

/// Whether the machine, not the command, is why something could not be started or opened.
pub fn is_exhaustion(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(i32::cast_unsigned);
    use io::ErrorKind::{OutOfMemory, QuotaExceeded, StorageFull};
    matches!(error.kind(), OutOfMemory | StorageFull | QuotaExceeded)
        || matches!(
            code,
            Some(ERROR_TOO_MANY_OPEN_FILES | ERROR_NOT_ENOUGH_MEMORY | ERROR_NO_SYSTEM_RESOURCES)
        )
}

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From here on, Ctrl-C and Ctrl-Break are left for `interrupt` to report.
pub fn catch_interrupts() {
    unsafe extern "system" fn record(_event: u32) -> BOOL {
        IS_INTERRUPTED.store(true, Relaxed);
        1
    }
    // SAFETY: the handler only stores to an atomic.
    unsafe { SetConsoleCtrlHandler(Some(record), 1) };
}

/// The exit code that tells of the interrupt, once there has been one.
pub fn interrupt() -> Option<u8> {
    IS_INTERRUPTED.load(Relaxed).then_some(130)
}

/// An abort on Windows runs no handler, so the file stays.
pub fn remove_on_abort(_: &Path) {}

/// Ends rlit with an exception code.
pub fn crash() -> ! {
    std::process::abort()
}

/// Ends rlit as a process with this status has ended.
pub fn exit_like(status: i32) -> ! {
    std::process::exit(status)
}

pub fn describe_crash(status: i32) -> String {
    format!("Exception Code: {status:#010X}")
}

fn checked(result: BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
