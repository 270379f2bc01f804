//! The Python process that evaluates configs, and handles on the objects that stay in it.

mod config;
mod handover;
mod interpreter;
mod process;
mod result;
mod test;
mod worker;

pub use config::PythonConfig;
pub use handover::{HandedScript, ScriptAnswer};
pub use process::Bridge;
pub use test::{FormatEnding, FormatJob, Preview, PythonTest};
