//! One started copy of a tool, and the files that it was started from.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use system::os::{self, FileStamp, ForkServer, Launch};
use system::text;

use super::program::{self, Kind};

/// The kernel's file times lag its clock by up to a tick.
const CLOCK_LAG: Duration = Duration::from_millis(20);

pub struct Server {
    pub process: Mutex<ForkServer>,
    files: Vec<(PathBuf, Option<FileStamp>)>,
}

impl Server {
    /// None if a file changed while it was being loaded.
    pub fn start(tool: &os::Command<'_>, kind: Kind, library: &Path) -> io::Result<Option<Self>> {
        let started = SystemTime::now() - CLOCK_LAG;
        let (process, loaded) = ForkServer::start(tool, library)?;
        // LLVM's constructors are known to leave the arguments alone.
        if loaded.may_keep_arguments && kind != Kind::Llvm {
            return Err(io::Error::other("it may store its arguments before main"));
        }
        let mut libraries = loaded.libraries;
        if libraries.iter().any(|library| program::is_sanitizer_runtime(library)) {
            return Err(io::Error::other("it loads a sanitizer"));
        }
        libraries.retain(|loaded| loaded != library);
        let stamped = |path: PathBuf| (path.clone(), FileStamp::of(&path));
        let files: Vec<_> =
            libraries.into_iter().chain([tool.program.to_owned()]).map(stamped).collect();
        let is_settled =
            files.iter().all(|(_, stamp)| stamp.is_some_and(|stamp| stamp.changed < started));
        Ok(is_settled.then(|| Self { process: Mutex::new(process), files }))
    }

    /// Whether a cold start would load these very files.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, stamp)| FileStamp::of(path) == *stamp)
    }

    /// Whether `LD_LIBRARY_PATH`, read from the command's folder, leads to another copy of a library.
    pub fn is_shadowed(&self, launch: &Launch<'_>) -> bool {
        let search_path = launch.environment.get("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
        let folders = search_path.into_iter().flat_map(|path| path.split([':', ';']));
        let libraries = &self.files[..self.files.len() - 1];
        folders.map(|folder| text::join(launch.folder, folder)).any(|folder| {
            libraries.iter().any(|(library, stamp)| {
                let other = FileStamp::of(&folder.join(library.file_name().unwrap_or_default()));
                other.is_some() && other != *stamp
            })
        })
    }
}
