//! LLVM's FileCheck as a library.

mod invocation;

pub use invocation::{Invocation, Outcome, run};
