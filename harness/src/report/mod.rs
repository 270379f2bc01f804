//! Turns the events of a run into terminal text and report files.

pub mod doctor;
mod failure;
mod file;
mod flakes;
mod histogram;
mod json;
mod junit;
pub mod lint;
pub mod listing;
mod narrow_terminal;
mod progress;
mod repair;
mod resultdb;
mod results;
pub mod screen;
mod summary;
mod terminal;
mod test_lines;
mod time_trace;
mod triple_table;
mod unsupported;
pub mod watch;

pub use self::results::ResultsOptions;
pub use failure::Rerun;
pub use file::{FileFormat, ReportFiles, ReportOptions};
pub use runner::events::Reporter;
pub use screen::{is_on_terminal, print};
pub use terminal::{OutputLevel, Terminal, TerminalOptions};
pub use unsupported::UnsupportedReasons;

/// The lit whose reports these are.
const LIT_VERSION: [u32; 3] = [23, 1, 8];
