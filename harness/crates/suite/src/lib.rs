//! Turns paths into tests, and tests into plans. It never runs a test's commands.
//!
//! [`list::TestList`] loads the configs and discovers the tests. [`plan::TestPlan`] says what one
//! test would run, or why it runs nothing. The other modules are the steps between the two.

pub mod config;
pub mod diagnostics;
pub mod discovery;
pub mod features;
pub mod list;
pub mod plan;
pub mod pyregex;
pub mod script;
pub mod shell;
#[cfg(test)]
mod testing;
pub mod triple;
pub mod variants;
