//! Drives the `rlit` program on suites in scratch folders.

mod command_line;
#[cfg(unix)]
mod compatibility;
mod directives;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod formats;
#[cfg(unix)]
mod handover;
#[cfg(unix)]
mod installing;
mod native_config;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod python_config;
mod reports;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod resources;
mod shell;
#[cfg(unix)]
mod stand_ins;
mod tools;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod warm;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod warm_python;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod warm_shell;
#[cfg(windows)]
mod windows;
