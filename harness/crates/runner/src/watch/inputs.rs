//! Turns a test's footprint into the files that it depends on.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use suite::discovery::{Kind, Test};
use system::{os, paths, text};

use super::{FileId, Files, Role, folders, libraries};
use crate::run::Footprint;

/// Remembers what it has looked up, so it serves for one round.
pub struct Inputs<'a> {
    files: &'a mut Files,
    /// By the role of a program, `PATH` and name.
    on_path: HashMap<(Role, String), SearchPath>,
    mentioned: HashMap<(PathBuf, Role), Option<FileId>>,
}

struct SearchPath {
    folders: Vec<PathBuf>,
    /// The programs in the folders that the suite has added: any word may mean one of them.
    own_names: HashSet<String>,
    found: HashMap<String, Vec<FileId>>,
}

impl<'a> Inputs<'a> {
    pub fn new(files: &'a mut Files) -> Self {
        Self { files, on_path: HashMap::new(), mentioned: HashMap::new() }
    }

    /// The inputs of each test, without its configs.
    pub fn of(&mut self, tests: &[&Test], workers: usize) -> Vec<Vec<FileId>> {
        // A test is watched before it is read, and no folder before all that is written is known.
        let own_files: Vec<FileId> = tests.iter().map(|test| self.own_file(test)).collect();
        let footprints = footprints(tests, workers);
        self.files
            .written
            .extend(footprints.iter().flat_map(|footprint| footprint.written.iter().cloned()));
        let inputs = |((test, own), footprint): ((&&Test, FileId), &Footprint)| {
            let mut inputs = self.named_by(test, footprint);
            inputs.push(own);
            inputs.sort_unstable();
            inputs.dedup();
            inputs
        };
        tests.iter().zip(own_files).zip(&footprints).map(inputs).collect()
    }

    /// The `Inputs` folder beside a test, whose files may be read in ways that no command shows.
    pub fn folder_beside(&mut self, folder: &Path) -> Option<FileId> {
        self.tree(&folder.join("Inputs"))
    }

    fn own_file(&mut self, test: &Test) -> FileId {
        let is_program = matches!(test.kind, Kind::GoogleTest(_));
        self.files.add(&test.file(), if is_program { program_role(test) } else { Role::Text })
    }

    fn named_by(&mut self, test: &Test, footprint: &Footprint) -> Vec<FileId> {
        let (role, own_file) = (program_role(test), test.file());
        let search_path = test.config.environment.get("PATH").cloned().unwrap_or_default();
        let search = self
            .on_path
            .entry((role.clone(), search_path))
            .or_insert_with_key(|(_, it)| SearchPath::new(it));
        let mut inputs = Vec::new();
        for name in &footprint.commands {
            inputs.extend(search.find(name, &role, self.files));
        }
        for name in &footprint.bare_words {
            if search.own_names.contains(name) {
                inputs.extend(search.find(name, &role, self.files));
            }
        }
        for program in &footprint.programs {
            if !self.files.written.contains(program) {
                let found = paths::which(&text::from_os(program), "");
                inputs.push(self.files.add(found.as_ref().unwrap_or(program), role.clone()));
            }
        }
        for (path, is_in_full) in footprint.mentioned.iter().filter(|(path, _)| *path != own_file) {
            let key = (path.clone(), role.clone());
            let known = self.mentioned.get(&key).copied();
            let found = known.unwrap_or_else(|| self.existing(path, &role));
            self.mentioned.insert(key, found);
            // An input that has yet to be written is worth waiting for.
            let is_awaited = found.is_none()
                && *is_in_full
                && path.starts_with(&test.suite.source_root)
                && !self.files.written.contains(path)
                && !path.exists();
            inputs.extend(found.or_else(|| is_awaited.then(|| self.files.add(path, Role::Text))));
        }
        inputs
    }

    fn existing(&mut self, path: &Path, program_role: &Role) -> Option<FileId> {
        let found = path.metadata().ok()?;
        if found.is_dir() {
            if self.files.written.contains(path) { None } else { self.tree(path) }
        } else if os::is_executable(path, &found) || libraries::is_library(path) {
            Some(self.files.add(path, program_role.clone()))
        } else {
            found.is_file().then(|| self.files.add(path, Role::Text))
        }
    }

    fn tree(&mut self, folder: &Path) -> Option<FileId> {
        let is_input = || {
            folder.is_dir()
                && !std::env::temp_dir().starts_with(folder)
                && folders::is_small(folder)
        };
        self.files
            .find(folder, Role::Tree)
            .or_else(|| is_input().then(|| self.files.add(folder, Role::Tree)))
    }
}

fn footprints(tests: &[&Test], workers: usize) -> Vec<Footprint> {
    let footprint = |test: &&Test| match test.kind {
        _ if os::interrupt().is_some() => Footprint::default(),
        Kind::GoogleTest(_) => Footprint::default(),
        _ => Footprint::of(test),
    };
    let read = |share: &[&Test]| share.iter().map(footprint).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        let start =
            |share| (share, std::thread::Builder::new().spawn_scoped(scope, move || read(share)));
        let threads: Vec<_> =
            tests.chunks(tests.len().div_ceil(workers).max(1)).map(start).collect();
        let finished = threads.into_iter().flat_map(|(share, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => read(share),
        });
        finished.collect()
    })
}

fn program_role(test: &Test) -> Role {
    Role::Program(test.config.environment.get("LD_LIBRARY_PATH").map_or("", String::as_str).into())
}

impl SearchPath {
    fn new(search_path: &str) -> Self {
        let inherited: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        let folders: Vec<_> = std::env::split_paths(&text::to_os(search_path)).collect();
        let own = folders.iter().filter(|folder| !inherited.contains(folder));
        let name = |entry: folders::Entry| {
            let name = text::from_os(entry.path.file_name()?);
            Some(name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(&name).to_owned())
        };
        let own_names = own.flat_map(|folder| folders::list(folder)).filter_map(name).collect();
        Self { folders, own_names, found: HashMap::new() }
    }

    /// The program, and each place before it where a build could yet put one of that name.
    fn find(&mut self, name: &str, role: &Role, files: &mut Files) -> &[FileId] {
        self.found.entry(name.to_owned()).or_insert_with(|| {
            let mut places = Vec::new();
            for folder in self.folders.iter().filter(|folder| folder.is_absolute()) {
                let found = paths::which(name, &text::from_os(folder));
                let awaited =
                    || text::join(folder, &format!("{name}{}", std::env::consts::EXE_SUFFIX));
                places.push(files.add(&found.clone().unwrap_or_else(awaited), role.clone()));
                if found.is_some() {
                    break;
                }
            }
            places
        })
    }
}
