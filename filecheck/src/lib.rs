#![doc = include_str!("../README.md")]

mod check;
mod distance;
mod dump;
mod files;
#[doc(hidden)]
pub mod internals;
mod invocation;
mod limits;
mod matching;
mod number;
mod options;
mod printer;
mod regex;
mod source;
mod syntax;

pub use check::{Failure, check, check_file};
pub use invocation::{Invocation, Outcome, run};
