//! The state of a path that a test depends on: its type, mode and contents, but not its times.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use system::sync::lock;
use system::text;
use system::trace::{FileEntry, FileKind, look_at};
use xxhash_rust::xxh3::Xxh3Default;

use crate::digest_of;

/// Some file systems have times this coarse, so a younger file may change again with no new stamp.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Something that a test can depend on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    pub path: String,
    /// The names in the folder count too.
    pub is_listed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputState {
    /// None if nothing is there.
    pub digest: Option<u64>,
    /// While the entry has this digest, its contents need not be read again.
    stamp: Option<u64>,
}

/// Reads each version of a large file once.
#[derive(Default)]
pub struct Digests(Mutex<HashMap<FileEntry, Arc<OnceLock<u64>>>>);

impl Digests {
    /// Below this, reading a file again is cheaper than remembering it.
    const WORTH_REMEMBERING: u64 = 16 << 10;

    /// The state now, where `before` is an earlier one.
    pub fn state(&self, input: &Input, before: Option<InputState>) -> InputState {
        let path = text::to_path(&input.path);
        self.state_of(&path, look_at(&path), input.is_listed, before)
    }

    /// The same, where `entry` has just been found at `path`.
    pub fn state_of(
        &self,
        path: &Path,
        entry: Option<FileEntry>,
        is_listed: bool,
        before: Option<InputState>,
    ) -> InputState {
        let Some(entry) = entry else { return InputState { digest: None, stamp: None } };
        let is_costly = entry.kind == FileKind::File || is_listed;
        let stamp = (is_costly && entry.stamp.age() > SETTLING_TIME).then(|| digest_of(&entry));
        let known =
            before.filter(|it| stamp.is_some() && it.stamp == stamp).and_then(|it| it.digest);
        let digest = || {
            known.unwrap_or_else(|| {
                // What cannot be read is compared by its stamp.
                let contents = contents(path, entry.kind, is_listed).unwrap_or(digest_of(&entry));
                digest_of(&(entry.mode, contents))
            })
        };
        let digest = if entry.kind == FileKind::File && entry.size > Self::WORTH_REMEMBERING {
            let slot = Arc::clone(lock(&self.0).entry(entry).or_default());
            *slot.get_or_init(digest)
        } else {
            digest()
        };
        InputState { digest: Some(digest), stamp }
    }
}

fn contents(path: &Path, kind: FileKind, is_listed: bool) -> io::Result<u64> {
    match kind {
        FileKind::File => {
            let mut hasher = Xxh3Default::new();
            io::copy(&mut BufReader::with_capacity(128 << 10, File::open(path)?), &mut hasher)?;
            Ok(hasher.digest())
        }
        FileKind::Link => Ok(digest_of(&fs::read_link(path)?.into_os_string())),
        FileKind::Folder if is_listed => {
            let describe = |entry: fs::DirEntry| {
                let kind = entry.file_type()?;
                Ok((entry.file_name(), kind.is_file(), kind.is_dir(), kind.is_symlink()))
            };
            let entries = fs::read_dir(path)?.map(|entry| describe(entry?));
            let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
            entries.sort();
            Ok(digest_of(&entries))
        }
        FileKind::Folder | FileKind::Special => Ok(0),
    }
}
