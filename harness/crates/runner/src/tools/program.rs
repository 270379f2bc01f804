//! The built-in tools as programs: for the external shell, for `xargs FileCheck`, and for a call
//! that needs a process of its own.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::AtomicBool;

use system::os::{self, ProcessSettings};
use system::{host, paths, text, trouble};

use super::call::{Call, ToolStatus, Trouble};
use super::not::Not;
use super::tool::Tool;

/// `rlit --builtin NAME ARGS...` is how rlit starts one of its own tools.
pub const BUILTIN_FLAG: &str = "--builtin";

/// Runs the tool that `args` ask for, by the program's name or with `BUILTIN_FLAG`, if they do.
pub fn run_as_program(args: &[String]) -> Option<i32> {
    let args = if args.get(1).is_some_and(|flag| flag == BUILTIN_FLAG) { &args[2..] } else { args };
    let name = host::program_name(args.first()?);
    let tool = Tool::named(name);
    if tool.is_none() && name != "not" {
        return None;
    }
    trouble::raise_on_abort();
    match tool.map_or_else(|| not(&args[1..]), |tool| run(tool, args)) {
        Ok(status) => Some(status),
        Err(cause) => {
            let message = format!("{name} could not do its work: {cause}\n");
            _ = io::stderr().write_all(&text::encode(&message));
            trouble::raise();
            // `not` would take an exit code for an answer; it does not take a crash for one.
            os::crash()
        }
    }
}

fn run(tool: Tool, args: &[String]) -> Result<i32, Trouble> {
    let status = tool.run(Call {
        args,
        folder: &std::env::current_dir().unwrap_or_default(),
        environment: &os::own_environment(),
        stdin: &mut io::stdin().lock(),
        stdout: &mut io::stdout().lock(),
        stderr: &mut io::stderr().lock(),
        stderr_is_terminal: io::stderr().is_terminal(),
        cancel: &AtomicBool::new(false),
        may_decline: false,
    });
    match status {
        ToolStatus::Exit(status) => Ok(status),
        ToolStatus::Trouble(trouble) => Err(trouble),
        // The call allows neither.
        ToolStatus::Declined | ToolStatus::Cancelled => Err(Trouble::Panic),
    }
}

fn not(args: &[String]) -> Result<i32, Trouble> {
    let (not, command) = Not::read(args);
    let Some(name) = command.first() else { return Ok(1) };
    let (mut environment, mut settings) = (os::own_environment(), ProcessSettings::default());
    let path = name.contains('/').then(|| text::to_path(name));
    let found = path.or_else(|| paths::find_program(name, &environment));
    if not.expects_crash {
        Not::quieten_crash(&mut environment, &mut settings);
    }
    let ran =
        found.map(|program| os::run_in_foreground(&program, command, &environment, &settings));
    let (status, message) = match ran {
        None => (1, Not::not_found(name)),
        Some(Ok(status)) => not.judge(status),
        Some(Err(error)) if os::is_exhaustion(&error) => return Err(error.into()),
        Some(Err(error)) => not.judge_abnormal(&text::cause(&error)),
    };
    io::stderr().write_all(&text::encode(&message))?;
    Ok(status)
}
