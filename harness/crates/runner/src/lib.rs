//! Schedules and watches tests, and runs their commands.

pub mod affected;
pub mod events;
mod footprint;
pub mod gpu;
pub mod run;
pub mod shell;
pub mod tools;
pub mod warm;
pub mod watch;
mod worker;
