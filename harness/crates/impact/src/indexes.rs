//! The files beside a store, each of which describes one build of a program.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use system::text;

use crate::inputs::{Digests, Input};
use crate::program::{Incomparable, ProgramIndex};
use crate::stored_file;

/// Past this, for one output folder, further programs are compared as whole files.
const MAX_BYTES: u64 = 2 << 30;
const EXTENSION: &str = "program";

/// Indexes each build once, however many suites use it.
#[derive(Default)]
pub struct Indexes {
    made: HashMap<u64, PathBuf>,
}

impl Indexes {
    pub fn read(folder: &Path, digest: u64) -> Option<ProgramIndex> {
        stored_file::read(&file(folder, digest))
    }

    /// The index of the input, whose state has this digest. It is then in `folder` too.
    pub fn make(
        &mut self,
        folder: &Path,
        input: &Input,
        digest: u64,
        digests: &Digests,
    ) -> Result<ProgramIndex, Incomparable> {
        if files(folder).filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum::<u64>()
            > MAX_BYTES
        {
            return Err(Incomparable::NoRoom);
        }
        let made = self.made.get(&digest).and_then(|file| stored_file::read(file));
        let index = made.map_or_else(|| ProgramIndex::read(&text::to_path(&input.path)), Ok)?;
        if digests.state(input, None).digest != Some(digest) {
            return Err(Incomparable::Unsettled);
        }
        let file = file(folder, digest);
        stored_file::write(&file, &index)?;
        self.made.insert(digest, file);
        Ok(index)
    }

    /// The same for a caller that only needs it to be there.
    pub fn ensure(&mut self, folder: &Path, input: &Input, digest: u64, digests: &Digests) -> bool {
        self.made.get(&digest) == Some(&file(folder, digest))
            || Self::read(folder, digest).is_some()
            || self.make(folder, input, digest, digests).is_ok()
    }

    /// Removes the indexes of all other builds.
    pub fn keep_only(folder: &Path, digests: impl Iterator<Item = u64>) {
        let kept: HashSet<PathBuf> = digests.map(|digest| file(folder, digest)).collect();
        files(folder)
            .filter(|file| !kept.contains(file))
            .for_each(|file| _ = fs::remove_file(file));
    }
}

fn file(folder: &Path, digest: u64) -> PathBuf {
    folder.join(format!("{digest:016x}.{EXTENSION}"))
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))
}
