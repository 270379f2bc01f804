//! `rlit report FILE...`

use anyhow::{Result, ensure};
use authoring::explain;
use clap::parser::ValueSource;
use clap::{CommandFactory, Parser};
use premerge::page;
use results::{InputLine, formats};
use suite::diagnostics::say;
use system::output_file::OutputFile;
use system::{paths, text};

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
    // Before reading, so that no earlier page is left to be taken for this one.
    make_way(&file, &input)?;
    let platforms = input.read(&matches)?;
    let page = page::render(&platforms, &title, mark_differences);
    file.write(|out| out.write_all(page.as_bytes()))?;
    results_input::warn_of_problems(&platforms);
    say(format_args!("rlit: wrote {output}"));
    Ok(0)
}

/// Removes the file that the page replaces, unless that is an input or other results.
fn make_way(file: &OutputFile, input: &InputFlags) -> Result<()> {
    let (old, name) = (file.start(), file.0.display());
    if !file.0.is_file() {
        return Ok(());
    }
    let is_page = page::is_page(&old);
    // A page is an input only if it is named, and not by lying in an input folder.
    let is_in_folder = paths::real(&file.0).parent().is_some_and(|folder| input.includes(folder));
    let is_input = input.includes(&file.0) && !(is_page && is_in_folder);
    ensure!(!is_input, "{name} is an input; write the page to another file");
    if is_page {
        return Ok(file.clear()?);
    }
    // Such as a hard link to an input, or the first match of `-o *.xml`.
    ensure!(!formats::is_report(&old), "{name} holds test results; write the page to another file");
    file.check_writable()?;
    if !old.is_empty() {
        // `clear` would empty a file that it cannot remove, and with it a hard link's other names.
        std::fs::remove_file(paths::real(&file.0)).map_err(|error| file.error(error))?;
    }
    Ok(())
}

fn mark_differences(lines: &[InputLine]) -> Vec<Vec<(String, bool)>> {
    let marked = explain::mark_differences(lines, str::to_owned);
    marked.iter().map(|line| line.runs(0, usize::MAX)).collect()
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
