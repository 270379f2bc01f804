#![doc = include_str!("../README.md")]

mod check;
mod distance;
mod dump;
mod execute;
mod files;
#[doc(hidden)]
pub mod internals;
mod invocation;
mod limits;
mod matching;
mod number;
mod options;
mod printer;
mod program;
mod regex;
mod resume;
mod source;
mod syntax;
#[cfg(test)]
mod tests;

pub use check::{Failure, check, check_file};
pub use invocation::{Invocation, Outcome};
pub use program::run;
