//! Decides what a test runs here, or why it runs nothing. The runner, `rlit doctor` and
//! `--print-script` all act on this one decision.

mod additions;
mod other_build;
mod shell;
mod test_plan;
mod unmet;

#[cfg(test)]
mod tests;

pub use additions::Additions;
pub use other_build::{OtherBuild, ToolUse};
pub use shell::ShellPlan;
pub use test_plan::{Commands, NotRun, TestPlan};
pub use unmet::{Unsupported, unmet_conditions};
