//! Test results, and the file formats that hold them.

pub mod annotation;
pub mod formats;
