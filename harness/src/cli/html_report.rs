//! `rlit report FILE...`

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};
use premerge::page;
use suite::diagnostics::say;
use system::text;

use super::results_input::{self, InputFlags};

/// Writes the results as one self-contained HTML page.
#[derive(Debug, Parser)]
#[command(name = "rlit report", bin_name = "rlit report", max_term_width = 110)]
struct Flags {
    /// Where to write the page
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: String,
    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "Test results")]
    title: String,
    #[command(flatten)]
    input: InputFlags,
}

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    let (Flags { output, title, input }, matches) = results_input::parse(args)?;
    let platforms = input.read(&matches)?;
    let written = std::fs::write(text::to_path(&output), page::render(&platforms, &title));
    written.map_err(|error| anyhow!("cannot write {output}: {}", text::cause(&error)))?;
    results_input::warn_of_problems(&platforms);
    say(format_args!("rlit: wrote {output}"));
    Ok(0)
}
