//! Turns paths into tests, and chooses which of them run, in what order.

pub mod balance;
mod googletest;
mod place;
mod selection;
mod shard;
mod test;
mod times;
mod walk;

pub use googletest::GoogleTestProgram;
pub use selection::{Order, Selected, Selection};
pub use shard::Shard;
pub use test::{Kind, Suite, Test, UnlistedFile};
pub use times::Timing;
pub(crate) use walk::{Found, FoundTest, find_tests};
