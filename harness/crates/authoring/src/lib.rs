//! Helps to write tests: lints them, explains, debugs and reduces a failure, and updates a test's checks.

pub mod debugger;
pub mod expectations;
pub mod explain;
mod files;
pub mod lint;
pub mod reduce;
pub mod update;

pub use files::FileError;
