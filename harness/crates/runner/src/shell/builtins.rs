//! The commands that are part of the shell, most of them because they change its state.

use std::io::Write;
use std::path::Path;

use suite::shell::{EnvChange, Redirect, Word};
use system::os::Resource;
use system::{host, paths, text};

use super::context::State;
use super::error::Stop;
use super::glob;
use super::redirect::{self, ErrorStream};
use crate::tools;

const NAMES: [&str; 11] =
    [":", "@echo", "cd", "echo", "export", "mkdir", "popd", "pushd", "rm", "ulimit", "umask"];

pub fn is_builtin(name: &str) -> bool {
    NAMES.contains(&name)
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
    let refuse = |why: &str| Err(Stop::Refused(format!("'{name}' {why}")));
    match (name, args) {
        (":", _) => {}
        ("echo" | "@echo", _) => return echo(name, args, redirects, &state.folder),
        ("mkdir" | "rm", _) => {
            let args = glob::expand_all(args, &state.folder)?;
            let command = tools::FileCommand::parse(name, &args)
                .map_err(|error| Stop::Refused(error.to_string()))?;
            let stderr = command.run(&state.folder).map_err(|trouble| {
                Stop::Fault(format!("{name} could not do its work: {trouble}"))
            })?;
            return Ok(Printed { stderr, ..Printed::default() });
        }
        ("cd", [folder]) => change_folder(state, literal(name, folder)?),
        ("pushd", [folder]) => {
            state.saved_folders.push(state.folder.clone());
            change_folder(state, literal(name, folder)?);
        }
        ("popd", []) => {
            let empty = || Stop::Refused("popd: directory stack empty".to_owned());
            state.folder = state.saved_folders.pop().ok_or_else(empty)?;
        }
        ("popd", _) => return refuse("does not support arguments"),
        ("export", [_]) => {
            let mut changes = Vec::new();
            EnvChange::read(args, &mut changes)?;
            changes.iter().for_each(|change| change.apply(&mut state.environment));
        }
        ("umask" | "ulimit", _) if !host::HAS_PROCESS_SETTINGS => {
            return refuse("not supported on this system");
        }
        ("umask", [mask]) => state.settings.umask = Some(number(name, mask, 8)? as u32),
        ("ulimit", [option, limit]) => set_limit(state, &option.text, limit)?,
        ("ulimit", _) => return refuse("requires two arguments"),
        _ => return refuse("supports only one argument"),
    }
    Ok(Printed::default())
}

fn literal<'a>(command: &str, word: &'a Word) -> Result<&'a str, Stop> {
    match word.is_glob {
        true => {
            Err(Stop::Fault(format!("'{command}' takes no wildcard; put {} in quotes", word.text)))
        }
        false => Ok(&word.text),
    }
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

fn set_limit(state: &mut State, option: &str, limit: &Word) -> Result<(), Stop> {
    let limit = (limit.text != "unlimited").then(|| number("ulimit", limit, 10)).transpose()?;
    let (resource, unit) = match option {
        "-v" => (Resource::AddressSpace, 1024),
        "-s" => (Resource::Stack, 1024),
        "-n" => (Resource::OpenFiles, 1),
        "-f" => (Resource::FileSize, 1),
        _ => return Err(Stop::Refused(format!("'ulimit' does not support option: {option}"))),
    };
    state.settings.limits.insert(resource, limit.map(|limit| limit.saturating_mul(unit)));
    Ok(())
}

fn echo(name: &str, args: &[Word], redirects: &[Redirect], folder: &Path) -> Result<Printed, Stop> {
    let streams = redirect::open(redirects, folder)?;
    if streams.stdin.is_some() || !matches!(streams.stderr, ErrorStream::Own) {
        return Err(Stop::Refused(format!("stdin and stderr redirects not supported for {name}")));
    }
    let stdout = tools::echo_alone(&glob::expand_all(args, folder)?)
        .map_err(|error| Stop::Fault(error.to_string()))?;
    let Some(mut file) = streams.stdout else {
        return Ok(Printed { stdout, ..Printed::default() });
    };
    file.write_all(&stdout)
        .map_err(|error| Stop::Fault(format!("echo cannot write: {}", text::cause(&error))))?;
    Ok(Printed::default())
}
