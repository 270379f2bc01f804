//! The conventions of the system that rlit was built for, so that no other crate has to ask which it is.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};

/// Whether a backslash in a command line escapes the next character, rather than separates folders.
pub const BACKSLASH_ESCAPES: bool = !cfg!(windows);
/// Whether file names match in any letter case.
pub const PATHS_IGNORE_CASE: bool = cfg!(windows);
/// Whether a path may start with `C:`.
pub const PATHS_HAVE_DRIVES: bool = cfg!(windows);
/// Whether a command may leave out the end of its program's file name, such as `.exe`.
pub const PROGRAMS_HAVE_EXTENSIONS: bool = cfg!(windows);
/// Whether `umask` and `ulimit` mean anything.
pub const HAS_PROCESS_SETTINGS: bool = cfg!(unix);
/// Whether scripts go to `cmd`, rather than `/bin/sh`, where there is no bash.
pub const HAS_CMD_SHELL: bool = cfg!(windows);
/// Whether `/dev/null` is a file that any program can open.
pub const HAS_DEV_NULL: bool = cfg!(unix);
/// What separates the folders of `PATH`.
pub const PATH_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };
/// Variables that programs need here, beyond those of other systems.
pub const ESSENTIAL_VARIABLES: &[&str] =
    if cfg!(windows) { &["COMSPEC", "INCLUDE", "LIB", "PATHEXT", "USERPROFILE"] } else { &[] };
/// The CUDA driver's library. Plain `libcuda.so` is also the name of the toolkit's stub.
pub const CUDA_DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// The exit code of `abort`, where that is not a crash.
pub const ABORT_STATUS: Option<i32> = if cfg!(windows) { Some(3) } else { None };

/// This machine as an LLVM triple.
pub fn triple() -> String {
    let arch = match ARCH {
        "x86" => "i686",
        "aarch64" if cfg!(target_vendor = "apple") => "arm64",
        "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
        other => other,
    };
    match OS {
        "windows" if cfg!(target_env = "msvc") => format!("{arch}-pc-windows-msvc"),
        "windows" => format!("{arch}-w64-windows-gnu"),
        "macos" => format!("{arch}-apple-darwin"),
        "linux" if cfg!(target_env = "musl") => format!("{arch}-unknown-linux-musl"),
        "linux" => format!("{arch}-unknown-linux-gnu"),
        other => format!("{arch}-unknown-{other}"),
    }
}

/// The system as lit's `system-NAME` features call it.
pub fn system_name() -> &'static str {
    if cfg!(target_os = "macos") { "darwin" } else { OS }
}

/// This machine as result files and comments call it, such as "Linux x64".
pub fn platform_name() -> String {
    let system = match OS {
        "linux" => "Linux",
        "windows" => "Windows",
        "macos" => "macOS",
        other => other,
    };
    let architecture = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "ARM64",
        other => other,
    };
    format!("{system} {architecture}")
}

/// The file name of the program `name`: `opt` or `opt.exe`.
pub fn program_file(name: &str) -> String {
    format!("{name}{EXE_SUFFIX}")
}

/// A program's name without its folder and `.exe`.
pub fn program_name(path: &str) -> &str {
    let file = path.rsplit(std::path::is_separator).next().unwrap_or(path);
    match file.split_at_checked(file.len().saturating_sub(EXE_SUFFIX.len())) {
        Some((name, suffix)) if suffix.eq_ignore_ascii_case(EXE_SUFFIX) => name,
        _ => file,
    }
}

/// Whether `status` is a Windows exception, which lit prints in hexadecimal.
pub fn is_exception(status: i32) -> bool {
    cfg!(windows) && !(0..=255).contains(&status)
}

/// Why a program did not start, if `status` is one that this system reserves for saying so.
pub fn start_failure(status: i32) -> Option<&'static str> {
    match status {
        126 if cfg!(unix) => Some("Program could not be executed"),
        127 if cfg!(unix) => Some("No such file or directory"),
        _ => None,
    }
}
