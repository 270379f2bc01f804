//! `rlit report FILE...`

use anyhow::{Result, ensure};
use clap::parser::ValueSource;
use clap::{CommandFactory, Parser};
use premerge::page;
use suite::diagnostics::say;
use system::output_file::OutputFile;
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
    let (Flags { output, title, input }, matches) = results_input::parse(args.clone())
        .inspect_err(|error| {
            if error.downcast_ref().is_none_or(clap::Error::use_stderr) {
                clear_despite_bad_arguments(&args);
            }
        })?;
    let file = OutputFile(text::to_path(&output));
    let old = file.start();
    ensure!(
        old.is_empty() || page::is_page(&old) || !input.includes(&file.0),
        "{output} is an input; write the page to another file"
    );
    // Before reading, or the old page in an input folder would be taken for results.
    file.clear()?;
    let platforms = input.read(&matches)?;
    file.write(|out| out.write_all(page::render(&platforms, &title).as_bytes()))?;
    results_input::warn_of_problems(&platforms);
    say(format_args!("rlit: wrote {output}"));
    Ok(0)
}

/// Removes the earlier page that a refused command line names.
fn clear_despite_bad_arguments(args: &[String]) {
    let mut command = command().ignore_errors(true);
    let flags = super::report_options::each_flag_alone(args, &mut command);
    let is_given =
        |flag: &&clap::ArgMatches| flag.value_source("output") == Some(ValueSource::CommandLine);
    if let Some(path) =
        flags.iter().rfind(is_given).and_then(|flag| flag.get_one::<String>("output"))
    {
        let file = OutputFile(text::to_path(path));
        if page::is_page(&file.start()) {
            _ = file.clear();
        }
    }
}
