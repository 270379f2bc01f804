//! Servers for Python scripts. `python/rlit_server/` is the other half.
//!
//! A server is the script's own Python, which has run the imports with which the script begins. Each
//! one is traced while it does so, and serves the commands that would have seen the same.

mod inputs;
mod server;
mod start;
mod trace;

pub use server::PythonServer;
pub use start::PythonStart;
