//! `rlit doctor PATH...`: what each suite found on this machine, and what it lacks.

use std::sync::Arc;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, CommandFactory};
use suite::discovery::Test;
use suite::list::{TestList, Variants};
use system::scratch::Scratch;

use super::{flags, options, raw_arguments};
use crate::report;

pub fn command() -> clap::Command {
    let matters = |arg: &Arg| arg.is_positional() || arg.get_help_heading() == Some("Configs");
    flags::Flags::command()
        .about("Shows the tools and features that each suite finds and lacks, and runs no test")
        .after_help("It also accepts a run's other flags.")
        .mut_args(|arg| if matters(&arg) { arg } else { arg.hide(true) })
}

/// Takes a run's flags, so that it sees the suites as that run would.
pub fn run(mut args: Vec<String>) -> Result<u8> {
    args[0] = "rlit doctor".to_owned();
    if let Err(help) = command().try_get_matches_from(&args)
        && help.kind() == ErrorKind::DisplayHelp
    {
        return Err(help.into());
    }
    let options = options::parse(raw_arguments::expand(args)?)?;
    let diagnostics = Arc::new(options.diagnostics);
    let scratch = Arc::new(Scratch::new()?);
    let (paths, settings) = (&options.paths, &options.settings);
    let mut list = TestList::load(paths, settings, Variants::ThatRun, &diagnostics, &scratch)?;
    cuda::equip(&mut list.tests, &scratch);
    list.tests.sort_by(Test::listing_order);
    report::print(&report::doctor::render(&list.tests, &list.settings))?;
    Ok(0)
}
