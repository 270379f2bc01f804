//! Turns the events of a run into terminal text and report files.

pub mod doctor;
mod file;
mod histogram;
mod json;
mod junit;
pub mod listing;
mod progress;
mod resultdb;
pub mod results;
mod summary;
mod terminal;
mod time_trace;
mod triple_table;

use std::io;

pub use file::{FileFormat, FileOptions, ReportFile};
pub use terminal::{OutputLevel, Terminal, TerminalOptions, print};

use crate::events::Event;

/// The lit whose reports these are.
const LIT_VERSION: [u32; 3] = [23, 1, 8];

pub trait Reporter {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()>;
}
