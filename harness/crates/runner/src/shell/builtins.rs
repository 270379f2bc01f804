//! The commands that are part of the shell, most of them because they change its state.

use std::io::Write;

use suite::shell::{EnvChange, Prefixes, Redirect, Word};
use system::os::Resource;
use system::{host, paths, text};

use super::context::State;
use super::error::Stop;
use super::{glob, redirect};
use crate::tools::{self, FileCommand};

pub(super) const NAMES: [&str; 11] =
    [":", "@echo", "cd", "echo", "export", "mkdir", "popd", "pushd", "rm", "ulimit", "umask"];

/// Whether the shell runs the command `name` itself. It refuses to where only a program would do.
pub fn is_builtin(name: &str, prefixes: &Prefixes<'_>, is_piped: bool) -> Result<bool, Stop> {
    if !NAMES.contains(&name) || (name == "echo" && is_piped) {
        return Ok(false);
    }
    Err(Stop::Refused(if prefixes.env.is_some() {
        format!("Error: 'env' cannot call '{name}'")
    } else if prefixes.expects_crash() {
        format!("Error: 'not --crash' cannot call '{name}'")
    } else if is_piped {
        format!("Unsupported: '{name}' cannot be part of a pipeline")
    } else {
        return Ok(true);
    }))
}

/// A built-in command whose arguments have been read, for the shell and for `--print-script` alike.
pub enum Builtin<'a> {
    /// `:`
    Nothing,
    Echo,
    /// `mkdir` or `rm`. Wildcards can supply their options, so `file_command` reads those later.
    Files,
    Cd(&'a str),
    Pushd(&'a str),
    Popd,
    Export(Vec<EnvChange<'a>>),
    Umask(u32),
    /// A size is in bytes; None is `unlimited`.
    Ulimit(Resource, Option<u64>),
}

impl<'a> Builtin<'a> {
    pub fn parse(name: &str, args: &'a [Word]) -> Result<Self, Stop> {
        let refuse = |why: &str| Err(Stop::Refused(format!("'{name}' {why}")));
        Ok(match (name, args) {
            (":", _) => Self::Nothing,
            ("echo" | "@echo", _) => Self::Echo,
            ("mkdir" | "rm", _) => Self::Files,
            ("cd", [folder]) => Self::Cd(literal(name, folder)?),
            ("pushd", [folder]) => Self::Pushd(literal(name, folder)?),
            ("popd", []) => Self::Popd,
            ("popd", _) => return refuse("does not support arguments"),
            ("export", [_]) => {
                let mut changes = Vec::new();
                EnvChange::read(args, &mut changes)?;
                Self::Export(changes)
            }
            ("umask" | "ulimit", _) if !host::HAS_PROCESS_SETTINGS => {
                return refuse("not supported on this system");
            }
            ("umask", [mask]) => Self::Umask(number(name, mask, 8)? as u32),
            ("ulimit", [option, limit]) => parse_ulimit(&option.text, limit)?,
            ("ulimit", _) => return refuse("requires two arguments"),
            _ => return refuse("supports only one argument"),
        })
    }
}

/// Reads the arguments of `mkdir` or `rm`.
pub fn file_command<'a>(name: &str, args: &'a [String]) -> Result<FileCommand<'a>, Stop> {
    FileCommand::parse(name, args).map_err(|error| Stop::Refused(error.to_string()))
}

/// What `echo` alone prints.
pub fn echo_output(name: &str, args: &[String], redirects: &[Redirect]) -> Result<Vec<u8>, Stop> {
    if redirect::changes_input_or_error(redirects)? {
        return Err(Stop::Refused(format!("stdin and stderr redirects not supported for {name}")));
    }
    tools::echo_alone(args).map_err(|error| Stop::Fault(error.to_string()))
}

#[derive(Default)]
pub struct Printed {
    pub stdout: Vec<u8>,
    /// The command has failed if there is any.
    pub stderr: String,
}

pub fn run(
    name: &str,
    args: &[Word],
    redirects: &[Redirect],
    state: &mut State,
) -> Result<Printed, Stop> {
    let mut printed = Printed::default();
    match Builtin::parse(name, args)? {
        Builtin::Nothing => {}
        Builtin::Echo => {
            let streams = redirect::open(redirects, &state.folder)?;
            let output = echo_output(name, &glob::expand_all(args, &state.folder)?, redirects)?;
            match streams.stdout {
                Some(mut file) => file.write_all(&output).map_err(|error| {
                    Stop::Fault(format!("echo cannot write: {}", text::cause(&error)))
                })?,
                None => printed.stdout = output,
            }
        }
        Builtin::Files => {
            let args = glob::expand_all(args, &state.folder)?;
            printed.stderr = file_command(name, &args)?.run(&state.folder).map_err(|trouble| {
                Stop::Fault(format!("{name} could not do its work: {trouble}"))
            })?;
        }
        Builtin::Cd(folder) => change_folder(state, folder),
        Builtin::Pushd(folder) => {
            state.saved_folders.push(state.folder.clone());
            change_folder(state, folder);
        }
        Builtin::Popd => {
            let empty = || Stop::Refused("popd: directory stack empty".to_owned());
            state.folder = state.saved_folders.pop().ok_or_else(empty)?;
        }
        Builtin::Export(changes) => {
            changes.iter().for_each(|change| change.apply(&mut state.environment));
        }
        Builtin::Umask(mask) => state.settings.umask = Some(mask),
        Builtin::Ulimit(resource, limit) => _ = state.settings.limits.insert(resource, limit),
    }
    Ok(printed)
}

fn literal<'a>(command: &str, word: &'a Word) -> Result<&'a str, Stop> {
    if word.is_glob {
        let pattern = &word.text;
        return Err(Stop::Fault(format!("'{command}' takes no wildcard; put {pattern} in quotes")));
    }
    Ok(&word.text)
}

/// A folder that does not exist is the next command's error, as in lit.
fn change_folder(state: &mut State, name: &str) {
    let named = text::to_path(name);
    state.folder =
        if named.is_absolute() { named } else { paths::identity(&state.folder.join(named)) };
}

fn number(command: &str, word: &Word, radix: u32) -> Result<u64, Stop> {
    u64::from_str_radix(&word.text, radix).map_err(|_| {
        let shown = text::quoted(&word.text);
        Stop::Refused(format!(
            "Error: '{command}': invalid literal for int() with base {radix}: {shown}"
        ))
    })
}

fn parse_ulimit(option: &str, limit: &Word) -> Result<Builtin<'static>, Stop> {
    let limit = (limit.text != "unlimited").then(|| number("ulimit", limit, 10)).transpose()?;
    let (resource, unit) = match option {
        "-v" => (Resource::AddressSpace, 1024),
        "-s" => (Resource::Stack, 1024),
        "-n" => (Resource::OpenFiles, 1),
        "-f" => (Resource::FileSize, 1),
        _ => return Err(Stop::Refused(format!("'ulimit' does not support option: {option}"))),
    };
    Ok(Builtin::Ulimit(resource, limit.map(|limit| limit.saturating_mul(unit))))
}
