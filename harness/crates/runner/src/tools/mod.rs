//! The programs that run inside rlit. Each is a function of a [`Call`], and serves as a program too.
//!
//! To add one, write its module, and list it in [`Tool`].

mod call;
mod cat;
mod checkers;
mod count;
mod diff;
mod echo;
mod file_check;
mod files;
pub mod not;
mod options;
mod program;
pub mod split_file;
#[cfg(test)]
mod testing;
mod tool;

pub use call::{Call, ToolStatus, Trouble, up_to_present_end};
pub use checkers::annotation;
pub use echo::{EscapeError, echo_alone};
pub use files::{FileCommand, UsageError};
pub use program::{BUILTIN_FLAG, run_as_program};
pub use tool::Tool;
