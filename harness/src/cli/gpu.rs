//! `rlit gpu list | run | judge`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser};
use cuda::check::{self, CheckedRun, Checker, CheckerOptions, Expectation, Observations, Report};
use cuda::{Inventory, devices};
use suite::diagnostics::say;
use system::{os, text, trouble};

use super::gpu_options;
use crate::report;

/// Lists CUDA devices, and checks CUDA programs for leaks and for misuse after a reset.
#[derive(Debug, Parser)]
#[command(name = "rlit gpu", bin_name = "rlit gpu", max_term_width = 110)]
enum GpuCommand {
    /// Show each device and tool, or why it is missing
    List,
    /// Run a program, and judge its use of CUDA
    Run {
        /// What watches the program
        #[arg(long, value_enum, value_name = "NAME", default_value = "tracer")]
        checker: Checker,
        /// Give compute-sanitizer an argument
        #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
        sanitizer_arg: Vec<String>,
        /// Copy the traces, or compute-sanitizer's log, to this folder
        #[arg(long, value_name = "FOLDER")]
        keep: Option<String>,
        #[command(flatten)]
        judging: Judging,
        /// The program and its arguments
        #[arg(value_name = "PROGRAM", required = true, last = true)]
        command: Vec<String>,
    },
    /// Judge traces that `run --keep` has saved; needs no CUDA
    Judge {
        #[command(flatten)]
        judging: Judging,
        /// Trace files, or folders of them
        #[arg(value_name = "TRACE", required = true)]
        traces: Vec<String>,
    },
    #[command(name = devices::ASK_DRIVER, hide = true)]
    AskDriver,
    #[command(name = check::RESTORE_STATUS, hide = true)]
    RestoreStatus(Wrapped),
    #[command(name = check::RECORD_STATUS, hide = true)]
    RecordStatus(Wrapped),
}

#[derive(Debug, Args)]
struct Wrapped {
    #[arg(required = true, last = true)]
    command: Vec<String>,
}

#[derive(Debug, Args)]
struct Judging {
    /// Succeed only if exactly these kinds are found; leak=3 also gives a count, and leak=4096B a size
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    expect: Vec<Expectation>,
    /// The findings that are known
    #[arg(long, value_name = "FILE")]
    suppressions: Option<String>,
    /// End with a suppressions file that matches the findings
    #[arg(long)]
    print_suppressions: bool,
    /// Count memory that only a reset released as a leak
    #[arg(long)]
    strict: bool,
    /// Also write the findings as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<String>,
}

pub fn command() -> clap::Command {
    GpuCommand::command()
}

/// In a test, whatever keeps a program from being checked makes that test UNRESOLVED. An exit code
/// alone would satisfy `not`, `!` and XFAIL.
pub fn run(args: Vec<String>) -> Result<u8> {
    try_run(args).inspect_err(|error| {
        // `--help` is no mistake.
        if error.downcast_ref().is_none_or(clap::Error::use_stderr) {
            trouble::raise();
        }
    })
}

fn try_run(args: Vec<String>) -> Result<u8> {
    match GpuCommand::try_parse_from(args)? {
        GpuCommand::List => report::print(&Inventory::find().to_string())?,
        GpuCommand::AskDriver => {
            report::print(&format!("\n{}\n", serde_json::to_string(&devices::ask_driver())?))?
        }
        GpuCommand::RestoreStatus(Wrapped { command }) => {
            os::exit_like(check::restore_status(&command)?)
        }
        GpuCommand::RecordStatus(Wrapped { command }) => {
            check::record_status(&command).with_context(|| format!("cannot run {}", command[0]))?
        }
        GpuCommand::Run { checker, sanitizer_arg, keep, judging, command } => {
            let is_strict = judging.strict;
            let options = CheckerOptions { checker, sanitizer_args: sanitizer_arg, is_strict };
            let run = CheckedRun { options, command, keep_in: keep.as_deref().map(text::to_path) };
            let (text, judged) = judging.judge(checker, || run.run())?;
            if judged.is_checked() {
                check::note_own_check(checker);
            }
            // Standard output is the program's.
            say(text);
            return Ok(judged.exit_code());
        }
        GpuCommand::Judge { judging, traces } => {
            let traces: Vec<PathBuf> = traces.iter().map(|trace| text::to_path(trace)).collect();
            let observe = || check::judge_kept(&traces, judging.strict);
            let (text, judged) = judging.judge(Checker::Tracer, observe)?;
            report::print(&format!("{text}\n"))?;
            return Ok(judged.exit_code());
        }
    }
    Ok(0)
}

impl Judging {
    /// Gives the text to print, and the report.
    fn judge(
        &self,
        checker: Checker,
        observe: impl FnOnce() -> Observations,
    ) -> Result<(String, Report)> {
        let suppressions = gpu_options::suppressions(self.suppressions.as_deref())?;
        let expected = self.expect.iter().copied().collect();
        let report = Report::new(checker, observe(), expected, &suppressions);
        if !report.is_checked() {
            trouble::raise();
        }
        if let Some(file) = &self.json {
            std::fs::write(text::to_path(file), serde_json::to_string_pretty(&report)? + "\n")
                .with_context(|| format!("cannot write {file}"))?;
        }
        let mut text = report.to_string();
        if self.print_suppressions {
            text.extend(["\n", report.suppressions_file().trim_end()]);
        }
        Ok((text, report))
    }
}
