//! The watched files: how each looked when it was last taken in, and which others it brings with it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::ops::Index;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use system::os;

use super::{folders, includes, libraries};

pub type FileId = usize;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Role {
    /// A test, or a file that one reads. It brings what it includes.
    Text,
    Config,
    /// A tool or a library, with the `LD_LIBRARY_PATH` that it runs under. It brings its libraries.
    Program(Arc<str>),
    /// A folder that a test reads. It brings what is in it.
    Tree,
    /// A folder in which tests and configs are looked for.
    Listing,
}

/// Of what a link leads to, so that a link that is pointed elsewhere has changed too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    modified: Option<SystemTime>,
    length: u64,
    /// Tells apart files that were given the same time, as an unpacked archive's may be.
    identity: u64,
    is_runnable: bool,
}

impl Stamp {
    /// None if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        let describe = |found: Metadata| Self {
            modified: found.modified().ok(),
            length: found.len(),
            identity: os::file_number(&found),
            is_runnable: os::is_executable(path, &found),
        };
        path.metadata().ok().map(describe)
    }
}

pub struct File {
    pub path: PathBuf,
    pub role: Role,
    stamp: Option<Stamp>,
    /// For a folder: the entries that matter, and those that came or went when it was last taken in.
    entries: BTreeSet<OsString>,
    difference: Vec<OsString>,
    brings: Vec<FileId>,
    /// It changed between being read and being watched.
    is_stale: bool,
}

impl File {
    /// Cheap, and true too for a folder in which only an editor's own files have changed.
    pub fn may_have_changed(&self) -> bool {
        self.is_stale || Stamp::of(&self.path) != self.stamp
    }

    /// A linker first removes its output, and makes it executable only once it is whole.
    pub fn looks_half_linked(&self) -> bool {
        let is_whole = |now: Stamp| {
            now.length > 0 && (now.is_runnable || self.stamp.is_some_and(|s| !s.is_runnable))
        };
        matches!(self.role, Role::Program(_)) && !Stamp::of(&self.path).is_some_and(is_whole)
    }

    pub fn exists(&self) -> bool {
        self.stamp.is_some()
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.role, Role::Tree | Role::Listing)
    }
}

#[derive(Default)]
pub struct Files {
    all: Vec<File>,
    ids: HashMap<(PathBuf, Role), FileId>,
    folders: Vec<FileId>,
    /// Neither these nor the written files count as part of a folder that is read.
    pub tests: HashSet<PathBuf>,
    /// What the tests' commands say that they write.
    pub written: HashSet<PathBuf>,
}

impl Index<FileId> for Files {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.all[id]
    }
}

impl Files {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn folders(&self) -> &[FileId] {
        &self.folders
    }

    pub fn find(&self, path: &Path, role: Role) -> Option<FileId> {
        self.ids.get(&(path.to_owned(), role)).copied()
    }

    /// Watches `path`, which need not exist, and all that it brings.
    pub fn add(&mut self, path: &Path, role: Role) -> FileId {
        let first_new = self.all.len();
        let id = self.register(path.to_owned(), role);
        self.take_in_from(first_new);
        id
    }

    /// The same for a file that was read at some time after `since`.
    pub fn add_read(&mut self, path: &Path, role: Role, since: SystemTime) -> FileId {
        let first_new = self.all.len();
        let id = self.add(path, role);
        let file = &mut self.all[id];
        file.is_stale |=
            id >= first_new && file.stamp.is_some_and(|stamp| stamp.modified >= Some(since));
        id
    }

    /// Takes the file as it is now, and says whether that is a change.
    pub fn accept(&mut self, id: FileId) -> bool {
        let File { stamp, is_stale, .. } = self.all[id];
        let first_new = self.all.len();
        let before = std::mem::take(&mut self.all[id].entries);
        self.take_in(id);
        self.take_in_from(first_new);
        let now = &mut self.all[id];
        now.difference = now.entries.symmetric_difference(&before).cloned().collect();
        is_stale || if now.is_folder() { !now.difference.is_empty() } else { now.stamp != stamp }
    }

    /// `changed`, and each file that brings one of them, marked by id.
    pub fn with_dependents(&self, changed: &BTreeSet<FileId>) -> Vec<bool> {
        let mut brought_by = HashMap::<FileId, Vec<FileId>>::new();
        for (id, file) in self.all.iter().enumerate() {
            file.brings.iter().for_each(|&part| brought_by.entry(part).or_default().push(id));
        }
        self.reach(changed.iter().copied(), |id| brought_by.get(&id).map_or(&[], Vec::as_slice))
    }

    /// `roots`, and each file that they bring, marked by id.
    pub fn with_parts(&self, roots: impl IntoIterator<Item = FileId>) -> Vec<bool> {
        self.reach(roots, |id| &self.all[id].brings)
    }

    fn reach<'a>(
        &self,
        roots: impl IntoIterator<Item = FileId>,
        next: impl Fn(FileId) -> &'a [FileId],
    ) -> Vec<bool> {
        let (mut is_marked, mut pending) = (vec![false; self.all.len()], Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_marked[id], true) {
                pending.extend(next(id));
            }
        }
        is_marked
    }

    /// What to tell of a change: for a folder, the entries that came or went.
    pub fn paths_of(&self, changed: &BTreeSet<FileId>) -> BTreeSet<PathBuf> {
        let paths = |file: &File| match file.difference.as_slice() {
            [] => vec![file.path.clone()],
            names => names.iter().map(|name| file.path.join(name)).collect(),
        };
        changed.iter().flat_map(|&id| paths(&self[id])).collect()
    }

    fn register(&mut self, path: PathBuf, role: Role) -> FileId {
        *self.ids.entry((path, role)).or_insert_with_key(|(path, role)| {
            let (path, role) = (path.clone(), role.clone());
            self.folders
                .extend(matches!(role, Role::Tree | Role::Listing).then_some(self.all.len()));
            let (entries, difference, brings) = Default::default();
            self.all.push(File {
                path,
                role,
                stamp: None,
                entries,
                difference,
                brings,
                is_stale: false,
            });
            self.all.len() - 1
        })
    }

    /// Each file may add more.
    fn take_in_from(&mut self, mut id: FileId) {
        while id < self.all.len() {
            self.take_in(id);
            id += 1;
        }
    }

    /// The stamp comes before the reading, so that a write in between counts as a later change.
    fn take_in(&mut self, id: FileId) {
        let File { path, role, .. } = &self.all[id];
        let (stamp, mut entries) = (Stamp::of(path), Vec::new());
        let with_role =
            |paths: Vec<PathBuf>| paths.into_iter().map(|path| (path, role.clone())).collect();
        let parts: Vec<(PathBuf, Role)> = match role {
            Role::Config => Vec::new(),
            Role::Text => with_role(includes::of(path)),
            Role::Program(library_path) => with_role(libraries::of(path, library_path)),
            Role::Listing => {
                entries = folders::list(path);
                Vec::new()
            }
            Role::Tree => {
                entries = folders::list(path);
                entries.retain(|entry| {
                    !self.tests.contains(&entry.path) && !self.written.contains(&entry.path)
                });
                let role_of =
                    |entry: &folders::Entry| if entry.is_folder { Role::Tree } else { Role::Text };
                entries.iter().map(|entry| (entry.path.clone(), role_of(entry))).collect()
            }
        };
        let brings = parts.into_iter().map(|(path, role)| self.register(path, role)).collect();
        let file = &mut self.all[id];
        (file.stamp, file.brings, file.is_stale) = (stamp, brings, false);
        file.entries =
            entries.iter().filter_map(|entry| Some(entry.path.file_name()?.to_owned())).collect();
    }
}
