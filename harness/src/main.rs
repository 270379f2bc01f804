//! rlit runs LLVM-style test suites, as lit does.
//!
//! Data flows one way: config, discovery, script, shell, run, report. `docs/architecture.md` has
//! the map.

mod cli;
mod report;

use runner::tools;
use system::text;

fn main() {
    let args: Vec<String> = std::env::args_os().map(text::from_os).collect();
    std::process::exit(tools::run_as_program(&args).unwrap_or_else(|| cli::main(args).into()));
}
