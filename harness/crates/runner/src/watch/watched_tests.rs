//! What a watch knows of each test: its inputs, its latest result, and whether it is due to run.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::SystemTime;

use results::{TestCode, TestResult};
use suite::discovery::Test;

use super::files::{FileId, FileRole, WatchedFiles};
use super::inputs::{self, TestInputs};
use crate::affected::Recorder;
use crate::events::Record;

/// Of how many failing tests the inputs are polled with priority.
const MAX_PRIORITY_TESTS: usize = 40;

struct WatchedTest {
    test: Arc<Test>,
    configs: Vec<FileId>,
    inputs: TestInputs,
    /// The test or its config has changed since `inputs` were found.
    inputs_are_stale: bool,
    latest: Option<TestResult>,
    due: Option<DueReason>,
}

/// Among tests that have not failed, those with an earlier reason run first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DueReason {
    /// Its own file is new, or was saved.
    Edited,
    Reconfigured,
    Affected,
    /// An earlier round did not reach it.
    LeftOver,
}

impl WatchedTest {
    fn mark_due(&mut self, reason: DueReason, inputs_are_stale: bool) {
        self.due = Some(self.due.map_or(reason, |earlier| earlier.min(reason)));
        self.inputs_are_stale |= inputs_are_stale;
    }

    fn fails(&self) -> bool {
        self.latest.as_ref().is_some_and(|result| result.code.is_failure())
    }

    /// As a report has them. A test that has never run is SKIPPED.
    fn records(&self) -> Vec<Record> {
        let result = self.latest.clone().unwrap_or_else(|| TestResult::new(TestCode::Skipped, ""));
        Record { test: Arc::clone(&self.test), result }.parts().into_owned()
    }

    fn inputs_and_configs(&self) -> impl Iterator<Item = FileId> {
        self.inputs.files.iter().chain(&self.configs).copied()
    }
}

/// The tests of a watch, in the order of the latest discovery.
#[derive(Default)]
pub struct WatchedTests {
    all: Vec<WatchedTest>,
    /// What Python configs have loaded, which any test may depend on.
    pub config_helpers: Vec<FileId>,
}

impl WatchedTests {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn count_due(&self) -> usize {
        self.all.iter().filter(|watched| watched.due.is_some()).count()
    }

    /// Takes the tests of a new discovery. Those that are new, or have other configs, are due.
    pub fn replace(&mut self, tests: Vec<Test>, files: &mut WatchedFiles) {
        let key = |test: &Test| (test.file().into_os_string(), test.name());
        let mut old: HashMap<_, _> = self.all.drain(..).map(|it| (key(&it.test), it)).collect();
        let reason = if old.is_empty() { DueReason::Affected } else { DueReason::Edited };
        files.tests.extend(tests.iter().map(Test::file));
        for test in tests.into_iter().map(Arc::new) {
            let configs = test.config.sources.files.iter().chain(&test.suite.config.sources.files);
            let configs: Vec<_> = configs.map(|file| files.add(file, FileRole::Config)).collect();
            self.all.push(match old.remove(&key(&test)) {
                Some(mut known) => {
                    if known.configs != configs {
                        known.mark_due(DueReason::Reconfigured, true);
                    }
                    WatchedTest { test, configs, ..known }
                }
                None => WatchedTest {
                    test,
                    configs,
                    inputs: TestInputs::default(),
                    inputs_are_stale: true,
                    latest: None,
                    due: Some(reason),
                },
            });
        }
    }

    /// Marks each test that depends on one of the `changed` files as due.
    pub fn mark_affected(&mut self, files: &WatchedFiles, changed: &BTreeSet<FileId>) {
        let affected = files.with_dependents(changed.iter().copied());
        // A file in `Inputs` that no test is known to read may be read by any test beside it.
        let read =
            files.with_dependencies(self.all.iter().flat_map(|it| &it.inputs.files).copied());
        let unread = changed.iter().filter(|id| !read.contains(id) && !files[**id].is_folder());
        let holds_unread = files.with_dependents(unread.copied());
        let is_rebuild = changed.iter().all(|&id| files[id].is_program());
        let affects_all = self.config_helpers.iter().any(|id| affected.contains(id));
        for watched in &mut self.all {
            if affects_all
                || watched.inputs_and_configs().any(|id| affected.contains(&id))
                || watched.inputs.folder.is_some_and(|id| holds_unread.contains(&id))
            {
                let own_file = files.find(&watched.test.file(), FileRole::Text);
                let is_edited = own_file.is_some_and(|id| changed.contains(&id));
                let reason = if is_edited {
                    DueReason::Edited
                } else if affects_all || watched.configs.iter().any(|id| affected.contains(id)) {
                    DueReason::Reconfigured
                } else {
                    DueReason::Affected
                };
                watched.mark_due(reason, !is_rebuild);
            }
        }
    }

    /// Finds the inputs of the due tests, and gives those tests by position, failures first.
    pub fn prepare_round(
        &mut self,
        files: &mut WatchedFiles,
        workers: usize,
    ) -> (Vec<usize>, Vec<Arc<Test>>) {
        let mut due: Vec<_> =
            (0..self.all.len()).filter(|&at| self.all[at].due.is_some()).collect();
        due.sort_by_key(|&at| (!self.all[at].fails(), self.all[at].due));
        let stale = || due.iter().copied().filter(|&at| self.all[at].inputs_are_stale);
        let (stale, tests): (Vec<_>, Vec<_>) = stale().map(|at| (at, &*self.all[at].test)).unzip();
        for (at, found) in stale.into_iter().zip(inputs::find(&tests, files, workers)) {
            (self.all[at].inputs, self.all[at].inputs_are_stale) = (found, false);
        }
        let tests = due.iter().map(|&at| Arc::clone(&self.all[at].test)).collect();
        (due, tests)
    }

    /// Whether the test runs even if its record holds. With `trusts_records`, it need not have run
    /// in this watch.
    pub fn is_forced(&self, position: usize, trusts_records: bool) -> bool {
        let WatchedTest { due, latest, .. } = &self.all[position];
        *due < Some(DueReason::Affected) || (latest.is_none() && !trusts_records)
    }

    /// Takes in what `recorder` knows of the due tests at `positions`, and gives the positions of
    /// those that it has chosen. The others are due no more.
    pub fn add_seen(
        &mut self,
        positions: &[usize],
        recorder: &Recorder,
        files: &mut WatchedFiles,
        since: SystemTime,
    ) -> Vec<usize> {
        let chosen = recorder.choice.chosen.iter().enumerate();
        let chosen: HashMap<_, _> = chosen.map(|(turn, chosen)| (chosen.position, turn)).collect();
        for (position, &at) in positions.iter().enumerate() {
            let WatchedTest { test, inputs, latest, due, .. } = &mut self.all[at];
            let seen = match chosen.get(&position) {
                Some(&turn) => recorder.take_paths(turn),
                None => {
                    *due = None;
                    latest.take_if(|result| result.code != TestCode::Pass);
                    latest.get_or_insert_with(|| Record::unaffected(test).result);
                    Some(recorder.recorded_paths(test))
                }
            };
            seen.inspect(|seen| inputs.add_seen(test, seen, files, since));
        }
        recorder.choice.chosen.iter().map(|chosen| positions[chosen.position]).collect()
    }

    /// Keeps a round's results, and gives the inputs of the tests that it ran.
    pub fn record(&mut self, positions: &[usize], ran: &[Record]) -> Vec<FileId> {
        let mut used = Vec::new();
        for (&at, Record { result, .. }) in positions.iter().zip(ran) {
            let watched = &mut self.all[at];
            watched.due = result.span.is_none().then_some(DueReason::LeftOver);
            if watched.due.is_none() {
                used.extend(&watched.inputs.files);
                watched.latest = Some(result.clone());
            }
        }
        used
    }

    /// The files that are likely to change next: the tools, then the inputs of what fails.
    pub fn likely_to_change(&self, files: &WatchedFiles) -> Vec<FileId> {
        let tools = (0..files.count()).filter(|&id| files[id].is_program());
        let failing = self.all.iter().filter(|watched| watched.fails()).take(MAX_PRIORITY_TESTS);
        let of_failing = failing.flat_map(WatchedTest::inputs_and_configs);
        tools.chain(of_failing).filter(|&id| files[id].exists()).collect()
    }

    /// The latest record of every test.
    pub fn latest(&self) -> Vec<Record> {
        self.all.iter().flat_map(WatchedTest::records).collect()
    }

    /// Those of the latest records that are failures.
    pub fn failures(&self) -> Vec<Record> {
        let records = self.all.iter().filter(|it| it.fails()).flat_map(WatchedTest::records);
        records.filter(|record| record.result.code.is_failure()).collect()
    }
}
