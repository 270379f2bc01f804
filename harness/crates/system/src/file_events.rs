//! The system's reports of saved files. They are only hints: a network file system sends none, and
//! neither does a folder that could not be watched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use notify::{Config, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher, WatcherKind};

/// A user's inotify watches are limited, on older systems to 8,192, and editors need some too.
const MAX_FOLDERS: usize = 4096;

/// The events of a growing set of folders.
pub struct FileEvents {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    folders: HashSet<PathBuf>,
}

impl FileEvents {
    /// None where the system cannot report events cheaply.
    pub fn new() -> Option<Self> {
        // kqueue takes a descriptor for each file, and the tests need those.
        if matches!(RecommendedWatcher::kind(), WatcherKind::Kqueue | WatcherKind::PollWatcher) {
            return None;
        }
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(sender, config).ok()?;
        Some(Self { watcher, events, folders: HashSet::new() })
    }

    /// Adds these folders, without their subfolders.
    pub fn watch<'a>(&mut self, folders: impl IntoIterator<Item = &'a Path>) {
        let mut pending = Vec::new();
        for folder in folders {
            let is_new = self.folders.len() < MAX_FOLDERS && !self.folders.contains(folder);
            if is_new && folder.is_dir() {
                self.folders.insert(folder.to_owned());
                pending.push(PathOp::watch_non_recursive(folder));
            }
        }
        while !pending.is_empty() {
            pending = self.watcher.update_paths(pending).err().map_or(Vec::new(), |e| e.remaining);
        }
    }

    /// The paths that were reported since the last call.
    pub fn take(&mut self) -> HashSet<PathBuf> {
        self.events.try_iter().flatten().flat_map(|event| event.paths).collect()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_save_is_reported_although_another_folder_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let mut events = FileEvents::new().unwrap();
        events.watch([&*folder.path().join("missing"), folder.path()]);
        std::fs::write(folder.path().join("a"), "saved").unwrap();
        let event = events.events.recv_timeout(Duration::from_secs(60)).unwrap().unwrap();
        assert_eq!(event.paths, [folder.path().join("a")]);
    }
}
