//! Tools that run a compiler on a file, and compare what it does with the file's annotations.
//!
//! They exit 1 if the compiler does something else, and 2 if it crashes or the test is malformed.

mod annotations;
mod compiler;
pub mod errors;
mod messages;
pub mod modfile;
mod source;

pub use annotations::annotation;
