//! Notices changed files, and waits until whoever changes them has finished.
//!
//! File events say where to look first. Polling, whose cost is bounded whatever the size of the
//! suite, finds what they miss: on network file systems, behind links, and in new folders.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use system::file_events::FileEvents;
use system::os;

use super::events::{Report, WatchEvent};
use super::files::{FileId, FileRole, Stamp, WatchedFiles};

const POLL_PERIOD: Duration = Duration::from_millis(200);
/// How much of each period goes to polling folders in turn, and how much to all files in turn.
/// Folders are few, and one changes whenever an editor saves by renaming.
const FOLDER_BUDGET: Duration = Duration::from_millis(1);
const FILE_BUDGET: Duration = Duration::from_millis(3);
/// How many files are polled in every period.
const MAX_PRIORITY_FILES: usize = 200;
/// How long changed files must stay as they are: an editor's, and a build's.
const TEXT_DEBOUNCE: Duration = Duration::from_millis(60);
const PROGRAM_DEBOUNCE: Duration = Duration::from_millis(500);
/// How long a program may be missing or not executable before it is taken to stay so.
const LINK_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a file other than a program may keep changing before it is taken as it is.
const TEXT_TIMEOUT: Duration = Duration::from_secs(2);
/// A file that changes during this many rounds in a row is being written by the tests. People do
/// that to tests, configs and tools too, so those get more.
const ROUNDS_FOR_DATA: usize = 4;
const ROUNDS_FOR_SOURCES: usize = 12;

/// Finds the changes among `WatchedFiles`.
pub struct ChangeDetector<'a> {
    report: Report<'a>,
    events: Option<FileEvents>,
    /// The files before this one have their folders in `events`.
    next_to_subscribe: FileId,
    /// Polled in every period. The last were added most recently.
    priority: IndexSet<FileId>,
    next_folder: usize,
    next_file: FileId,
    last_poll: Instant,
    /// During how many rounds in a row each file has changed.
    streaks: HashMap<FileId, usize>,
    written_by_tests: BTreeSet<FileId>,
}

impl<'a> ChangeDetector<'a> {
    pub fn new(report: Report<'a>) -> Self {
        Self {
            report,
            events: FileEvents::new(),
            next_to_subscribe: 0,
            priority: IndexSet::new(),
            next_folder: 0,
            next_file: 0,
            last_poll: Instant::now(),
            streaks: HashMap::new(),
            written_by_tests: BTreeSet::new(),
        }
    }

    /// Has these polled in every period, until later ones push them out.
    pub fn prioritize(&mut self, files: impl IntoIterator<Item = FileId>) {
        for id in files {
            self.priority.shift_remove(&id);
            self.priority.insert(id);
            if self.priority.len() > MAX_PRIORITY_FILES {
                self.priority.shift_remove_index(0);
            }
        }
    }

    /// Whether a test, config or tool has changed. It polls at most once in a period.
    pub fn has_source_changes(&mut self, files: &WatchedFiles) -> bool {
        self.last_poll.elapsed() >= POLL_PERIOD
            && self.poll(files).iter().any(|&id| is_source(files, id) && !self.is_output(files, id))
    }

    /// What has changed during a round whose tests have the inputs `used`, less what they wrote.
    pub fn changes_during_round(
        &mut self,
        files: &mut WatchedFiles,
        used: Vec<FileId>,
    ) -> io::Result<BTreeSet<FileId>> {
        let used = files.with_dependencies(used);
        let mut changed = self.collect_changes(files)?;
        self.written_by_tests.retain(|id| changed.contains(id) || !used.contains(id));
        changed.retain(|&id| !self.is_output(files, id));
        // A change to a suite's folder only runs its new tests, which cannot go on for ever.
        for &id in changed.iter().filter(|&&id| files[id].role != FileRole::SuiteFolder) {
            let streak = self.streaks.entry(id).or_default();
            *streak += 1;
            let limit = if is_source(files, id) { ROUNDS_FOR_SOURCES } else { ROUNDS_FOR_DATA };
            if *streak >= limit && self.written_by_tests.insert(id) {
                (self.report)(WatchEvent::WrittenByTests(&files[id].path))?;
            }
        }
        changed.retain(|&id| !self.is_output(files, id));
        if changed.is_empty() {
            self.streaks.clear();
        }
        Ok(changed)
    }

    /// Blocks until something changes. The result is empty only after an interrupt.
    pub fn wait_for_changes(&mut self, files: &mut WatchedFiles) -> io::Result<BTreeSet<FileId>> {
        self.streaks.clear();
        let mut changed = BTreeSet::new();
        while changed.is_empty() && os::interrupt().is_none() {
            sleep(POLL_PERIOD);
            if !self.poll(files).is_empty() {
                changed = self.collect_changes(files)?;
            }
        }
        Ok(changed)
    }

    fn is_output(&self, files: &WatchedFiles, id: FileId) -> bool {
        self.written_by_tests.contains(&id) || files.written.contains(&files[id].path)
    }

    /// The tests, inputs and configs that the system has reported as saved.
    fn reported(&mut self, files: &WatchedFiles) -> Vec<FileId> {
        const EDITED: [FileRole; 2] = [FileRole::Text, FileRole::Config];
        let Some(events) = &mut self.events else { return Vec::new() };
        let new = (self.next_to_subscribe..files.count()).map(|id| &files[id]);
        events.watch(new.filter(|it| EDITED.contains(&it.role)).filter_map(|it| it.path.parent()));
        self.next_to_subscribe = files.count();
        let saved = events.take();
        saved.iter().flat_map(|path| EDITED.map(|role| files.find(path, role))).flatten().collect()
    }

    /// Some of the files that may have changed.
    fn poll(&mut self, files: &WatchedFiles) -> Vec<FileId> {
        self.last_poll = Instant::now();
        let reported = self.reported(files);
        let folders = round_robin(&mut self.next_folder, files.folders.len(), FOLDER_BUDGET);
        let others = round_robin(&mut self.next_file, files.count(), FILE_BUDGET);
        let candidates = self.priority.iter().copied().chain(reported);
        let candidates = candidates.chain(folders.map(|at| files.folders[at])).chain(others);
        candidates.filter(|&id| files[id].may_have_changed()).collect()
    }

    /// Refreshes and returns every file that has changed, once they have all stopped changing.
    fn collect_changes(&self, files: &mut WatchedFiles) -> io::Result<BTreeSet<FileId>> {
        let mut changed = BTreeSet::new();
        loop {
            let is_new = |id: &FileId| !changed.contains(id) && files[*id].may_have_changed();
            let new: Vec<_> = (0..files.count()).filter(is_new).collect();
            changed.extend(&new);
            self.debounce(files, &new)?;
            // A build that has written one tool may have gone on to the next.
            if os::interrupt().is_some() || !new.iter().any(|&id| files[id].is_program()) {
                break;
            }
        }
        changed.retain(|&id| files.refresh(id));
        Ok(changed)
    }

    /// Blocks until the files have stopped changing, and the programs among them are whole.
    fn debounce(&self, files: &WatchedFiles, changed: &[FileId]) -> io::Result<()> {
        let mut stamps: Vec<_> =
            changed.iter().map(|&id| (&files[id], Stamp::of(&files[id].path))).collect();
        let programs = changed.iter().map(|&id| &files[id]).filter(|file| file.is_program());
        let pause =
            if programs.clone().next().is_some() { PROGRAM_DEBOUNCE } else { TEXT_DEBOUNCE };
        let started = Instant::now();
        let (mut last_change, mut has_reported) = (started, false);
        while !changed.is_empty() && os::interrupt().is_none() {
            sleep(pause);
            let mut is_changing = false;
            for (file, stamp) in &mut stamps {
                let before = std::mem::replace(stamp, Stamp::of(&file.path));
                let is_awaited = file.is_program() || started.elapsed() < TEXT_TIMEOUT;
                is_changing |= is_awaited && *stamp != before;
            }
            if is_changing {
                last_change = Instant::now();
            }
            let unfinished = programs.clone().find(|program| {
                os::is_being_written(&program.path)
                    || (program.looks_half_linked() && last_change.elapsed() < LINK_TIMEOUT)
            });
            match unfinished {
                None if !is_changing => break,
                Some(program) if !has_reported => {
                    has_reported = true;
                    (self.report)(WatchEvent::WaitingForProgram(&program.path))?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Goes round `0..count` from `next` on, at most once, and for `budget` from its first step.
fn round_robin(next: &mut usize, count: usize, budget: Duration) -> impl Iterator<Item = usize> {
    let mut started = None;
    let has_time = move |_: &usize| started.get_or_insert_with(Instant::now).elapsed() < budget;
    (0..count).take_while(has_time).map(move |_| std::mem::replace(next, (*next + 1) % count))
}

/// Whether the file is a test, a config or a tool.
fn is_source(files: &WatchedFiles, id: FileId) -> bool {
    match files[id].role {
        FileRole::Config | FileRole::Program(_) => true,
        FileRole::Text => files.tests.contains(&files[id].path),
        FileRole::InputFolder | FileRole::SuiteFolder => false,
    }
}
