//! Turns the events of a run into terminal text and report files.

mod affected;
mod causes;
pub mod doctor;
mod edit_summary;
mod expectations;
mod failure;
mod file;
mod flakes;
mod histogram;
pub mod lint;
pub mod listing;
mod narrow_terminal;
mod progress;
pub mod remarks;
mod repair;
mod results_file;
pub mod screen;
mod summary;
mod terminal;
mod test_lines;
mod triple_table;
mod unsupported;
pub mod watch;

pub use failure::Rerun;
pub use file::{ReportFiles, ReportOptions};
pub use results_file::ResultsOptions;
pub use runner::events::Reporter;
pub use screen::{is_on_terminal, print};
pub use terminal::{OutputLevel, Terminal, TerminalOptions};
pub use unsupported::UnsupportedReasons;
