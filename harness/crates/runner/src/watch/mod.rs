//! Knows which files each test depends on, and notices when they change.
//!
//! It polls, which works alike on every system and on network file systems, at a cost that `poll`
//! bounds whatever the size of the suite. What the system reports only says where to look first.

mod files;
mod folders;
mod includes;
mod inputs;
mod libraries;
mod poll;

pub use files::{FileId, Files, Role};
pub use inputs::Inputs;
pub use poll::Poller;
