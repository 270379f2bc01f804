//! Builds the trace of one test, or of one fork server's start.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use super::calls::Access;
use super::listener::{Answer, Notification};
use super::pages::{self, PageTable};
use super::program;
use super::resolve::{Resolved, look_at, resolve};
use super::single_pages::{self, Detour};
use crate::fork_server::Mapping;
use crate::text;
use crate::trace::{BlindSpot, FileEntry, FileKind, FileUse, Trace};

const MAX_PATHS: usize = 50_000;
/// The kernel's limit on scripts whose interpreters are scripts, and then a loader.
const MAX_INTERPRETERS: usize = 6;

pub struct Observer {
    pub trace: Trace,
    pub is_server: bool,
    processes: HashMap<i32, Process>,
    /// What needs no second look until something is written.
    seen: HashSet<(PathBuf, Access, bool)>,
    /// The real folders that paths have led through, until one is removed or moved.
    folders: HashSet<OsString>,
    /// None once the trace is complete.
    losses_at_start: Option<Option<u64>>,
}

#[derive(Default)]
struct Process {
    /// From `execve` until its libraries are mapped: the files that it has opened to that end.
    loading: Option<Vec<PathBuf>>,
    /// Those of the files whose pages are traced.
    mappings: Vec<Mapping>,
    detour: Option<Detour>,
    registration: Option<OwnedFd>,
}

impl Observer {
    pub fn new(is_server: bool) -> Self {
        let (trace, processes, seen, folders) = Default::default();
        Self {
            trace,
            is_server,
            processes,
            seen,
            folders,
            losses_at_start: Some(pages::loss_count()),
        }
    }

    pub fn note_blind_spot(&mut self, blind_spot: BlindSpot) {
        self.trace.blind_spot.get_or_insert(blind_spot);
    }

    /// `path` is absolute.
    pub fn note_path(&mut self, thread: i32, path: PathBuf, access: Access, follows_link: bool) {
        if self.trace.files.len() > MAX_PATHS {
            return self.note_blind_spot(BlindSpot::TooManyPaths(MAX_PATHS));
        } else if access == Access::Execute {
            return self.note_execution(thread, path);
        }
        let is_loading = self.processes.get(&thread).is_some_and(|it| it.loading.is_some());
        let is_by_loader = is_loading && access == Access::Read;
        if !matches!(access, Access::Look | Access::Read | Access::List) {
            self.seen.clear();
        } else if !is_by_loader
            && !is_of_kernel(&path)
            && !self.seen.insert((path.clone(), access, follows_link))
        {
            return;
        }
        let Some(Resolved { path, found, is_complete, .. }) =
            self.follow(thread, &path, follows_link)
        else {
            return;
        };
        if is_by_loader {
            return self.process(thread).loading.get_or_insert_default().push(path);
        } else if !is_complete {
            return;
        }
        let kind = found.map(|found| found.kind);
        let file = self.file(&path, found);
        let is_read = matches!(access, Access::Read | Access::ReadAndModify | Access::MoveFrom);
        file.is_read |= is_read && !file.is_replaced;
        file.is_listed |= access == Access::List;
        file.is_looked_at |= access == Access::Look;
        let is_replaced = match access {
            Access::Look | Access::Read | Access::List | Access::Execute => return,
            Access::Create | Access::MoveToNew if found.is_some() => return,
            // Unless the folder is empty, that fails, as when `mv` first tries the name that it was given.
            Access::MoveTo if kind == Some(FileKind::Folder) => false,
            // Writing to a device or a pipe changes no file, but something may answer.
            _ if kind == Some(FileKind::Special) && follows_link => return,
            Access::Modify | Access::ReadAndModify => found.is_none(),
            Access::Create
            | Access::Replace
            | Access::MoveFrom
            | Access::MoveTo
            | Access::MoveToNew => true,
        };
        // It has been run, and no later comparison could tell which of its parts.
        file.is_read |= file.pages.is_some() && !file.is_replaced;
        file.is_written = true;
        file.is_replaced |= is_replaced;
        file.is_move_target |= matches!(access, Access::MoveTo | Access::MoveToNew);
        if is_replaced && kind == Some(FileKind::Folder) {
            self.folders.clear();
        }
        if let Some(folder) = path.parent().filter(|it| !self.trace.files.contains_key(*it)) {
            self.file(folder, look_at(folder));
        }
    }

    /// A call that begins a program, a fork or a thread. With `is_loaded`, a program has mapped its
    /// libraries by now.
    pub fn note_start(
        &mut self,
        call: &Notification,
        is_loaded: bool,
        wants_single_pages: bool,
    ) -> Answer {
        let pid = call.pid.cast_signed();
        match self.processes.get_mut(&pid) {
            Some(process) if process.loading.is_none() || !is_loaded => {
                process.detour = None;
                return Answer::Proceed;
            }
            None if !is_main_thread(pid) => return Answer::Proceed,
            _ => {}
        }
        let loaded = self.process(pid).loading.take();
        let mappings = self.mappings(pid, loaded.is_some());
        let mapped: HashSet<PathBuf> = mappings.iter().map(path_of).collect();
        self.read_in_full(loaded.into_iter().flatten().filter(|path| !mapped.contains(path)));
        let is_worthwhile = wants_single_pages && !mappings.is_empty();
        let detour = is_worthwhile.then(|| Detour::insert(call).ok()).flatten();
        let answer = if detour.is_some() { Answer::Skip } else { Answer::Proceed };
        self.processes.insert(pid, Process { mappings, detour, ..Process::default() });
        answer
    }

    pub fn note_offer(&mut self, pid: i32, descriptor: i32) {
        let process = self.process(pid);
        process.registration = single_pages::register(pid, descriptor, &process.mappings).ok();
    }

    pub fn note_exit(&mut self, thread: i32) {
        let pid = self.read_pages(thread);
        let loading = self.processes.remove(&pid).and_then(|process| process.loading);
        self.read_in_full(loading.into_iter().flatten());
    }

    /// Adds what a server did before `main`. Its files are looked at again before each fork.
    pub fn inherit(&mut self, server: &Trace) {
        let is_input = |found: FileEntry| found.kind != FileKind::Folder;
        for (path, theirs) in server.files.iter().filter(|it| it.1.found.is_some_and(is_input)) {
            let file = self.file(path, theirs.found);
            file.is_read |= theirs.is_read;
            if let Some(theirs) = &theirs.pages {
                let pages = file.pages.get_or_insert_default();
                pages.resize(pages.len().max(theirs.len()), 0);
                pages.iter_mut().zip(theirs).for_each(|(own, theirs)| *own |= theirs);
            }
        }
        self.trace.blind_spot = self.trace.blind_spot.take().or(server.blind_spot.clone());
        self.trace.has_lost_pages |= server.has_lost_pages;
    }

    /// Completes the trace. A process that a signal has ended, or that still runs, may have used
    /// any part of its programs.
    pub fn finish(&mut self) {
        let Some(losses) = self.losses_at_start.take() else { return };
        for (_, process) in std::mem::take(&mut self.processes) {
            let mapped = process.mappings.iter().map(path_of);
            self.read_in_full(mapped.chain(process.loading.into_iter().flatten()));
        }
        if self.has_traced_pages() && (losses.is_none() || losses != pages::loss_count()) {
            self.trace.has_lost_pages = true;
            self.trace.files.values_mut().for_each(|file| file.is_read |= file.pages.is_some());
        }
    }

    /// The same for a server, which waits before `main`.
    pub fn finish_start(&mut self, pid: i32) {
        if self.losses_at_start.is_some() {
            self.note_exit(pid);
            self.finish();
        }
    }

    fn note_execution(&mut self, thread: i32, path: PathBuf) {
        let (mut next, mut opened) = (Some(path), Vec::new());
        while let Some(path) = next.take().filter(|_| opened.len() < MAX_INTERPRETERS) {
            // A relative interpreter is found from the process's folder.
            let path = Path::new("/proc/self/cwd").join(path);
            let Some(Resolved { path, found: Some(_), .. }) = self.follow(thread, &path, true)
            else {
                break;
            };
            let program = program::inspect(&path);
            self.trace.is_disturbed |= program.is_privileged;
            next = program.interpreter;
            opened.push(path);
        }
        if !opened.is_empty() {
            let pid = self.read_pages(thread);
            self.process(pid).loading.get_or_insert_default().extend(opened);
        }
    }

    /// Notes each entry that the path depends on. None if it leads to the kernel's own files.
    fn follow(&mut self, thread: i32, path: &Path, follows_link: bool) -> Option<Resolved> {
        let resolved = resolve(path, follows_link, thread, &mut self.folders);
        for (path, found) in resolved.passed.iter().filter(|(path, _)| !is_of_kernel(path)) {
            self.file(path, *found);
        }
        if is_of_kernel(&resolved.path) {
            return None;
        }
        self.file(&resolved.path, resolved.found);
        Some(resolved)
    }

    /// The mappings of the files whose pages are traced. With `is_new`, the process has just been
    /// loaded, and may add such files.
    fn mappings(&mut self, pid: i32, is_new: bool) -> Vec<Mapping> {
        if !is_new && !self.has_traced_pages() {
            return Vec::new();
        }
        let Ok(mut mappings) = pages::mappings(pid) else {
            self.note_blind_spot(BlindSpot::HiddenProcess);
            return Vec::new();
        };
        let code = mappings.iter().filter(|it| is_new && it.permissions.contains('x'));
        for path in code.map(path_of) {
            let Some(found) = look_at(&path) else { continue };
            let file = self.file(&path, Some(found));
            if program::inspect(&path).has_symbols {
                file.pages.get_or_insert_default();
            }
        }
        let files = &self.trace.files;
        mappings.retain(|it| files.get(&path_of(it)).is_some_and(|file| file.pages.is_some()));
        mappings
    }

    /// Adds the pages that the thread's process has touched so far, and gives the process's id.
    fn read_pages(&mut self, thread: i32) -> i32 {
        let pid = if self.processes.contains_key(&thread) { thread } else { process_of(thread) };
        if !self.processes.contains_key(&pid) {
            self.process(pid).mappings = self.mappings(thread, false);
        }
        let mappings = &self.processes[&pid].mappings;
        let table = (!mappings.is_empty()).then(|| PageTable::open(thread).ok()).flatten();
        for mapping in mappings {
            if let Some(file) = self.trace.files.get_mut(&path_of(mapping)) {
                let pages = file.pages.get_or_insert_default();
                file.is_read |=
                    table.as_ref().is_none_or(|it| it.add_touched(mapping, pages).is_err());
            }
        }
        pid
    }

    fn read_in_full(&mut self, paths: impl Iterator<Item = PathBuf>) {
        for path in paths {
            if let Some(file) = self.trace.files.get_mut(&path) {
                file.is_read |= !file.is_replaced;
            }
        }
    }

    fn has_traced_pages(&self) -> bool {
        self.trace.files.values().any(|file| file.pages.is_some())
    }

    fn file(&mut self, path: &Path, found: Option<FileEntry>) -> &mut FileUse {
        let first_use = || FileUse { found, ..FileUse::default() };
        self.trace.files.entry(path.to_owned()).or_insert_with(first_use)
    }

    fn process(&mut self, pid: i32) -> &mut Process {
        self.processes.entry(pid).or_default()
    }
}

/// Such a path describes the machine or the process, or is a device that holds nothing.
fn is_of_kernel(path: &Path) -> bool {
    const DEVICES: [&str; 12] = [
        "null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "fd", "stdin", "stdout",
        "stderr",
    ];
    path.starts_with("/proc")
        || path.starts_with("/sys")
        || path.strip_prefix("/dev").is_ok_and(|it| DEVICES.iter().any(|name| it.starts_with(name)))
}

fn path_of(mapping: &Mapping) -> PathBuf {
    text::to_path(&mapping.name)
}

fn is_main_thread(thread: i32) -> bool {
    // SAFETY: signal 0 is not sent.
    unsafe { libc::tgkill(thread, thread, 0) == 0 }
}

fn process_of(thread: i32) -> i32 {
    let from_status = || {
        let status = fs::read(format!("/proc/{thread}/status")).ok()?;
        text::decode(&status).lines().find_map(|it| it.strip_prefix("Tgid:")?.trim().parse().ok())
    };
    if is_main_thread(thread) { thread } else { from_status().unwrap_or(thread) }
}
