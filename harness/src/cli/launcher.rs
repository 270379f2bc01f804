//! `rlit launcher`: CMake runs `LLVM_EXTERNAL_LIT` through Python, so that must be a Python file.

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::{report, text};

/// Prints a Python script that starts this rlit, to name in CMake's LLVM_EXTERNAL_LIT.
#[derive(Parser)]
#[command(bin_name = "rlit launcher")]
struct Flags {}

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    Flags::try_parse_from(args)?;
    let rlit = text::quoted(&text::from_os(std::env::current_exe()?));
    report::print(&include_str!("../../python/launcher.py").replace("\"rlit\"", &rlit))?;
    Ok(0)
}
