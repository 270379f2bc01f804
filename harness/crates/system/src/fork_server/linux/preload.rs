//! Starts a tool with the warm start library in it.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::fork_server::protocol::{NAMELESS_PROBE_MARK, PROBE_MARK, TEST_NAME_VARIABLE};
use crate::os::{self, Launch};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libwarm_start.so"));

/// What the tool is started as.
pub enum Role<'a> {
    Probe { hides_name: bool },
    Server { socket: &'a File },
}

/// The library is kept in memory: the temporary folder may forbid running code, or have a space
/// in its name, which `LD_PRELOAD` cannot express.
pub fn library_path() -> io::Result<String> {
    static FILE: OnceLock<File> = OnceLock::new();
    let file = if let Some(file) = FILE.get() {
        file
    } else {
        let mut file = File::from(memfd_create("rlit-warm-start", MemfdFlags::CLOEXEC)?);
        file.write_all(LIBRARY)?;
        FILE.get_or_init(|| file)
    };
    Ok(format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()))
}

/// Starts the program of `launch` with `argc` arguments and pipes to write to. Gives its id.
pub fn spawn(launch: &Launch<'_>, role: &Role<'_>, argc: usize, group: i32) -> io::Result<i32> {
    let (_reader, output) = os::pipe()?;
    let (mark, input, before_exec): (_, _, fn() -> _) = match role {
        Role::Probe { hides_name } => {
            let mark = if *hides_name { NAMELESS_PROBE_MARK } else { PROBE_MARK };
            (mark, &output, super::tracee::trace_me)
        }
        Role::Server { socket } => ("", *socket, || {
            crate::trace::fork_servers::become_server();
            Ok(())
        }),
    };
    // Harmless, should the library not load and `main` run after all.
    let mut args = vec![launch.args[0].clone(), "--version".to_owned()];
    args.resize(argc, String::new());
    let mut environment = launch.environment.clone();
    environment.remove(TEST_NAME_VARIABLE);
    environment.remove(crate::trouble::VARIABLE);
    environment.insert("LD_PRELOAD".to_owned(), library_path()? + mark);
    let streams = [input, &output, &output];
    let launch = Launch { args: &args, environment: &environment, streams, ..*launch };
    os::spawn_with_hook(&launch, group, before_exec)
}
