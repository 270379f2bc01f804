//! Turns arguments into typed options, and errors into messages and exit codes.

mod abbreviations;
mod completions;
mod doctor;
mod exit;
mod flags;
mod gpu;
mod gpu_options;
mod html_report;
mod init;
mod investigate;
mod launcher;
mod lint;
mod options;
mod output_options;
mod premerge;
mod raw_arguments;
mod report_options;
mod reproduce;
mod results_input;
mod run_tests;
mod subcommand;
mod tools_from;
mod watch;

use subcommand::Subcommand;

/// Gives the exit code.
pub fn main(mut args: Vec<String>) -> u8 {
    let outcome = match args.get(1).and_then(|first| Subcommand::named(first)) {
        Some(subcommand) => run(subcommand, args.split_off(1)),
        None => parse_run(args).and_then(run_tests::run),
    };
    outcome.unwrap_or_else(|error| exit::explain(&error))
}

/// `args` start with the subcommand's name.
fn run(subcommand: Subcommand, args: Vec<String>) -> anyhow::Result<u8> {
    match subcommand {
        Subcommand::Completions => completions::run(args, flags_of),
        Subcommand::Doctor => doctor::run(args),
        Subcommand::Gpu => gpu::run(args),
        Subcommand::Init => init::run(args),
        Subcommand::Launcher => launcher::run(args),
        Subcommand::Lint => lint::run(args),
        Subcommand::Premerge => premerge::run(args),
        Subcommand::Report => html_report::run(args),
    }
}

fn flags_of(subcommand: Subcommand) -> clap::Command {
    match subcommand {
        Subcommand::Completions => completions::command(),
        Subcommand::Doctor => doctor::command(),
        Subcommand::Gpu => gpu::command(),
        Subcommand::Init => init::command(),
        Subcommand::Launcher => launcher::command(),
        Subcommand::Lint => lint::command(),
        Subcommand::Premerge => premerge::command(),
        Subcommand::Report => html_report::command(),
    }
}

/// A run that is refused for its arguments must not leave an earlier run's reports either.
fn parse_run(args: Vec<String>) -> anyhow::Result<options::Options> {
    let clear = report_options::clear_despite_bad_arguments;
    let args = raw_arguments::expand(args.clone()).inspect_err(|_| clear(args))?;
    options::parse(args.clone()).inspect_err(|error| {
        // `--help` and `--version` are no mistakes.
        if error.downcast_ref().is_none_or(clap::Error::use_stderr) {
            clear(args);
        }
    })
}
