//! `--watch`: runs the tests, then reruns those that each change affects.
//!
//! `inputs` has the files that a test was seen to use, or else guesses them, and `files` remembers
//! how each looked. `changes` notices when one differs, `watched_tests` marks the tests that are then due,
//! and `engine` runs them in rounds and reports `events`.

mod changes;
mod engine;
mod events;
mod files;
mod folders;
mod includes;
mod inputs;
mod libraries;
mod watched_tests;

pub use engine::{WatchOptions, watch};
pub use events::{WatchEvent, WatchStatus};
