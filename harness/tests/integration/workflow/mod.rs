//! The edit-and-rerun loop, through the binary.

mod abbreviations;
mod failures_only;
mod init;
#[cfg(unix)]
mod repeat;
#[cfg(unix)]
mod script;
mod unsupported;
mod watch;
#[cfg(unix)]
mod watch_tools;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod watch_traced;
mod watcher;
