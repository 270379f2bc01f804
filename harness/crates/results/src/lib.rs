//! The one model of a test's result, and the file formats that hold it.
//!
//! A [`TestResult`] has a [`TestCode`] and an [`Output`]. The output of a shell test is a
//! [`Transcript`] of [`Step`]s, and lit's text is a rendering of those. Text from elsewhere becomes
//! steps in [`Output::parse`] alone.

pub mod annotation;
pub mod cause;
mod check;
mod code;
pub mod crash;
pub mod formats;
mod id;
mod output;
mod parse;
mod render;
mod repair;
mod result;
mod steps;

pub use check::{FailedCheck, InputLine, LineRole, Location};
pub use code::{CustomCode, TestCode};
pub use id::TestId;
pub use output::{Output, ProgramRun};
pub use repair::{FileEdit, Repair, Update};
pub use result::{CaseResult, GpuCheck, Metric, Note, Span, Starts, TestResult, Unmet};
pub use steps::{
    CommandResult, Printed, Remark, RerunLine, Shell, Step, Stream, TimeLimit, Transcript,
};
