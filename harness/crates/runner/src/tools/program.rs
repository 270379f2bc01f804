//! The built-in tools as programs: for the external shell, for `xargs FileCheck`, and under `ulimit`.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;

use system::os::{self, Environment, ProcessSettings};
use system::{paths, text};

use super::not::Not;
use super::{Call, Outcome, Tool};

/// `rlit --builtin NAME ARGS...` is how rlit starts one of its own tools.
pub const BUILTIN_FLAG: &str = "--builtin";

/// Runs the tool that `args` ask for, by the program's name or with `BUILTIN_FLAG`, if they do.
pub fn run_as_program(args: &[String]) -> Option<i32> {
    let args = if args.get(1).is_some_and(|flag| flag == BUILTIN_FLAG) { &args[2..] } else { args };
    let name = text::from_os(text::to_path(args.first()?).file_stem()?);
    let tool = Tool::named(&name);
    if tool == Some(Tool::FileCheck) {
        let args: Vec<_> = args.iter().map(|arg| text::to_os(arg)).collect();
        let status = filecheck::internals::run_in_this_process(&args);
        return Some(status.exit_code().map_or_else(|| std::process::abort(), i32::from));
    }
    if tool.is_none() && name != "not" {
        return None;
    }
    let environment = os::own_environment();
    let Some(tool) = tool else { return Some(not(&args[1..], environment)) };
    let mut stdout = io::stdout().lock();
    let outcome = tool.run(&mut Call {
        args,
        folder: &std::env::current_dir().unwrap_or_default(),
        environment: &environment,
        stdin: &mut io::stdin().lock(),
        stdout: &mut stdout,
        stderr: &mut io::stderr().lock(),
        cancel: &AtomicBool::new(false),
        may_decline: false,
    });
    Some(match (outcome, stdout.flush()) {
        (Outcome::Exit(0), Err(_)) => 1,
        (Outcome::Exit(status), _) => status,
        // `not` would take an exit code for a verdict; it does not take a crash for one.
        _ => std::process::abort(),
    })
}

fn not(args: &[String], mut environment: Environment) -> i32 {
    let (not, command) = Not::read(args);
    let Some(name) = command.first() else { return 1 };
    let found =
        if name.contains('/') { Some(text::to_path(name)) } else { paths::which_on_own_path(name) };
    let (status, message) = found.map_or_else(
        || (1, Not::not_found(name)),
        |program| {
            let mut settings = ProcessSettings::default();
            if not.expects_crash {
                Not::quieten_crash(&mut environment, &mut settings);
            }
            not.judge(
                os::run_in_foreground(&program, command, &environment, &settings)
                    .map_err(|e| text::cause(&e)),
            )
        },
    );
    _ = io::stderr().write_all(&text::encode(&message));
    status
}
