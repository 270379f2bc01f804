//! What the commands of one Python server have in common, apart from their imports.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

use crate::fork_server::{PythonCommand, TEST_NAME_VARIABLE};
use crate::os::{self, Environment, Launch};
use crate::{paths, trouble};

/// Each fork gets its own values of these.
const OWN_VARIABLES: [&str; 2] = [TEST_NAME_VARIABLE, trouble::VARIABLE];

/// Everything that Python looks at before it runs a script.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PythonStart {
    pub(super) interpreter: PathBuf,
    /// The interpreter's name and flags.
    pub(super) args: Vec<String>,
    pub(super) environment: Environment,
    /// The first entry of `sys.path`.
    pub(super) script_folder: PathBuf,
    pub(super) streams: [StreamKind; 3],
}

/// Python sets up `sys.stdin` and the others by this, and a fork keeps those objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StreamKind {
    Pipe,
    Null,
    /// At its start.
    File {
        block_size: u64,
    },
}

impl PythonStart {
    /// None if the command has a stream that no server can stand in for.
    pub fn of(command: &PythonCommand, launch: &Launch<'_>) -> Option<Self> {
        let mut environment = launch.environment.clone();
        for name in OWN_VARIABLES {
            environment.get_mut(name).map(String::clear);
        }
        let [stdin, stdout, stderr] = launch.streams.map(StreamKind::of);
        Some(Self {
            interpreter: command.interpreter.clone(),
            args: command.args[..command.script_position].to_vec(),
            environment,
            script_folder: paths::real(&command.script).parent()?.to_owned(),
            streams: [stdin?, stdout?, stderr?],
        })
    }

    pub(super) fn own_variables(&self) -> impl Iterator<Item = &'static str> {
        OWN_VARIABLES.into_iter().filter(|name| self.environment.contains_key(*name))
    }
}

impl StreamKind {
    fn of(mut stream: &File) -> Option<Self> {
        let found = stream.metadata().ok()?;
        if found.file_type().is_fifo() {
            Some(Self::Pipe)
        } else if found.file_type().is_char_device() {
            (found.rdev() == libc::makedev(1, 3)).then_some(Self::Null)
        } else {
            let is_at_start = found.is_file() && stream.stream_position().ok()? == 0;
            is_at_start.then_some(Self::File { block_size: found.blksize() })
        }
    }

    /// A stream of this kind for a server, which never reads or writes it.
    pub(super) fn stand_in(self) -> io::Result<File> {
        let stream = match self {
            Self::Pipe => os::pipe()?.1,
            Self::Null => File::options().read(true).write(true).open("/dev/null")?,
            Self::File { .. } => tempfile::tempfile()?,
        };
        let unlike = || io::Error::other("its files have another block size than temporary ones");
        (Self::of(&stream) == Some(self)).then_some(stream).ok_or_else(unlike)
    }
}
