//! The Python process that evaluates configs, and handles on the objects that stay in it.

mod config;
mod interpreter;
mod process;
mod test;

pub use config::PythonConfig;
pub use process::Bridge;
pub use test::PythonTest;
