//! `rlit launcher`: CMake runs `LLVM_EXTERNAL_LIT` through Python, so that must be a Python file.

use anyhow::Result;
use clap::{CommandFactory, Parser};
use system::text;

use crate::report;

/// As the wheel installs it.
const SCRIPT: &str = include_str!("../../python/wheel/scripts/rlit-launcher.py");

/// Prints a Python script that starts this rlit, to name in CMake's LLVM_EXTERNAL_LIT.
#[derive(Parser)]
#[command(bin_name = "rlit launcher", max_term_width = 110)]
struct Flags {}

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    Flags::try_parse_from(args)?;
    let rlit = text::quoted(&text::from_os(std::env::current_exe()?));
    let script = SCRIPT.replacen("#!python", "#!/usr/bin/env python3", 1);
    report::print(&script.replacen("RLIT = \"\"", &format!("RLIT = {rlit}"), 1))?;
    Ok(0)
}
