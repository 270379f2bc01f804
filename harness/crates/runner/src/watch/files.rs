//! The watched files: how each looked when it was last read, and which other files it depends on.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::Metadata;
use std::ops::Index;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use system::os;

use super::{folders, includes, libraries};

/// An index into `WatchedFiles`.
pub type FileId = usize;

/// Why a file is watched, which decides what it depends on.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FileRole {
    /// A test, or a file that one reads. It depends on what it includes.
    Text,
    Config,
    /// A tool or a library, with its `LD_LIBRARY_PATH`. It depends on its libraries.
    Program(Arc<str>),
    /// A folder that a test reads. It depends on all that is in it.
    InputFolder,
    /// A folder in which tests and configs are looked for.
    SuiteFolder,
}

/// The metadata that shows a change. It follows links, so retargeting a link is a change too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    modified: Option<SystemTime>,
    length: u64,
    /// Tells apart files that were given the same time, as an unpacked archive's may be.
    file_number: u64,
    is_executable: bool,
}

impl Stamp {
    /// None if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        let describe = |found: Metadata| Self {
            modified: found.modified().ok(),
            length: found.len(),
            file_number: os::file_number(&found),
            is_executable: os::is_executable(path, &found),
        };
        path.metadata().ok().map(describe)
    }
}

/// A file or folder, which need not exist.
pub struct WatchedFile {
    pub path: PathBuf,
    pub role: FileRole,
    state: FileState,
    /// For a folder: the entries that its last refresh found added or removed.
    changed_entries: Vec<PathBuf>,
}

/// What was found when the file was last read.
#[derive(Default)]
struct FileState {
    stamp: Option<Stamp>,
    entries: BTreeSet<PathBuf>,
    dependencies: Vec<FileId>,
    /// It changed after its user read it, and before it was watched.
    is_stale: bool,
}

impl WatchedFile {
    /// Cheap, and true too for a folder in which only an editor's own files have changed.
    pub fn may_have_changed(&self) -> bool {
        self.state.is_stale || Stamp::of(&self.path) != self.state.stamp
    }

    /// A linker first removes its output, and makes it executable only once it is whole.
    pub fn looks_half_linked(&self) -> bool {
        let was_data = self.state.stamp.is_some_and(|before| !before.is_executable);
        !Stamp::of(&self.path).is_some_and(|now| now.length > 0 && (now.is_executable || was_data))
    }

    pub fn exists(&self) -> bool {
        self.state.stamp.is_some()
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.role, FileRole::InputFolder | FileRole::SuiteFolder)
    }

    pub fn is_program(&self) -> bool {
        matches!(self.role, FileRole::Program(_))
    }

    /// What to name as changed: for a folder, the entries that were added or removed.
    pub fn changed_paths(&self) -> &[PathBuf] {
        match self.changed_entries.as_slice() {
            [] => std::slice::from_ref(&self.path),
            entries => entries,
        }
    }
}

/// Every file that has been watched. Ids stay valid, since none is ever removed.
#[derive(Default)]
pub struct WatchedFiles {
    all: Vec<WatchedFile>,
    ids: HashMap<(PathBuf, FileRole), FileId>,
    pub folders: Vec<FileId>,
    /// The tests' own files. Neither these nor `written` count as part of an input folder.
    pub tests: HashSet<PathBuf>,
    /// What the tests' commands say that they write.
    pub written: HashSet<PathBuf>,
}

impl Index<FileId> for WatchedFiles {
    type Output = WatchedFile;

    fn index(&self, id: FileId) -> &WatchedFile {
        &self.all[id]
    }
}

impl WatchedFiles {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn find(&self, path: &Path, role: FileRole) -> Option<FileId> {
        self.ids.get(&(path.to_owned(), role)).copied()
    }

    /// Watches `path` and all that it depends on.
    pub fn add(&mut self, path: &Path, role: FileRole) -> FileId {
        let first_new = self.all.len();
        let id = self.register(path.to_owned(), role);
        self.read_from(first_new);
        id
    }

    /// The same for a file that the caller read at some time after `since`.
    pub fn add_read_since(&mut self, path: &Path, role: FileRole, since: SystemTime) -> FileId {
        let first_new = self.all.len();
        let id = self.add(path, role);
        let state = &mut self.all[id].state;
        state.is_stale |= id >= first_new && state.stamp.is_some_and(|s| s.modified >= Some(since));
        id
    }

    /// Reads the file again, and says whether it has changed.
    pub fn refresh(&mut self, id: FileId) -> bool {
        let first_new = self.all.len();
        let now = self.read(id);
        self.read_from(first_new);
        let file = &mut self.all[id];
        file.changed_entries =
            now.entries.symmetric_difference(&file.state.entries).cloned().collect();
        let before = std::mem::replace(&mut file.state, now);
        before.is_stale
            || !file.changed_entries.is_empty()
            || (!file.is_folder() && file.state.stamp != before.stamp)
    }

    /// `changed`, and each file that depends on one of them.
    pub fn with_dependents(&self, changed: impl IntoIterator<Item = FileId>) -> HashSet<FileId> {
        let mut dependents = HashMap::<FileId, Vec<FileId>>::new();
        for (id, file) in self.all.iter().enumerate() {
            for &dependency in &file.state.dependencies {
                dependents.entry(dependency).or_default().push(id);
            }
        }
        reachable(changed, |id| dependents.get(&id).map_or(&[], Vec::as_slice))
    }

    /// `roots`, and each file that they depend on.
    pub fn with_dependencies(&self, roots: impl IntoIterator<Item = FileId>) -> HashSet<FileId> {
        reachable(roots, |id| &self.all[id].state.dependencies)
    }

    fn register(&mut self, path: PathBuf, role: FileRole) -> FileId {
        *self.ids.entry((path, role)).or_insert_with_key(|(path, role)| {
            let (path, role, id) = (path.clone(), role.clone(), self.all.len());
            let file = WatchedFile {
                path,
                role,
                state: FileState::default(),
                changed_entries: Vec::new(),
            };
            self.folders.extend(file.is_folder().then_some(id));
            self.all.push(file);
            id
        })
    }

    /// Reads the files from `id` on, and those that they add in their turn.
    fn read_from(&mut self, mut id: FileId) {
        while id < self.all.len() {
            self.all[id].state = self.read(id);
            id += 1;
        }
    }

    fn read(&mut self, id: FileId) -> FileState {
        let (path, role) = (self.all[id].path.clone(), self.all[id].role.clone());
        // The stamp comes first, so that a write during the reading counts as a later change.
        let mut state = FileState { stamp: Stamp::of(&path), ..FileState::default() };
        let mut same_role = Vec::new();
        match &role {
            FileRole::Config => {}
            FileRole::Text => same_role = includes::of(&path),
            FileRole::Program(library_path) => same_role = libraries::of(&path, library_path),
            FileRole::SuiteFolder => state.entries.extend(folders::list(&path).map(|e| e.path)),
            FileRole::InputFolder => {
                for folders::FolderEntry { path, is_folder } in folders::list(&path) {
                    if !self.tests.contains(&path) && !self.written.contains(&path) {
                        let role = if is_folder { FileRole::InputFolder } else { FileRole::Text };
                        state.dependencies.push(self.register(path.clone(), role));
                        state.entries.insert(path);
                    }
                }
            }
        }
        state.dependencies.extend(same_role.into_iter().map(|it| self.register(it, role.clone())));
        state
    }
}

fn reachable<'a>(
    roots: impl IntoIterator<Item = FileId>,
    next: impl Fn(FileId) -> &'a [FileId],
) -> HashSet<FileId> {
    let (mut reached, mut pending) = (HashSet::new(), Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(next(id));
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn includes_may_form_a_circle_or_be_missing() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, later] = ["a.c", "b.h", "later.h"].map(|name| folder.path().join(name));
        fs::write(&a, "#include \"b.h\"").unwrap();
        fs::write(&b, "#include \"a.c\"\n#include \"later.h\"\n#include <stdio.h>").unwrap();
        let mut files = WatchedFiles::default();
        let source = files.add(&a, FileRole::Text);
        let header = files.find(&later, FileRole::Text).unwrap();
        assert_eq!(files.count(), 3);
        assert!(!files.refresh(header));
        fs::write(&later, "").unwrap();
        assert!(files.refresh(header));
        assert!(files.with_dependents([header]).contains(&source));
        assert_eq!(files.with_dependencies([header]), [header].into());
    }

    #[test]
    fn a_folder_changes_with_its_entries_but_not_with_an_editors_files() {
        let folder = tempfile::tempdir().unwrap();
        let mut files = WatchedFiles::default();
        let id = files.add(folder.path(), FileRole::InputFolder);
        for name in [".a.swp", "a~", "#a#", "4913"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        assert!(!files.refresh(id));
        fs::write(folder.path().join("a"), "").unwrap();
        assert!(files.refresh(id));
        assert_eq!(files[id].changed_paths(), [folder.path().join("a")]);
    }
}
