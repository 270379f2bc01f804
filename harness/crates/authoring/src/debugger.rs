//! Starts a test's command under a debugger, with the folder, environment and input that it had.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use runner::run::Stopped;
use suite::shell::Word;
use system::text::{self, shell_word};
use system::{os, paths};

/// The first of these that is installed is the default.
const DEBUGGERS: [&str; 2] = ["gdb", "lldb"];
/// gdb has `$SHELL` read the arguments, and they are quoted for this one.
const SHELL: &str = "/bin/sh";

/// The user's command for a debugger, or for any program that runs another.
#[derive(Debug)]
pub struct Debugger {
    program: PathBuf,
    /// With the program's name first.
    words: Vec<String>,
}

/// Why no debugger starts.
#[derive(Debug, thiserror::Error)]
pub enum DebuggerError {
    #[error(
        "neither gdb nor lldb is on PATH; install one, or name another with --debugger=COMMAND"
    )]
    NoDefault,
    #[error("{} is not a command", text::quoted(.0))]
    NoCommand(String),
    #[error("{} is not on PATH", text::quoted(.0))]
    NotFound(String),
    #[error("cannot use {}: {}", paths::shown(.0), text::cause(.1))]
    Io(PathBuf, io::Error),
}

impl Debugger {
    /// `command` has a shell's quotes.
    pub fn find(command: Option<&str>) -> Result<Self, DebuggerError> {
        let Some(command) = command else {
            let found = DEBUGGERS.iter().find_map(|name| Self::find(Some(name)).ok());
            return found.ok_or(DebuggerError::NoDefault);
        };
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| DebuggerError::NoCommand(command.to_owned()))?;
        let program = if words[0].contains(std::path::is_separator) {
            paths::program_at(&text::to_path(&words[0]))
        } else {
            paths::which_on_own_path(&words[0])
        };
        Ok(Self {
            program: program.ok_or_else(|| DebuggerError::NotFound(words[0].clone()))?,
            words,
        })
    }

    /// Gives the debugger rlit's terminal, and waits for its end.
    pub fn start(&self, stopped: &Stopped) -> Result<(), DebuggerError> {
        let mut command = os::std_command(&self.program);
        command.current_dir(&stopped.invocation.folder);
        let place_of =
            |name| self.words.iter().position(|it| is_debugger(it, name)).map(|at| at + 1);
        let (program, args) = (text::from_os(&stopped.program), &stopped.invocation.args[1..]);
        let mut words = self.words.clone();
        // rlit's settings come first, so that the user's `-ex run` has them.
        if let Some(at) = place_of("gdb") {
            words.splice(at..at, gdb_settings(stopped));
            words.push(program);
            command.envs(Path::new(SHELL).is_file().then_some(("SHELL", SHELL)));
        } else if let Some(at) = place_of("lldb") {
            words.splice(at..at, lldb_settings(stopped));
            words.extend(["--".to_owned(), program].into_iter().chain(args.iter().cloned()));
        } else {
            words.extend([program].into_iter().chain(args.iter().cloned()));
            pass_on_input_and_environment(&mut command, stopped)?;
        }
        let status = command.args(words[1..].iter().map(|word| text::to_os(word))).status();
        status.map(drop).map_err(|error| DebuggerError::Io(self.program.clone(), error))
    }
}

/// Such as `gdb-multiarch`, `rust-lldb` or `/usr/bin/cgdb`.
fn is_debugger(word: &str, name: &str) -> bool {
    !word.starts_with('-')
        && Word::plain(word).program().split('-').any(|part| part.ends_with(name))
}

/// gdb and lldb keep the user's environment and terminal, and give the test's to the program alone.
fn gdb_settings(stopped: &Stopped) -> Vec<String> {
    let quoted =
        |words: &[String]| words.iter().map(|it| shell_word(it)).collect::<Vec<_>>().join(" ");
    let (args, input) = (quoted(&stopped.invocation.args[1..]), text::from_os(&stopped.input));
    let settings = [
        format!("set exec-wrapper env -i {}", quoted(&assignments(stopped))),
        format!("set args {args} < {}", shell_word(&input)),
    ];
    settings.into_iter().flat_map(|setting| ["-ex".to_owned(), setting]).collect()
}

fn lldb_settings(stopped: &Stopped) -> Vec<String> {
    let quoted = |word: &String| format!("'{}'", word.replace('\'', "'\"'\"'"));
    let variables: Vec<_> = assignments(stopped).iter().map(quoted).collect();
    let settings = [
        "target.inherit-env false".to_owned(),
        format!("target.env-vars {}", variables.join(" ")),
        format!("target.input-path {}", quoted(&text::from_os(&stopped.input))),
    ];
    settings.iter().flat_map(|it| ["-O".to_owned(), format!("settings set {it}")]).collect()
}

/// For a program such as valgrind, which hands its own to the program that it runs.
fn pass_on_input_and_environment(
    command: &mut Command,
    stopped: &Stopped,
) -> Result<(), DebuggerError> {
    let input =
        File::open(&stopped.input).map_err(|it| DebuggerError::Io(stopped.input.clone(), it))?;
    let variables = stopped.invocation.environment.iter();
    command.stdin(input).env_clear();
    command.envs(variables.map(|(name, value)| (text::to_os(name), text::to_os(value))));
    Ok(())
}

fn assignments(stopped: &Stopped) -> Vec<String> {
    stopped.invocation.environment.iter().map(|(name, value)| format!("{name}={value}")).collect()
}
