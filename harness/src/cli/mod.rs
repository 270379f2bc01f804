//! Turns arguments into typed options, and errors into messages and exit codes.

mod abbreviations;
mod completions;
mod doctor;
mod flags;
mod gpu;
mod html_report;
mod init;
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
mod watch;

use std::io;

use suite::config::ConfigError;
use suite::diagnostics::say;
use suite::list::ListError;

const TESTS_FAILED: u8 = 1;
/// The run itself went wrong.
const TROUBLE: u8 = 2;
/// What a shell reports for a program that SIGPIPE has ended.
const OUTPUT_CLOSED: u8 = 141;

struct Subcommand {
    name: &'static str,
    about: &'static str,
    /// Its flags, for completions.
    command: fn() -> clap::Command,
    /// Takes the arguments from the subcommand's name on, and gives the exit code.
    run: fn(Vec<String>) -> anyhow::Result<u8>,
}

/// Only the first argument can be one of these, so a folder of such a name is written `./name`.
const SUBCOMMANDS: &[Subcommand] = &[
    Subcommand {
        name: "completions",
        about: "Print a shell's tab completions for rlit",
        command: completions::command,
        run: completions::run,
    },
    Subcommand {
        name: "doctor",
        about: "Show the tools and features that a suite finds and lacks",
        command: doctor::command,
        run: doctor::run,
    },
    Subcommand {
        name: "gpu",
        about: "List CUDA devices, and check CUDA programs for leaks",
        command: gpu::command,
        run: gpu::run,
    },
    Subcommand {
        name: "init",
        about: "Start a suite, with an example test",
        command: init::command,
        run: init::run,
    },
    Subcommand {
        name: "launcher",
        about: "Print a Python script that starts rlit, for CMake",
        command: launcher::command,
        run: launcher::run,
    },
    Subcommand {
        name: "lint",
        about: "Find checks that can never fail",
        command: lint::command,
        run: lint::run,
    },
    Subcommand {
        name: "premerge",
        about: "Tell a pull request's author which failures are theirs",
        command: premerge::command,
        run: premerge::run,
    },
    Subcommand {
        name: "report",
        about: "Write results as an HTML page",
        command: html_report::command,
        run: html_report::run,
    },
];

pub fn main(mut args: Vec<String>) -> u8 {
    let outcome =
        match SUBCOMMANDS.iter().find(|known| args.get(1).is_some_and(|first| first == known.name))
        {
            Some(subcommand) => (subcommand.run)(args.split_off(1)),
            None => parse_run(args).and_then(run_tests::run),
        };
    outcome.unwrap_or_else(|error| explain(&error))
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

fn explain(error: &anyhow::Error) -> u8 {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        _ = usage.print();
        return if usage.use_stderr() { TROUBLE } else { 0 };
    }
    match (error.downcast_ref(), error.downcast_ref::<io::Error>()) {
        (Some(ListError::Config(ConfigError::Exit(code))), _) => *code,
        // These two are in lit's words.
        (Some(reported @ ListError::Reported(_)), _) => {
            say(reported);
            TROUBLE
        }
        (Some(none @ ListError::NoTests), _) => {
            say(format_args!("error: {none}"));
            TROUBLE
        }
        (_, Some(error)) if error.kind() == io::ErrorKind::BrokenPipe => OUTPUT_CLOSED,
        _ => {
            say(format_args!("rlit: error: {error:#}"));
            TROUBLE
        }
    }
}
