//! Everything that differs between operating systems: starting, watching and ending process trees.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::text;

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Variables and their values, as `text::decode` gives them.
pub type Environment = BTreeMap<String, String>;

/// The library that the CUDA driver loads into a traced program. Empty where it is not built.
pub const CUDA_TRACER_LIBRARY: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/libcuda_tracer.so"));

/// How long a command's children may keep its output open after it has ended.
pub const LEAK_GRACE: Duration = Duration::from_secs(5);

/// All that it takes to start a process.
pub struct Launch<'a> {
    pub program: &'a Path,
    /// With the program's name first.
    pub args: &'a [String],
    pub environment: &'a Environment,
    pub folder: &'a Path,
    pub settings: &'a ProcessSettings,
    /// Standard input, output and error.
    pub streams: [&'a File; 3],
}

/// What `umask` and `ulimit` have changed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProcessSettings {
    pub umask: Option<u32>,
    /// `None` is unlimited.
    pub limits: BTreeMap<Resource, Option<u64>>,
}

/// What a limit applies to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    AddressSpace,
    OpenFiles,
    Stack,
    FileSize,
    CoreSize,
}

/// A pipe that a process writes to, and where its bytes go.
pub struct Output<'a> {
    pub pipe: File,
    pub sink: &'a mut (dyn Write + Send),
}

impl Output<'_> {
    /// Moves one read's worth; false at the end of the pipe.
    fn pump(&mut self, buffer: &mut [u8]) -> io::Result<bool> {
        match self.pipe.read(buffer) {
            Ok(0) => Ok(false),
            Ok(count) => self.sink.write_all(&buffer[..count]).map(|()| true),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(true),
            Err(error) => Err(error),
        }
    }
}

/// How a process ended.
#[derive(Debug, Clone, Copy)]
pub struct Ended {
    /// The exit code, or for a crash a negative number: minus the signal, or Windows's exception code.
    pub status: i32,
    pub incident: Option<Incident>,
}

/// Why rlit had to end a process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Incident {
    ChildHeldOutput,
    UsedTerminal,
    StayedStopped,
}

impl Incident {
    /// The command itself was ended, so its status says nothing about the test.
    pub fn voids_verdict(self) -> bool {
        self != Self::ChildHeldOutput
    }
}

/// Runs a program to its end with no input, and collects both of its outputs.
pub fn run_to_end(
    tree: &ProcessTree,
    command: &ProcessSpec<'_>,
    stdout: &mut (dyn Write + Send),
    stderr: Option<&mut (dyn Write + Send)>,
) -> io::Result<Ended> {
    let (out_reader, out_writer) = pipe()?;
    let (err_reader, err_writer) = stderr.is_some().then(pipe).transpose()?.unzip();
    let child = tree.spawn(&Launch {
        program: command.program,
        args: command.args,
        environment: command.environment,
        folder: command.folder,
        settings: &ProcessSettings::default(),
        streams: [&empty_input()?, &out_writer, err_writer.as_ref().unwrap_or(&out_writer)],
    })?;
    drop((out_writer, err_writer));
    let mut outputs = vec![Output { pipe: out_reader, sink: stdout }];
    if let Some((pipe, sink)) = err_reader.zip(stderr) {
        outputs.push(Output { pipe, sink });
    }
    tree.supervise(child, outputs)
}

/// A `Launch` that leaves the streams to `run_to_end`.
pub struct ProcessSpec<'a> {
    pub program: &'a Path,
    pub args: &'a [String],
    pub environment: &'a Environment,
    pub folder: &'a Path,
}

/// The former name of `ProcessSpec`.
pub type Command<'a> = ProcessSpec<'a>;

/// Whether a file operation would fail again on a healthy machine with resources to spare.
pub fn is_fault_of_path(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    let of_name = [NotFound, InvalidFilename, InvalidInput, IsADirectory, NotADirectory];
    let of_file = [AlreadyExists, DirectoryNotEmpty, ResourceBusy, ExecutableFileBusy];
    [&of_name[..], &of_file, &[PermissionDenied, ReadOnlyFilesystem]]
        .concat()
        .contains(&error.kind())
        || error.raw_os_error().is_some_and(|code| OTHER_PATH_ERRORS.contains(&code))
}

/// rlit's own environment.
pub fn own_environment() -> Environment {
    std::env::vars_os().map(|(name, value)| (text::from_os(name), text::from_os(value))).collect()
}

/// A variable of rlit's own environment, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(text::from_os)
}

/// A pipe that is already at its end, which is what lit gives a command to read.
pub fn empty_input() -> io::Result<File> {
    Ok(pipe()?.0)
}
