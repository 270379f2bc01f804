//! Turns a test's footprint, or what it was seen to use, into the watched files that it depends on.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use suite::discovery::{Kind, Test};
use system::{host, os, paths, text};

use super::files::{FileId, FileRole, WatchedFiles};
use super::{folders, libraries};
use crate::affected::SeenPaths;
use crate::footprint::Footprint;

/// What one test depends on, without its configs.
#[derive(Default)]
pub struct TestInputs {
    pub files: Vec<FileId>,
    /// The `Inputs` folder beside it, whose files may be read in ways that no command shows.
    pub folder: Option<FileId>,
}

/// Watches the inputs of each test, reading the tests on up to `workers` threads.
pub fn find(tests: &[&Test], files: &mut WatchedFiles, workers: usize) -> Vec<TestInputs> {
    // A test is watched before it is read, and no folder before all that is written is known.
    let watch_own_file = |test: &&Test| {
        let is_program = matches!(test.kind, Kind::GoogleTest(_));
        files.add(&test.file(), if is_program { program_role(test) } else { FileRole::Text })
    };
    let own_files: Vec<FileId> = tests.iter().map(watch_own_file).collect();
    let footprints = footprints(tests, workers);
    files.written.extend(footprints.iter().flat_map(|it| it.written.iter().cloned()));
    let mut finder = InputFinder { files, search_paths: HashMap::new(), existing: HashMap::new() };
    let mut all = Vec::new();
    for ((test, own_file), footprint) in tests.iter().zip(own_files).zip(&footprints) {
        let mut files = finder.programs(test, footprint);
        files.extend(finder.mentioned(test, footprint));
        files.push(own_file);
        files.sort_unstable();
        files.dedup();
        let folder = finder.watch_existing(&test.file().with_file_name("Inputs"), test);
        all.push(TestInputs { files, folder: folder.filter(|&id| finder.files[id].is_folder()) });
    }
    all
}

impl TestInputs {
    /// Takes in what the test was seen to use, in a round that started at `since`.
    pub fn add_seen(
        &mut self,
        test: &Test,
        seen: &SeenPaths,
        files: &mut WatchedFiles,
        since: SystemTime,
    ) {
        if seen.is_complete {
            // A program that is missing was seen as any other path, but has to be waited for.
            self.files.retain(|&id| files[id].is_program() || files[id].path == test.file());
            self.folder = None;
        }
        for (path, is_listed) in &seen.paths {
            let role = match path.metadata() {
                _ if *is_listed => FileRole::SuiteFolder,
                Ok(found) if found.is_dir() && !path.is_symlink() => continue,
                Ok(found) if os::is_executable(path, &found) || libraries::is_library(path) => {
                    program_role(test)
                }
                _ => FileRole::Text,
            };
            self.files.push(files.add_read_since(path, role, since));
        }
        self.files.sort_unstable();
        self.files.dedup();
    }
}

/// Remembers what it has looked up, so it serves for one round.
struct InputFinder<'a> {
    files: &'a mut WatchedFiles,
    /// By the role of a program and `PATH`.
    search_paths: HashMap<(FileRole, String), SearchPath>,
    existing: HashMap<(PathBuf, FileRole), Option<FileId>>,
}

impl InputFinder<'_> {
    fn programs(&mut self, test: &Test, footprint: &Footprint) -> Vec<FileId> {
        let role = program_role(test);
        let key = (role.clone(), test.config.environment.get("PATH").cloned().unwrap_or_default());
        let search = self.search_paths.entry(key).or_insert_with_key(|key| SearchPath::new(&key.1));
        let tools = footprint.bare_words.iter().filter(|name| search.suite_tools.contains(*name));
        let names: Vec<_> = footprint.commands.iter().chain(tools).collect();
        let mut programs = Vec::new();
        for name in names {
            programs.extend(search.watch(name, &role, self.files));
        }
        for program in &footprint.programs {
            if !self.files.written.contains(program) {
                let found = paths::program_at(program);
                programs.push(self.files.add(found.as_ref().unwrap_or(program), role.clone()));
            }
        }
        programs
    }

    fn mentioned(&mut self, test: &Test, footprint: &Footprint) -> Vec<FileId> {
        let (own_file, mut inputs) = (test.file(), Vec::new());
        for (path, is_absolute) in footprint.mentioned.iter().filter(|(path, _)| *path != own_file)
        {
            let is_written = self.files.written.contains(path);
            if is_written && path.is_dir() {
                continue;
            } else if let Some(id) = self.watch_existing(path, test) {
                inputs.push(id);
            } else if *is_absolute
                && path.starts_with(&test.suite.source_root)
                && !is_written
                && !path.exists()
            {
                // It may be an input that has yet to be written.
                inputs.push(self.files.add(path, FileRole::Text));
            }
        }
        inputs
    }

    /// None for what is missing, is no plain file, or is a folder that cannot be an input.
    fn watch_existing(&mut self, path: &Path, test: &Test) -> Option<FileId> {
        let key = (path.to_owned(), program_role(test));
        *self.existing.entry(key).or_insert_with_key(|(path, program_role)| {
            let found = path.metadata().ok()?;
            let role = if found.is_dir() {
                let is_input = !std::env::temp_dir().starts_with(path)
                    && (self.files.find(path, FileRole::InputFolder).is_some()
                        || folders::is_small(path));
                is_input.then_some(FileRole::InputFolder)?
            } else if os::is_executable(path, &found) || libraries::is_library(path) {
                program_role.clone()
            } else {
                found.is_file().then_some(FileRole::Text)?
            };
            Some(self.files.add(path, role))
        })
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

fn program_role(test: &Test) -> FileRole {
    let library_path = test.config.environment.get("LD_LIBRARY_PATH");
    FileRole::Program(library_path.map_or("", String::as_str).into())
}

struct SearchPath {
    folders: Vec<PathBuf>,
    /// The programs in the folders that the suite has added: any word may mean one of them.
    suite_tools: HashSet<String>,
    found: HashMap<String, Vec<FileId>>,
}

impl SearchPath {
    fn new(search_path: &str) -> Self {
        let inherited: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        let folders: Vec<_> = std::env::split_paths(&text::to_os(search_path)).collect();
        let added = folders.iter().filter(|folder| !inherited.contains(folder));
        let name =
            |it: folders::FolderEntry| host::program_name(&text::from_os(it.path)).to_owned();
        let suite_tools = added.flat_map(|folder| folders::list(folder)).map(name).collect();
        Self { folders, suite_tools, found: HashMap::new() }
    }

    /// Watches the program, and each place before it where a build could yet put one of that name.
    fn watch(&mut self, name: &str, role: &FileRole, files: &mut WatchedFiles) -> &[FileId] {
        self.found.entry(name.to_owned()).or_insert_with(|| {
            let mut places = Vec::new();
            for folder in self.folders.iter().filter(|folder| folder.is_absolute()) {
                let place = text::join(folder, name);
                if let Some(found) = paths::program_at(&place) {
                    places.push(files.add(&found, role.clone()));
                    break;
                }
                let missing = text::join(folder, &host::program_file(name));
                places.push(files.add(&missing, role.clone()));
            }
            places
        })
    }
}
