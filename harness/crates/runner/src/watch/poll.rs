//! Looks for changes at a bounded cost, and waits until whoever makes them has finished.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use suite::diagnostics::say;
use system::{os, paths};

use super::files::Stamp;
use super::{FileId, Files, Role};

const PERIOD: Duration = Duration::from_millis(200);
/// How much of each period goes to looking at folders in turn, and how much to all files in turn.
/// Folders are few, and one changes whenever an editor saves by renaming.
const FOLDER_SLICE: Duration = Duration::from_millis(1);
const FILE_SLICE: Duration = Duration::from_millis(3);
/// How many of the likeliest files are looked at in every period.
const MAX_LIKELY: usize = 200;
/// How long files must stay as they are: an editor's, and a build's.
const TEXT_CALM: Duration = Duration::from_millis(60);
const PROGRAM_CALM: Duration = Duration::from_millis(500);
/// How long a program may be missing or not executable before it is taken to stay so.
const LINK_PATIENCE: Duration = Duration::from_secs(10);
/// How long a file other than a program may keep changing before it is taken as it is.
const TEXT_PATIENCE: Duration = Duration::from_secs(2);
/// A file that changes during this many rounds in a row is being written by the tests. People do
/// that to tests, configs and tools too, so those get more.
const ROUNDS_FOR_DATA: usize = 4;
const ROUNDS_FOR_SOURCES: usize = 12;

pub struct Poller {
    /// The most recent first.
    likely: VecDeque<FileId>,
    next_folder: usize,
    next_file: FileId,
    last_look: Instant,
    saves: Option<os::Saves>,
    /// How many of the files `saves` has been told of.
    listened_for: usize,
    /// During how many rounds in a row each file has changed.
    streaks: HashMap<FileId, usize>,
    written_by_tests: BTreeSet<FileId>,
}

impl Poller {
    pub fn new() -> Self {
        let (likely, streaks, written_by_tests) = Default::default();
        Self {
            likely,
            next_folder: 0,
            next_file: 0,
            last_look: Instant::now(),
            saves: os::Saves::open(),
            listened_for: 0,
            streaks,
            written_by_tests,
        }
    }

    /// Has these looked at in every period, the last of them for longest.
    pub fn favour(&mut self, files: impl IntoIterator<Item = FileId>) {
        let files: Vec<_> = files.into_iter().collect();
        for &id in &files[files.len().saturating_sub(MAX_LIKELY)..] {
            self.likely.retain(|&other| other != id);
            self.likely.push_front(id);
        }
        self.likely.truncate(MAX_LIKELY);
    }

    /// Whether the round that is running has been overtaken by an edit or a build.
    pub fn sees_news(&mut self, files: &Files) -> bool {
        let is_due = self.last_look.elapsed() >= PERIOD;
        is_due
            && self.look(files).iter().any(|&id| is_source(files, id) && !self.is_output(files, id))
    }

    /// What has changed while a round ran the tests with the inputs `used`.
    pub fn after_round(&mut self, files: &mut Files, used: &[bool]) -> BTreeSet<FileId> {
        let mut changed = take_changes(files);
        self.written_by_tests.retain(|id| changed.contains(id) || used.get(*id) != Some(&true));
        changed.retain(|&id| !self.is_output(files, id));
        // A suite's folder only has its new tests run, which cannot go on for ever.
        for &id in changed.iter().filter(|&&id| files[id].role != Role::Listing) {
            let streak = self.streaks.entry(id).or_default();
            *streak += 1;
            let limit = if is_source(files, id) { ROUNDS_FOR_SOURCES } else { ROUNDS_FOR_DATA };
            if *streak >= limit && self.written_by_tests.insert(id) {
                let file = paths::shown(&files[id].path);
                say(format_args!(
                    "rlit: note: the tests seem to write {file}; from now on, only a change between runs counts"
                ));
            }
        }
        changed.retain(|&id| !self.is_output(files, id));
        if changed.is_empty() {
            self.streaks.clear();
        }
        changed
    }

    /// Empty only after an interrupt.
    pub fn wait(&mut self, files: &mut Files) -> BTreeSet<FileId> {
        self.streaks.clear();
        while os::interrupt().is_none() {
            sleep(PERIOD);
            if !self.look(files).is_empty() {
                let changed = take_changes(files);
                if !changed.is_empty() {
                    return changed;
                }
            }
        }
        BTreeSet::new()
    }

    fn is_output(&self, files: &Files, id: FileId) -> bool {
        self.written_by_tests.contains(&id) || files.written.contains(&files[id].path)
    }

    /// Spares a file that is saved for the first time the wait for its turn.
    fn reported(&mut self, files: &Files) -> Vec<FileId> {
        let Some(saves) = &mut self.saves else { return Vec::new() };
        let new = (self.listened_for..files.count()).map(|id| &files[id]);
        let edited = new.filter(|file| matches!(file.role, Role::Text | Role::Config));
        edited.filter_map(|file| file.path.parent()).for_each(|folder| saves.listen_in(folder));
        self.listened_for = files.count();
        let id_of = |path: &PathBuf| {
            files.find(path, Role::Text).or_else(|| files.find(path, Role::Config))
        };
        saves.take().iter().filter_map(id_of).collect()
    }

    fn look(&mut self, files: &Files) -> Vec<FileId> {
        self.last_look = Instant::now();
        let reported = self.reported(files);
        let folders = in_turn(&mut self.next_folder, files.folders().len(), FOLDER_SLICE)
            .map(|at| files.folders()[at]);
        let others = in_turn(&mut self.next_file, files.count(), FILE_SLICE);
        self.likely
            .iter()
            .copied()
            .chain(reported)
            .chain(folders)
            .chain(others)
            .filter(|&id| files[id].may_have_changed())
            .collect()
    }
}

/// Goes round `0..count` from `next` on, at most once, and for `slice` from its first step.
fn in_turn(next: &mut usize, count: usize, slice: Duration) -> impl Iterator<Item = usize> {
    let mut started = None;
    let has_time = move |_: &usize| started.get_or_insert_with(Instant::now).elapsed() < slice;
    (0..count).take_while(has_time).map(move |_| std::mem::replace(next, (*next + 1) % count))
}

/// A test, a config or a tool.
fn is_source(files: &Files, id: FileId) -> bool {
    match files[id].role {
        Role::Config | Role::Program(_) => true,
        Role::Text => files.tests.contains(&files[id].path),
        Role::Tree | Role::Listing => false,
    }
}

/// Every file that has changed, once they have all come to rest.
fn take_changes(files: &mut Files) -> BTreeSet<FileId> {
    let mut stirred = BTreeSet::new();
    loop {
        let is_news = |id: &FileId| !stirred.contains(id) && files[*id].may_have_changed();
        let news: Vec<_> = (0..files.count()).filter(is_news).collect();
        stirred.extend(&news);
        wait_for_rest(files, &news);
        // A build goes on to its next tool.
        if os::interrupt().is_some()
            || !news.iter().any(|&id| matches!(files[id].role, Role::Program(_)))
        {
            break;
        }
    }
    stirred.retain(|&id| files.accept(id));
    stirred
}

fn wait_for_rest(files: &Files, stirred: &[FileId]) {
    let stamps =
        || stirred.iter().map(|&id| (id, Stamp::of(&files[id].path))).collect::<BTreeMap<_, _>>();
    let programs: Vec<_> = stirred
        .iter()
        .map(|&id| &files[id])
        .filter(|it| matches!(it.role, Role::Program(_)))
        .collect();
    let (started, mut before, mut has_spoken) = (Instant::now(), stamps(), false);
    let mut last_change = started;
    while !stirred.is_empty() && os::interrupt().is_none() {
        sleep(if programs.is_empty() { TEXT_CALM } else { PROGRAM_CALM });
        let now = stamps();
        let is_restless = |id: &FileId| {
            now[id] != before[id]
                && (matches!(files[*id].role, Role::Program(_))
                    || started.elapsed() < TEXT_PATIENCE)
        };
        let is_moving = stirred.iter().any(is_restless);
        if is_moving {
            last_change = Instant::now();
        }
        let unfinished = programs.iter().find(|program| {
            os::is_being_written(&program.path)
                || (program.looks_half_linked() && last_change.elapsed() < LINK_PATIENCE)
        });
        match unfinished {
            None if !is_moving => return,
            Some(program) if !std::mem::replace(&mut has_spoken, true) => {
                say(format_args!(
                    "rlit: note: waiting for {} to be written",
                    paths::shown(&program.path)
                ));
            }
            _ => {}
        }
        before = now;
    }
}
