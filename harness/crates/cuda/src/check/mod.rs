//! Runs a program under a checker, or judges traces that were kept, and gives the verdict.

mod report;
mod run;
mod sanitizer;
mod symbols;

pub(crate) use report::IN_TEST;
pub use report::{Checker, Observations, Report};
pub use run::{CheckOptions, judge_kept};
