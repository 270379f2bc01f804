//! Gives a program its arguments, environment and limits, through the standard library.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Command;

use rustix::fs::{Mode, RawMode};
use rustix::process::{self, Rlimit};

use super::limits::given_descriptor_limit;
use crate::os::{Environment, ProcessSettings, Resource};
use crate::text;

/// Use this for `Command::new`: the program gets the limits that rlit was started with.
pub fn std_command(program: impl AsRef<OsStr>) -> Command {
    with_settings(Command::new(program), &ProcessSettings::default())
}

/// The same, with arguments (the program's name first), an environment and settings.
pub fn command(
    program: &Path,
    args: &[String],
    environment: &Environment,
    settings: &ProcessSettings,
) -> Command {
    let mut command = Command::new(program);
    if let [name, args @ ..] = args {
        command.arg0(text::to_os(name)).args(args.iter().map(|arg| text::to_os(arg)));
    }
    command
        .env_clear()
        .envs(environment.iter().map(|(name, value)| (text::to_os(name), text::to_os(value))));
    with_settings(command, settings)
}

/// Runs a program with rlit's own folder, streams and process group, and gives its status.
pub fn run_in_foreground(
    program: &Path,
    args: &[String],
    environment: &Environment,
    settings: &ProcessSettings,
) -> io::Result<i32> {
    let status = command(program, args, environment, settings).status()?;
    Ok(status.code().unwrap_or_else(|| -status.signal().unwrap_or(libc::SIGKILL)))
}

fn with_settings(mut command: Command, settings: &ProcessSettings) -> Command {
    let descriptors = given_descriptor_limit();
    if descriptors.is_some() || *settings != ProcessSettings::default() {
        let settings = settings.clone();
        // SAFETY: `apply` neither allocates nor locks.
        unsafe { command.pre_exec(move || apply(descriptors, &settings)) };
    }
    command
}

/// Sets the umask and the limits of a new process. It only makes system calls.
pub(super) fn apply(descriptors: Option<Rlimit>, settings: &ProcessSettings) -> io::Result<()> {
    if let Some(limit) = descriptors {
        process::setrlimit(process::Resource::Nofile, limit)?;
    }
    if let Some(mask) = settings.umask {
        process::umask(Mode::from_bits_truncate(mask as RawMode));
    }
    for (resource, &limit) in &settings.limits {
        let resource = match resource {
            Resource::AddressSpace => process::Resource::As,
            Resource::OpenFiles => process::Resource::Nofile,
            Resource::Stack => process::Resource::Stack,
            Resource::FileSize => process::Resource::Fsize,
            Resource::CoreSize => process::Resource::Core,
        };
        process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}
