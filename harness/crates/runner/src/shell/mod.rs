//! Runs a test's expanded RUN lines, in lit's internal shell or in the system's.

mod bash;
mod builtins;
mod check_call;
mod context;
mod device_use;
mod error;
mod evidence;
mod external;
mod feeder;
mod glob;
mod hints;
mod in_process;
mod internal;
mod invocation;
mod lookup;
mod own_programs;
mod pipeline;
mod plan;
mod redirect;
mod stage;
mod transcript;

pub use bash::BashWriter;
pub use check_call::{CheckCall, Drafts};
pub use context::Context;
pub use error::Fault;
pub use evidence::{FailedCommand, FailedLine, Finished};
pub use external::ExternalShell;
pub use feeder::feeder;
pub use internal::run_internal;
pub use invocation::{Invocation, Position, rerun_line};
pub use lookup::UTILITIES;
pub use plan::needs_no_program;
