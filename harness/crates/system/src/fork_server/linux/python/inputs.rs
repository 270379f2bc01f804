//! The files and folders that a Python's imports have looked at, and whether they are still the same.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::fork_server::linux::dependency::{Dependency, FileStamp};
use crate::fork_server::{Fit, Refusal};

/// Python checks what it finds here against the sources, and those are inputs themselves.
pub const BYTECODE_FOLDER: &str = "__pycache__";
/// A run makes these beside its tests, which may be the scripts.
const MADE_BY_RUNS: [&str; 3] = [BYTECODE_FOLDER, "Output", ".lit_test_times.txt"];
/// A folder that has changed more lately may change again and keep its stamp.
const SETTLING: Duration = Duration::from_secs(1);

/// How the imports used a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Open,
    Stat,
    /// Without following a link.
    LinkStat,
}

#[derive(Default)]
pub struct Inputs {
    seen: HashSet<(PathBuf, Access)>,
    files: Vec<Dependency>,
    /// Those of which only their being there counts.
    folders: Vec<PathBuf>,
    listings: Vec<Listing>,
}

/// The names in a folder. Its stamp alone would not do, since writing bytecode changes that.
struct Listing {
    path: PathBuf,
    names: BTreeSet<OsString>,
    /// Spares reading the names again.
    stamp: Option<FileStamp>,
}

impl Inputs {
    /// Notes what a Python in `folder` is about to find at `path`.
    pub fn record(&mut self, path: &Path, access: Access, folder: &Path) -> Result<(), Refusal> {
        if is_bytecode(path) || !self.seen.insert((path.to_owned(), access)) {
            return Ok(());
        }
        let (full, follows_link) = (folder.join(path), access != Access::LinkStat);
        let found = if follows_link { full.metadata() } else { full.symlink_metadata() };
        let dependency = Dependency::record(path, follows_link, folder);
        let Some(found) = found.ok().filter(fs::Metadata::is_dir) else {
            self.files.extend(dependency?);
            return Ok(());
        };
        match dependency {
            Err(Refusal::Unsettled) | Ok(Some(_)) if access == Access::Open => {
                let is_settled = found.modified()? + SETTLING < SystemTime::now();
                let stamp = is_settled.then(|| FileStamp::from(&found));
                self.listings.push(Listing {
                    path: path.to_owned(),
                    names: names_in(&full),
                    stamp,
                });
            }
            Err(Refusal::Unsettled) | Ok(Some(_)) => self.folders.push(path.to_owned()),
            constant_or_refused => _ = constant_or_refused?,
        }
        Ok(())
    }

    /// Whether a command in `folder` would find the same.
    pub fn fit(&self, folder: &Path) -> Fit {
        let files = self.files.iter().filter(|file| !file.holds(folder)).map(|file| &file.path);
        let folders = self.folders.iter().filter(|path| !folder.join(path).is_dir());
        let listings = self.listings.iter().filter(|it| !it.holds(folder)).map(|it| &it.path);
        match files.chain(folders).chain(listings).next() {
            None => Fit::Same,
            Some(changed) if changed.is_absolute() => Fit::Outdated,
            Some(_) => Fit::OtherCommand,
        }
    }
}

impl Listing {
    fn holds(&self, folder: &Path) -> bool {
        let path = folder.join(&self.path);
        let Some(found) = FileStamp::of(&path) else { return false };
        self.stamp == Some(found) || names_in(&path) == self.names
    }
}

pub fn is_bytecode(path: &Path) -> bool {
    path.ancestors().take(2).any(|it| it.ends_with(BYTECODE_FOLDER))
}

fn names_in(folder: &Path) -> BTreeSet<OsString> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name());
    names.filter(|name| MADE_BY_RUNS.iter().all(|made| name != made)).collect()
}
