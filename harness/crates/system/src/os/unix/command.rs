//! Gives a program its arguments, environment and limits.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Command;

use super::checked;
use crate::os::{Environment, ProcessSettings, Resource};
use crate::text;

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
    if *settings != ProcessSettings::default() {
        let settings = settings.clone();
        // SAFETY: `apply` neither allocates nor locks.
        unsafe { command.pre_exec(move || apply(&settings)) };
    }
    command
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

fn apply(settings: &ProcessSettings) -> io::Result<()> {
    if let Some(mask) = settings.umask {
        // SAFETY: no memory is involved.
        unsafe { libc::umask(mask as libc::mode_t) };
    }
    for (resource, limit) in &settings.limits {
        let resource = match resource {
            Resource::AddressSpace => libc::RLIMIT_AS,
            Resource::OpenFiles => libc::RLIMIT_NOFILE,
            Resource::Stack => libc::RLIMIT_STACK,
            Resource::FileSize => libc::RLIMIT_FSIZE,
            Resource::CoreSize => libc::RLIMIT_CORE,
        };
        let limit = limit.map_or(libc::RLIM_INFINITY, |limit| limit as libc::rlim_t);
        // SAFETY: the argument outlives the call.
        checked(unsafe {
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit })
        })?;
    }
    Ok(())
}
