//! The records of a run's suites: which tests they vouch for, and what the run adds to them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use system::sync::lock;
use system::text;
use system::trace::{FileEntry, Trace, look_at};

use crate::indexes::Indexes;
use crate::inputs::Digests;
use crate::observation::{Observation, ObservedInput, TestFiles};
use crate::reason::{ProgramChange, Reason};
use crate::refresh::{Refresh, Refreshed};
use crate::store::{Dependencies, InputId, Program, ProgramUse, Store, TestRecord};
use crate::stored_file;

const STORE_FILE: &str = "records";

/// Names a test's record.
pub struct TestKey {
    /// Where its suite's records are.
    pub folder: PathBuf,
    pub name: String,
}

/// A test that has to run.
pub struct Affected {
    pub reason: Reason,
    /// If it reaches a changed part of a program: how much of that program it uses, in pages.
    pub breadth: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot save the records of --affected in {}: {}", .folder.display(), text::cause(.cause))]
pub struct SaveError {
    folder: PathBuf,
    cause: io::Error,
}

pub struct Records {
    suites: BTreeMap<PathBuf, SuiteRecords>,
    digests: Digests,
    indexes: Mutex<Indexes>,
}

struct SuiteRecords {
    store: Mutex<Store>,
    /// What its file was when it was read.
    file: Option<FileEntry>,
    refreshed: Refreshed,
    /// Those of this run. Its programs have no index yet.
    added: Mutex<Store>,
}

impl Records {
    /// Reads the records in these folders, and compares them with the files as they are now.
    pub fn open(folders: BTreeSet<PathBuf>, finds_unreached: bool) -> Self {
        let (digests, mut indexes) = (Digests::default(), Indexes::default());
        let open = |folder: PathBuf| {
            let file = look_at(&folder.join(STORE_FILE));
            let mut store = stored_file::read(&folder.join(STORE_FILE)).unwrap_or_default();
            let (digests, indexes) = (&digests, &mut indexes);
            let mut refresh = Refresh { folder: &folder, digests, indexes, finds_unreached };
            let refreshed = refresh.apply(&mut store);
            let (store, added) = (Mutex::new(store), Mutex::default());
            (folder, SuiteRecords { store, file, refreshed, added })
        };
        let suites = folders.into_iter().map(open).collect();
        let records = Self { suites, digests, indexes: Mutex::new(indexes) };
        records.invalidate_sharers();
        records
    }

    /// The programs that have been rebuilt since the last run.
    pub fn program_changes(&self) -> Vec<ProgramChange> {
        let mut by_path = BTreeMap::<&str, ProgramChange>::new();
        for change in self.suites.values().flat_map(|suite| &suite.refreshed.programs) {
            let merged = by_path.entry(&change.path).or_insert_with(|| change.clone());
            merged.unreached.retain(|name| change.unreached.binary_search(name).is_ok());
        }
        by_path.into_values().collect()
    }

    /// None if the test has passed with this plan, and nothing that it used has changed.
    pub fn check(&self, key: &TestKey, plan: u64) -> Option<Affected> {
        let suite = self.suites.get(&key.folder);
        let reason = suite.map_or(Some(Reason::NoRecord), |suite| {
            match lock(&suite.store).tests.get(&key.name).map(|test| &test.dependencies) {
                None => Some(Reason::NoRecord),
                Some(Err(reason)) => Some(reason.clone()),
                Some(Ok(known)) => (known.plan != plan).then_some(Reason::PlanChanged),
            }
        })?;
        let breadth = suite.and_then(|suite| suite.refreshed.breadths.get(&key.name).copied());
        Some(Affected { reason, breadth })
    }

    /// Each path that a test's record rests on, and whether the test has listed it.
    pub fn paths(&self, key: &TestKey) -> Vec<(PathBuf, bool)> {
        let Some(store) = self.suites.get(&key.folder).map(|suite| lock(&suite.store)) else {
            return Vec::new();
        };
        let dependencies = store.tests.get(&key.name).and_then(|it| it.dependencies.as_ref().ok());
        let inputs = dependencies.into_iter().flat_map(Dependencies::all_inputs);
        inputs
            .map(|id| store.input(id).0)
            .map(|it| (text::to_path(&it.path), it.is_listed))
            .collect()
    }

    /// Call it as soon as the test has ended.
    pub fn observe(&self, trace: &Trace, files: &TestFiles) -> Observation {
        Observation::new(trace, files, &self.digests)
    }

    /// Replaces a test's record. `passed` is the plan that it has passed with, or why it is to run again.
    pub fn add(&self, key: TestKey, file: &Path, passed: Result<u64, Reason>, seen: &Observation) {
        let Some(suite) = self.suites.get(&key.folder) else { return };
        let mut added = lock(&suite.added);
        let dependencies = passed.and_then(|plan| {
            seen.obstacle.clone().map_or(Ok(()), Err)?;
            let mut found = Dependencies { plan, inputs: Vec::new(), programs: Vec::new() };
            for ObservedInput { input, state, pages } in &seen.inputs {
                let input = added.intern(input, *state)?;
                match pages.clone() {
                    Some(pages) => found.programs.push(ProgramUse { input, build: 0, pages }),
                    None => found.inputs.push(input),
                }
            }
            Ok(found)
        });
        let (file, outputs) = (text::from_os(file), seen.outputs.clone());
        added.tests.insert(key.name, TestRecord { file, outputs, dependencies });
    }

    /// Makes the test run next time, whatever was recorded of it.
    pub fn revoke(&self, key: &TestKey, reason: &Reason) {
        let Some(suite) = self.suites.get(&key.folder) else { return };
        let mut added = lock(&suite.added);
        let known = added.tests.remove(&key.name);
        let store = lock(&suite.store);
        if let Some(TestRecord { file, outputs, .. }) =
            known.as_ref().or(store.tests.get(&key.name))
        {
            let (file, outputs, dependencies) =
                (file.clone(), outputs.clone(), Err(reason.clone()));
            added.tests.insert(key.name.clone(), TestRecord { file, outputs, dependencies });
        }
    }

    /// A file that a test of this run has changed, and on which the record of one of these tests rests.
    /// With `has_unseen_writes`, any file may have been.
    pub fn overwritten_input(
        &self,
        mut left_out: impl Iterator<Item = TestKey>,
        has_unseen_writes: bool,
    ) -> Option<(TestKey, String)> {
        let mut written = HashSet::new();
        for suite in self.suites.values() {
            written.extend(lock(&suite.added).tests.values().flat_map(|it| it.outputs.clone()));
        }
        let changed_in = |suite: &SuiteRecords| {
            let store = lock(&suite.store);
            let inputs = (0..)
                .zip(&store.inputs)
                .filter(|(_, (it, _))| has_unseen_writes || written.contains(&it.path));
            let changed = inputs
                .filter(|(_, (it, old))| self.digests.state(it, Some(**old)).digest != old.digest);
            changed.map(|(id, _)| id).collect::<HashSet<InputId>>()
        };
        let changed: HashMap<_, _> =
            self.suites.iter().map(|(folder, it)| (folder, changed_in(it))).collect();
        if changed.values().all(HashSet::is_empty) {
            return None;
        }
        left_out.find_map(|key| {
            let (store, changed) =
                (lock(&self.suites.get(&key.folder)?.store), &changed[&key.folder]);
            let mut inputs = store.tests.get(&key.name)?.dependencies.as_ref().ok()?.all_inputs();
            let path = store.input(inputs.find(|id| changed.contains(id))?).0.path.clone();
            Some((key, path))
        })
    }

    /// Writes what has changed. The records then vouch for nothing until they are opened again.
    pub fn save(&self) -> Vec<SaveError> {
        let save = |(folder, suite): (&PathBuf, _)| {
            let cause = self.save_suite(folder, suite).err()?;
            Some(SaveError { folder: folder.clone(), cause })
        };
        self.suites.iter().filter_map(save).collect()
    }

    fn save_suite(&self, folder: &Path, suite: &SuiteRecords) -> io::Result<()> {
        let [mut store, added] =
            [&suite.store, &suite.added].map(|it| std::mem::take(&mut *lock(it)));
        if added.tests.is_empty() && !suite.refreshed.is_modified {
            return Ok(());
        }
        fs::create_dir_all(folder)?;
        // Shards may share a folder. Without locks, one may lose the other's new records.
        let turn = File::create(folder.join("lock"))?;
        _ = turn.lock();
        let (file, indexes) = (folder.join(STORE_FILE), &mut *lock(&self.indexes));
        if look_at(&file) != suite.file {
            store = stored_file::read(&file).unwrap_or_default();
            let digests = &self.digests;
            Refresh { folder, digests, indexes, finds_unreached: false }.apply(&mut store);
        }
        store.tests.retain(|name, test| {
            !added.tests.contains_key(name)
                && (test.dependencies.is_ok() || text::to_path(&test.file).exists())
        });
        store.compact();
        self.merge(&mut store, added, folder, indexes);
        stored_file::write(&file, &store)?;
        Indexes::keep_only(
            folder,
            store.programs.keys().filter_map(|&id| store.input(id).1.digest),
        );
        Ok(())
    }

    /// A program that cannot be indexed becomes an input like any other file.
    fn merge(&self, store: &mut Store, mut added: Store, folder: &Path, indexes: &mut Indexes) {
        let ids: Vec<_> = added.inputs.iter().map(|(it, state)| store.intern(it, *state)).collect();
        let mut tried = HashSet::<InputId>::new();
        for (name, mut test) in added.tests.drain() {
            test.dependencies = test.dependencies.and_then(|mut found| {
                found.renumber(|id| ids[id as usize].clone())?;
                for used in std::mem::take(&mut found.programs) {
                    let (input, state) = store.input(used.input);
                    if !store.programs.contains_key(&used.input)
                        && tried.insert(used.input)
                        && let Some(digest) = state.digest
                        && indexes.ensure(folder, input, digest, &self.digests)
                    {
                        store.programs.insert(used.input, Program::default());
                    }
                    match store.programs.get(&used.input) {
                        Some(it) => found.programs.push(ProgramUse { build: it.build, ..used }),
                        None => found.inputs.push(used.input),
                    }
                }
                Ok(found)
            });
            store.tests.insert(name, test);
        }
    }

    /// What a test reads from another depends on which of them runs first, so both have to run.
    fn invalidate_sharers(&self) {
        let mut stores: Vec<_> = self.suites.values().map(|suite| lock(&suite.store)).collect();
        let tests = stores.iter().flat_map(|store| store.tests.values());
        let written: HashSet<String> = tests.flat_map(|test| test.outputs.clone()).collect();
        let mut shared = HashSet::new();
        for store in stores.iter_mut().filter(|_| !written.is_empty()) {
            let is_shared = |path: &String| written.contains(path) && !text::to_path(path).is_dir();
            let inputs = (0..).zip(store.inputs.keys()).filter(|(_, input)| is_shared(&input.path));
            let paths: HashMap<InputId, String> =
                inputs.map(|(id, it)| (id, it.path.clone())).collect();
            for test in store.tests.values_mut().filter(|_| !paths.is_empty()) {
                let inputs = test.dependencies.iter().flat_map(Dependencies::all_inputs);
                let read: Vec<_> = inputs.filter_map(|id| paths.get(&id)).collect();
                if let Some(&first) = read.first() {
                    test.dependencies = Err(Reason::ReadsSharedFile(first.clone()));
                }
                shared.extend(read.into_iter().cloned());
            }
        }
        for test in stores.iter_mut().flat_map(|store| store.tests.values_mut()) {
            if let Some(path) = test.outputs.iter().find(|path| shared.contains(*path)) {
                test.dependencies = Err(Reason::WritesSharedFile(path.clone()));
            }
        }
    }
}
