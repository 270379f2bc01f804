//! `rlit gpu list | run | judge`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser};
use cuda::check::{self, Checker, Observations, Report};
use cuda::{FindingKind, Inventory, devices};
use suite::diagnostics::say;
use system::text;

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
}

#[derive(Debug, Args)]
struct Judging {
    /// Succeed only if exactly these kinds are found
    #[arg(long, value_enum, value_name = "KIND,...", value_delimiter = ',')]
    expect: Vec<FindingKind>,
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

pub fn run(args: Vec<String>) -> Result<u8> {
    match GpuCommand::try_parse_from(args)? {
        GpuCommand::List => report::print(&Inventory::find().to_string())?,
        GpuCommand::AskDriver => {
            report::print(&format!("\n{}\n", serde_json::to_string(&devices::ask_driver())?))?
        }
        GpuCommand::Run { checker, keep, judging, command } => {
            let options = check::CheckOptions {
                checker,
                command,
                is_strict: judging.strict,
                keep_in: keep.as_deref().map(text::to_path),
            };
            let report = judging.report(checker, options.run())?;
            // Standard output is the program's.
            say(&report);
            return Ok(report.exit_code());
        }
        GpuCommand::Judge { judging, traces } => {
            let traces: Vec<PathBuf> = traces.iter().map(|trace| text::to_path(trace)).collect();
            let report =
                judging.report(Checker::Tracer, check::judge_kept(&traces, judging.strict))?;
            report::print(&format!("{report}\n"))?;
            return Ok(report.exit_code());
        }
    }
    Ok(0)
}

impl Judging {
    fn report(&self, checker: Checker, observations: Observations) -> Result<Report> {
        let report = Report::new(checker, observations, self.expect.iter().copied().collect());
        if let Some(file) = &self.json {
            std::fs::write(text::to_path(file), serde_json::to_string_pretty(&report)? + "\n")
                .with_context(|| format!("cannot write {file}"))?;
        }
        Ok(report)
    }
}
