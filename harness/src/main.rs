//! rlit runs LLVM-style test suites, as lit does.
//!
//! Data flows one way: config, discovery, script, shell, run, report. `docs/architecture.md` has
//! the map.

mod annotation;
mod capture;
mod cli;
mod config;
mod diagnostics;
mod discovery;
mod events;
mod gpu;
mod lint;
mod os;
mod paths;
mod premerge;
mod pyregex;
mod replace;
mod report;
mod run;
mod scratch;
mod script;
mod shell;
#[cfg(test)]
mod testing;
mod text;
mod tools;
mod triple;
mod variants;
mod warm;
mod watch;

fn main() {
    let args: Vec<String> = std::env::args_os().map(text::from_os).collect();
    std::process::exit(tools::run_as_program(&args).unwrap_or_else(|| cli::main(args).into()));
}
