//! JUnit XML. It is written with lit's names and attributes, and read as lit, GoogleTest, pytest
//! and nextest write it.

mod names;
mod read;
mod write;

pub use names::{full_name, suite_name};
pub(super) use read::read;
pub(super) use write::write;
