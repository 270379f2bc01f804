//! Helps to write tests: lints them, explains a failure, and updates a test's checks.

pub mod expectations;
pub mod explain;
mod files;
pub mod lint;
pub mod update;

pub use files::FileError;
