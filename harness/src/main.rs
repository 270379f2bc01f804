//! rlit runs LLVM-style test suites, as lit does.
//!
//! This program turns arguments into typed options (`cli`), and events and errors into text
//! (`report`). The crates under `crates/` do the work; `docs/architecture.md` has the map.

mod cli;
mod report;

use runner::tools;
use system::text;

fn main() {
    let args: Vec<String> = std::env::args_os().map(text::from_os).collect();
    std::process::exit(tools::run_as_program(&args).unwrap_or_else(|| cli::main(args).into()));
}
