//! What rlit's runner, linter, failure view and test updater need. It is for rlit alone, and may change in any release.

mod align;
mod candidates;
mod mismatch;
pub mod outline;
mod pieces;
mod repair;
mod trace;

pub use mismatch::{InputLine, Mismatch, Role, explain};
pub use repair::{Refusal, repair};
pub use trace::Case;

pub use crate::invocation::Status;
pub use crate::options::with_response_files;
pub use crate::program::{run_for_status, run_in_this_process};
