//! JUnit XML. It is written with lit's names and attributes, and read as lit and other test
//! runners write it.

mod attributes;
mod names;
mod read;
mod test_case;
#[cfg(test)]
mod tests;
mod write;

pub use names::{full_name, suite_name};
pub(super) use read::read;
pub(super) use write::write;
