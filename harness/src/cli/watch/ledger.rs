//! What a watch knows of each test: its inputs, its latest result, and whether it is due to run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use runner::events::{Code, Record, TestResult};
use runner::watch::{FileId, Files, Inputs, Role};
use suite::discovery::Test;

/// More than the poller would keep.
const MAX_FAVOURED_TESTS: usize = 40;

struct Entry {
    test: Arc<Test>,
    configs: Vec<FileId>,
    inputs: Vec<FileId>,
    /// The `Inputs` folder beside it.
    neighbours: Option<FileId>,
    latest: Option<Record>,
    due: Option<Urgency>,
    /// Its inputs may be others by now.
    needs_reading: bool,
}

/// Among tests that have not failed, the most urgent run first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// Its own file is new, or was saved.
    Edited,
    Affected,
    /// An earlier round did not reach it.
    LeftOver,
}

impl Entry {
    fn make_due(&mut self, urgency: Urgency, needs_reading: bool) {
        self.due = Some(self.due.map_or(urgency, |earlier| earlier.min(urgency)));
        self.needs_reading |= needs_reading;
    }

    fn fails(&self) -> bool {
        self.latest.as_ref().is_some_and(|record| record.result.code.is_failure())
    }
}

#[derive(Default)]
pub struct Ledger {
    entries: Vec<Entry>,
    /// What Python configs have loaded, which any test may depend on.
    helpers: Vec<FileId>,
}

impl Ledger {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn count_due(&self) -> usize {
        self.entries.iter().filter(|entry| entry.due.is_some()).count()
    }

    pub fn has_due(&self) -> bool {
        self.count_due() > 0
    }

    /// Takes the tests of a new discovery. Those that are new, or have other configs, are due.
    pub fn replace_tests(&mut self, tests: Vec<Test>, helpers: &[FileId], files: &mut Files) {
        let key = |test: &Test| (test.file().into_os_string(), test.name());
        let mut old: HashMap<_, _> =
            self.entries.drain(..).map(|entry| (key(&entry.test), entry)).collect();
        let urgency_of_new = if old.is_empty() { Urgency::Affected } else { Urgency::Edited };
        files.tests.extend(tests.iter().map(Test::file));
        for test in tests {
            let (known, test) = (old.remove(&key(&test)), Arc::new(test));
            let configs = test.config.sources.files.iter().chain(&test.suite.config.sources.files);
            let configs: Vec<_> = configs.map(|file| files.add(file, Role::Config)).collect();
            self.entries.push(match known {
                Some(mut entry) => {
                    if entry.configs != configs {
                        entry.make_due(Urgency::Affected, true);
                    }
                    let latest =
                        entry.latest.map(|record| Record { test: Arc::clone(&test), ..record });
                    Entry { test, configs, latest, ..entry }
                }
                None => Entry {
                    test,
                    configs,
                    inputs: Vec::new(),
                    neighbours: None,
                    latest: None,
                    due: Some(urgency_of_new),
                    needs_reading: true,
                },
            });
        }
        self.helpers = helpers.to_vec();
    }

    pub fn make_due(&mut self, files: &Files, changed: &BTreeSet<FileId>) {
        let is_affected = files.with_dependents(changed);
        // A file in `Inputs` that no test is known to read may be read by any test beside that folder.
        let read =
            files.with_parts(self.entries.iter().flat_map(|entry| entry.inputs.iter().copied()));
        let unclaimed = changed.iter().copied().filter(|id| !read[*id] && !files[*id].is_folder());
        let holds_unclaimed = files.with_dependents(&unclaimed.collect());
        let is_rebuild = changed.iter().all(|&id| matches!(files[id].role, Role::Program(_)));
        let affects_all = self.helpers.iter().any(|&id| is_affected[id]);
        for entry in &mut self.entries {
            if affects_all
                || entry.inputs.iter().chain(&entry.configs).any(|&id| is_affected[id])
                || entry.neighbours.is_some_and(|id| holds_unclaimed[id])
            {
                let is_own = |id: &FileId| {
                    changed.contains(id)
                        && files[*id].role == Role::Text
                        && files[*id].path == entry.test.file()
                };
                let urgency = if entry.inputs.iter().any(is_own) {
                    Urgency::Edited
                } else {
                    Urgency::Affected
                };
                entry.make_due(urgency, !is_rebuild);
            }
        }
    }

    /// Reads the due tests for their inputs, and gives their positions, failures first.
    pub fn prepare_round(&mut self, files: &mut Files, workers: usize) -> Vec<usize> {
        let mut due: Vec<usize> =
            (0..self.entries.len()).filter(|&at| self.entries[at].due.is_some()).collect();
        due.sort_by_key(|&at| (!self.entries[at].fails(), self.entries[at].due));
        let unread: Vec<usize> =
            due.iter().copied().filter(|&at| self.entries[at].needs_reading).collect();
        let mut inputs = Inputs::new(files);
        let found = inputs
            .of(&unread.iter().map(|&at| &*self.entries[at].test).collect::<Vec<_>>(), workers);
        let mut beside = BTreeMap::<PathBuf, Option<FileId>>::new();
        for (&at, found) in unread.iter().zip(found) {
            let entry = &mut self.entries[at];
            let folder = entry.test.file().with_file_name("");
            (entry.inputs, entry.needs_reading) = (found, false);
            entry.neighbours =
                *beside.entry(folder).or_insert_with_key(|folder| inputs.folder_beside(folder));
        }
        due
    }

    pub fn tests_at(&self, positions: &[usize]) -> Vec<Arc<Test>> {
        positions.iter().map(|&at| Arc::clone(&self.entries[at].test)).collect()
    }

    /// Takes a round's results, and gives the inputs of the tests that it ran.
    pub fn record(&mut self, positions: &[usize], ran: Vec<Record>, files: &Files) -> Vec<bool> {
        let mut used = Vec::new();
        for (&at, record) in positions.iter().zip(ran) {
            let entry = &mut self.entries[at];
            entry.due = record.result.span.is_none().then_some(Urgency::LeftOver);
            if entry.due.is_none() {
                used.extend(&entry.inputs);
                entry.latest = Some(record);
            }
        }
        files.with_parts(used)
    }

    /// The files that are likely to change next: the tools that exist, then the inputs of what fails.
    pub fn likely_inputs(&self, files: &Files) -> Vec<FileId> {
        let is_tool =
            |id: &FileId| matches!(files[*id].role, Role::Program(_)) && files[*id].exists();
        let failing = self.entries.iter().filter(|entry| entry.fails()).take(MAX_FAVOURED_TESTS);
        let of_failing =
            failing.flat_map(|entry| entry.inputs.iter().chain(&entry.configs)).copied();
        (0..files.count())
            .filter(is_tool)
            .chain(of_failing.filter(|&id| files[id].exists()))
            .collect()
    }

    pub fn failures(&self) -> Vec<Record> {
        let failing = self
            .entries
            .iter()
            .filter(|entry| entry.fails())
            .filter_map(|entry| entry.latest.as_ref());
        failing
            .flat_map(|record| record.parts().into_owned())
            .filter(|record| record.result.code.is_failure())
            .collect()
    }

    /// A record for each test, as a report has them.
    pub fn latest(&self) -> Vec<Record> {
        let records = |entry: &Entry| match &entry.latest {
            Some(record) => record.parts().to_vec(),
            None => {
                vec![Record {
                    test: Arc::clone(&entry.test),
                    result: TestResult::new(Code::Skipped, ""),
                }]
            }
        };
        self.entries.iter().flat_map(records).collect()
    }
}
