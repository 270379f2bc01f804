//! The files that a tool has read or missed before `main`, and whether they are still the same.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::fork_server::Refusal;

/// The kernel's file times lag its clock by up to a tick.
const CLOCK_LAG: Duration = Duration::from_millis(20);
/// What is here differs from process to process, or changes with no new time.
const VOLATILE: [&str; 3] = ["/proc", "/sys", "/dev"];
/// Except for these, which describe the machine or the program.
const CONSTANT: [&str; 6] = [
    "/proc/self/exe",
    "/proc/filesystems",
    "/proc/sys/vm",
    "/sys/devices/system",
    "/sys/fs/selinux",
    "/sys/kernel/mm",
];

/// Changes whenever a file is written, replaced or given other permissions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileStamp {
    identity: (u64, u64),
    changed: Duration,
}

impl FileStamp {
    /// Of the file that `path` leads to.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    /// Whether both are of one file, changed or not.
    pub fn is_of_same_file(&self, other: &Self) -> bool {
        self.identity == other.identity
    }

    /// How long ago the file changed.
    pub fn age(&self) -> Duration {
        (SystemTime::UNIX_EPOCH + self.changed).elapsed().unwrap_or_default()
    }
}

impl From<&fs::Metadata> for FileStamp {
    fn from(file: &fs::Metadata) -> Self {
        let changed = Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
        Self { identity: (file.dev(), file.ino()), changed }
    }
}

/// A path, which may be relative to the command's folder, and what was there.
#[derive(Debug, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    follows_link: bool,
    stamp: Option<FileStamp>,
}

impl Dependency {
    /// Notes what the tool is about to find at `path`. None if that cannot change.
    pub fn record(path: &Path, follows_link: bool, folder: &Path) -> Result<Option<Self>, Refusal> {
        if CONSTANT.iter().any(|constant| path.starts_with(constant)) {
            return Ok(None);
        }
        let found = look_at(&folder.join(path), follows_link);
        let is_special =
            |file: &fs::Metadata| !(file.is_file() || file.is_dir() || file.is_symlink());
        let real = fs::canonicalize(folder.join(path)).unwrap_or_default();
        // Tests often run in /dev/shm, whose files are like any others.
        let is_volatile = |path: &Path| {
            VOLATILE.iter().any(|root| path.starts_with(root)) && !path.starts_with("/dev/shm")
        };
        if is_volatile(path) || is_volatile(&real) || found.as_ref().is_some_and(is_special) {
            return Err(Refusal::VolatileFile(path.to_owned()));
        }
        let stamp = found.as_ref().map(FileStamp::from);
        // A second change within the same tick would leave the stamp as it is.
        if stamp.is_some_and(|stamp| stamp.age() <= CLOCK_LAG) {
            return Err(Refusal::Unsettled);
        }
        // One missing folder stands for everything that was looked for in it.
        let missing = path.ancestors().skip(1).take_while(|above| !folder.join(above).exists());
        Ok(Some(match missing.last() {
            Some(above) => Self { path: above.to_owned(), follows_link: true, stamp: None },
            None => Self { path: path.to_owned(), follows_link, stamp },
        }))
    }

    /// Whether a command in `folder` would find the same.
    pub fn holds(&self, folder: &Path) -> bool {
        look_at(&folder.join(&self.path), self.follows_link).as_ref().map(FileStamp::from)
            == self.stamp
    }
}

fn look_at(path: &Path, follows_link: bool) -> Option<fs::Metadata> {
    if follows_link { path.metadata().ok() } else { path.symlink_metadata().ok() }
}
