//! LLVM's FileCheck as a library: the same language, flags, verdicts and diagnostics.
//!
//! [`check`] matches one text against directives, as a compiler's `cargo test` would:
//!
//! ```
//! let checks = "
//!     CHECK-LABEL: square:
//!     CHECK:       mul [[RESULT:r[0-9]+]], r0, r0
//!     CHECK-NEXT:  ret [[RESULT]]
//! ";
//! filecheck::check(checks, "square:\n  mul r4, r0, r0\n  ret r4\n", &[]).unwrap();
//!
//! let failure = filecheck::check(checks, "square:\n  mul r4, r0, r0\n  ret r0\n", &[]).unwrap_err();
//! assert!(failure.is_mismatch());
//! assert!(failure.report().contains("CHECK-NEXT: expected string not found in input"));
//! ```
//!
//! [`run`] is the whole program, with its arguments, folder and streams passed in.

mod check;
mod distance;
mod dump;
mod files;
mod invocation;
mod limits;
mod matching;
mod number;
mod options;
mod printer;
mod regex;
mod source;
mod syntax;

pub use check::{Failure, check};
pub use invocation::{Invocation, Outcome, run};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
