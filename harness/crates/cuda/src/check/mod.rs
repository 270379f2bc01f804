//! Runs a program or a suite under a checker, or judges traces that were kept, and gives the verdict.

mod checker;
mod expectation;
mod report;
mod run;
mod sanitizer;
mod suite;
mod suppressions;
mod symbols;

pub use checker::{Checker, CheckerOptions, SetupError};
pub use expectation::Expectation;
pub use report::{Observations, Report};
pub use run::{CheckedRun, judge_kept};
pub use sanitizer::{RECORD_STATUS, RESTORE_STATUS, record_status, restore_status};
pub use suite::{SuiteCheck, TestCheck, TestReport, note_own_check};
pub use suppressions::Suppressions;
