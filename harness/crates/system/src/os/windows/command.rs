//! Gives a program its command line and environment.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::os::{Environment, ProcessSettings};
use crate::text;

/// In UTF-16 units, for the whole command line.
const MAX_LENGTH: usize = 32_767;

pub(super) fn command(
    program: &Path,
    args: &[String],
    environment: &Environment,
) -> io::Result<Command> {
    let mut command = Command::new(program);
    let args = args.get(1..).unwrap_or_default();
    let is_batch = program
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("bat") || end.eq_ignore_ascii_case("cmd"));
    let mut length = program.as_os_str().len() + 3;
    for arg in args {
        let spelling = quoted(arg);
        length += spelling.encode_utf16().count() + 1;
        // cmd has other rules, which the standard library knows.
        if is_batch {
            command.arg(text::to_os(arg))
        } else {
            command.raw_arg(text::to_os(&spelling))
        };
    }
    if length > MAX_LENGTH {
        let cause = format!(
            "the command line has {length} characters, over Windows's limit of {MAX_LENGTH}; use a response file"
        );
        return Err(io::Error::other(cause));
    }
    command
        .env_clear()
        .envs(environment.iter().map(|(name, value)| (text::to_os(name), text::to_os(value))));
    Ok(command)
}

/// By the C runtime's rules. MSYS programs also need quotes around `[` and `;`, as lit gives them.
fn quoted(arg: &str) -> String {
    if !arg.is_empty() && !arg.contains([' ', '\t', '"', '[', ';']) {
        return arg.to_owned();
    }
    // Backslashes are doubled only before a quote.
    let doubled = |piece: &str| format!("{piece}{}", &piece[piece.trim_end_matches('\\').len()..]);
    format!("\"{}\"", arg.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}

/// Runs a program with rlit's own folder and streams, and gives its status.
pub fn run_in_foreground(
    program: &Path,
    args: &[String],
    environment: &Environment,
    _: &ProcessSettings,
) -> io::Result<i32> {
    Ok(command(program, args, environment)?.status()?.code().unwrap_or(super::KILLED))
}
