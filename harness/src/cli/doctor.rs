//! `rlit doctor PATH...`: what each suite found on this machine, and what it lacks.

use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::CommandFactory;

use super::{flags, options, raw_arguments};
use crate::config::Loader;
use crate::discovery::{self, Test};
use crate::scratch::Scratch;
use crate::{gpu, report, variants};

pub fn command() -> clap::Command {
    flags::Flags::command()
}

/// Takes a run's flags, so that it sees the suites as that run would.
pub fn run(mut args: Vec<String>) -> Result<u8> {
    args[0] = "rlit doctor".to_owned();
    let options = options::parse(raw_arguments::expand(args)?)?;
    let diagnostics = Arc::new(options.diagnostics);
    let scratch = Arc::new(Scratch::new()?);
    let mut loader = Loader::new(options.settings, Arc::clone(&diagnostics), Arc::clone(&scratch));
    let mut tests = variants::expand(discovery::find_tests(&mut loader, &options.paths)?, &loader);
    ensure!(diagnostics.errors() == 0, "the configs reported errors");
    ensure!(!tests.is_empty(), "did not discover any tests for provided path(s)");
    gpu::equip(&mut tests, None, &scratch);
    tests.sort_by(Test::listing_order);
    report::print(&report::doctor::render(&tests))?;
    Ok(0)
}
