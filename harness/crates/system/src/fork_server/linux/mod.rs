//! Fork servers for Linux with glibc, on x86-64 and ARM64.

mod dependency;
mod huge_pages;
mod listener;
mod memory;
mod preload;
mod program;
mod python;
mod request;
mod server;
mod shell_hook;
mod startup;
mod system_call;
mod tracee;

pub use dependency::FileStamp;
pub use huge_pages::HugeCopies;
pub use memory::Mapping;
pub use program::is_llvm_tool;
pub use python::{PythonServer, PythonStart};
pub use server::ForkServer;
pub use shell_hook::ShellHook;
pub use startup::Startup;
