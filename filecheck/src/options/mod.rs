//! Turns the command line, `FILECHECK_OPTS` and response files into typed options.

mod flags;
mod values;
mod words;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use values::CommandLine;
pub(crate) use values::{DumpFilter, DumpInput, Options, Request, is_prefix_character};
use words::ExpansionError;

use crate::limits::Limit;
use crate::printer::bytes;

pub(crate) const HELP: &str = include_str!("help.txt");
pub(crate) const VERSION: &str =
    concat!("rlit FileCheck ", env!("CARGO_PKG_VERSION"), ", after LLVM 22");

/// Replaces each `@file` as all of LLVM's programs do. None if a file exists and cannot be used.
pub fn with_response_files(words: Vec<Vec<u8>>, cwd: &Path) -> Option<Vec<Vec<u8>>> {
    words::expand_response_files(words, cwd).ok()
}

pub(crate) fn parse(args: &[OsString], env_options: Option<&OsStr>, cwd: &Path) -> CommandLine {
    let mut args = args.iter().map(|arg| arg.as_encoded_bytes().to_vec());
    let program = args.next().unwrap_or_else(|| b"FileCheck".to_vec());
    let mut words = env_options.map_or_else(Vec::new, |text| words::split(text.as_encoded_bytes()));
    words.extend(args);
    let refuse = |request, errors| CommandLine { request, options: Options::default(), errors };
    let mut command_line = match words::expand_response_files(words, cwd) {
        Ok(words) => flags::parse(&program, &words),
        // LLVM goes on as if it had no arguments.
        Err(ExpansionError::Unreadable(why)) => {
            return refuse(Request::BadValue, bytes!(why, "\n", Options::default().errors()));
        }
        Err(ExpansionError::ReadFailed(why)) => {
            return refuse(Request::ReadFailed, bytes!(why, "\n"));
        }
        Err(ExpansionError::TooMany(name)) => {
            return refuse(
                Request::OverLimit,
                bytes!(name, ": error: ", Limit::ResponseFiles.to_string(), "\n"),
            );
        }
    };
    if command_line.request == Request::Check {
        if command_line.options.dump_input() == DumpInput::Help {
            command_line.request = Request::DumpHelp;
        } else if let errors @ [_, ..] = &command_line.options.errors()[..] {
            return refuse(Request::BadValue, errors.to_vec());
        }
    }
    command_line
}
