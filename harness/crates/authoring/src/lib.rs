//! Helps to write tests: finds checks that can never fail.

pub mod explain;
pub mod lint;
