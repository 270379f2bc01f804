//! What each test depended on when it passed, and what of that has changed since.
//!
//! `observation` turns a trace into a test's dependencies, and `store` keeps them. `refresh` compares
//! them with the files as they are now, and asks `program` about the parts of a rebuilt program.

mod digest;
mod indexes;
mod inputs;
mod observation;
mod page_set;
mod program;
mod reason;
mod records;
mod refresh;
mod store;
mod stored_file;

pub use digest::digest_of;
pub use observation::{Observation, TestFiles};
pub use reason::{ProgramChange, Reason};
pub use records::{Affected, Records, SaveError, TestKey};
