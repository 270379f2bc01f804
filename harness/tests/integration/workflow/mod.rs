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
mod watcher;
