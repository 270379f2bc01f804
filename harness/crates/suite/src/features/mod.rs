//! The features that a config offers, and the conditions over them in REQUIRES, UNSUPPORTED, XFAIL
//! and `%if`.

mod condition;
mod set;

pub(crate) use condition::MAX_NESTING;
pub use condition::{Condition, ConditionError};
pub use set::Features;
