//! Starts a tool with the warm start library in it.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::fork_server::protocol::{NAMELESS_PROBE_MARK, PROBE_MARK};
use crate::fork_server::shared_environment;
use crate::os::{self, Launch};

pub static LIBRARY: MemoryLibrary = MemoryLibrary::new(
    "rlit-warm-start",
    include_bytes!(concat!(env!("OUT_DIR"), "/libwarm_start.so")),
);

/// What the tool is started as.
pub enum Role<'a> {
    Probe { hides_name: bool },
    Server { socket: &'a File },
}

/// A library that is kept in memory: the temporary folder may forbid running code, or have a space
/// in its name, which `LD_PRELOAD` cannot express.
pub struct MemoryLibrary {
    name: &'static str,
    contents: &'static [u8],
    file: OnceLock<File>,
}

impl MemoryLibrary {
    pub const fn new(name: &'static str, contents: &'static [u8]) -> Self {
        Self { name, contents, file: OnceLock::new() }
    }

    pub fn path(&self) -> io::Result<String> {
        let file = if let Some(file) = self.file.get() {
            file
        } else {
            let mut file = File::from(memfd_create(self.name, MemfdFlags::CLOEXEC)?);
            file.write_all(self.contents)?;
            self.file.get_or_init(|| file)
        };
        Ok(format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()))
    }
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
    let mut environment = shared_environment(launch.environment);
    environment.insert("LD_PRELOAD".to_owned(), LIBRARY.path()? + mark);
    let streams = [input, &output, &output];
    let launch = Launch { args: &args, environment: &environment, streams, ..*launch };
    os::spawn_with_hook(&launch, group, before_exec)
}
