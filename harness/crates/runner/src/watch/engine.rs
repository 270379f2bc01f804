//! The loop of a watch: load the tests, run those that are due, wait for a change.

use std::collections::BTreeSet;
use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use suite::config::Settings;
use suite::diagnostics::{Diagnostics, Level};
use suite::discovery::{Selection, Test};
use suite::list::{ListError, TestList};
use system::scratch::Scratch;
use system::{os, paths};

use super::changes::ChangeDetector;
use super::events::{Report, WatchEvent, WatchStatus};
use super::files::{FileId, FileRole, WatchedFiles};
use super::watched_tests::WatchedTests;
use crate::affected::{Recorder, Tracing};
use crate::events::{Event, StopReason};
use crate::run::{self, Executor, RunOptions};

/// What to watch, and how to run it.
pub struct WatchOptions<'a> {
    pub paths: &'a [PathBuf],
    pub settings: &'a Settings,
    pub selection: &'a Selection,
    pub run: &'a RunOptions,
    /// Each load counts its own errors; this only says how much it prints.
    pub diagnostics: &'a Diagnostics,
    /// Whether to observe what the tests use, where that can be done.
    pub may_trace: bool,
}

/// Runs until an interrupt. Returns at once, after `LoadFailed`, if there is nothing to watch.
pub fn watch(options: &WatchOptions<'_>, report: Report<'_>) -> io::Result<()> {
    os::catch_interrupts();
    let tracing = match options.run.affected {
        Some(_) => Tracing::start_or_explain(options.diagnostics),
        None => options.may_trace.then(Tracing::start).and_then(Result::ok),
    };
    let mut watch = Watch {
        tracing,
        options,
        report,
        files: WatchedFiles::default(),
        changes: ChangeDetector::new(report),
        tests: WatchedTests::default(),
        configs: None,
        first_failures: None,
    };
    watch.reload()?;
    if watch.files.count() == 0 || watch.first_failures.as_ref().is_some_and(BTreeSet::is_empty) {
        return Ok(());
    }
    let mut changed = watch.run_due_tests(&BTreeSet::new())?;
    while os::interrupt().is_none() {
        changed = if changed.is_empty() {
            watch.changes.wait_for_changes(&mut watch.files)?
        } else if watch.apply_changes(&changed)? {
            watch.run_due_tests(&changed)?
        } else {
            BTreeSet::new()
        };
    }
    Ok(())
}

struct Watch<'a> {
    options: &'a WatchOptions<'a>,
    report: Report<'a>,
    tracing: Option<Tracing>,
    files: WatchedFiles,
    changes: ChangeDetector<'a>,
    tests: WatchedTests,
    /// None while a config is broken.
    configs: Option<LoadedConfigs>,
    /// Under `--filter-failed`, the names of the tests that had failed at the start.
    first_failures: Option<BTreeSet<String>>,
}

/// The configs as they were last read. Saving a test does not have them read again.
struct LoadedConfigs {
    /// Its tests have moved to `Watch::tests`.
    list: TestList,
    _scratch: Arc<Scratch>,
    diagnostics: Arc<Diagnostics>,
}

impl Watch<'_> {
    /// Marks the affected tests as due, and says whether the change matters at all.
    fn apply_changes(&mut self, changed: &BTreeSet<FileId>) -> io::Result<bool> {
        self.changes.prioritize(changed.iter().copied());
        self.tests.mark_affected(&self.files, changed);
        let files = || changed.iter().map(|&id| &self.files[id]);
        let paths = files().flat_map(|file| file.changed_paths()).cloned().collect();
        // A tool decides features, and a test's text which triples it has.
        let needs_reload = self.configs.as_ref().is_none_or(|configs| configs.list.has_variants)
            || files().any(|file| !matches!(file.role, FileRole::Text | FileRole::InputFolder));
        let has_work = |watch: &Self| watch.configs.is_none() || watch.tests.count_due() > 0;
        // Where it can be, the change is reported before the configs print anything.
        let surely_matters = has_work(self) || files().any(|file| file.role == FileRole::Config);
        if surely_matters {
            (self.report)(WatchEvent::Changed(&paths))?;
        }
        let count = self.tests.count();
        if needs_reload {
            self.reload()?;
        }
        let matters = surely_matters || has_work(self) || self.tests.count() != count;
        if matters && !surely_matters {
            (self.report)(WatchEvent::Changed(&paths))?;
        }
        Ok(matters)
    }

    /// Runs the due tests until a file changes, and returns what has changed meanwhile.
    fn run_due_tests(&mut self, causes: &BTreeSet<FileId>) -> io::Result<BTreeSet<FileId>> {
        let mut changed = BTreeSet::new();
        while changed.is_empty() && self.configs.is_some() && self.tests.count_due() > 0 {
            let (used, was_cut_short) = self.run_round(causes)?;
            // Before `Idle`, so that whatever is saved after that counts as saved between rounds.
            changed = self.changes.changes_during_round(&mut self.files, used)?;
            if !was_cut_short {
                break;
            }
        }
        let status = self.configs.as_ref().map(|configs| self.status(configs));
        (self.report)(WatchEvent::Idle { failures: &self.tests.failures(), status })?;
        Ok(changed)
    }

    fn status(&self, configs: &LoadedConfigs) -> WatchStatus {
        let no_execute = configs.list.settings.no_execute.is_some();
        WatchStatus { total: self.tests.count(), due: self.tests.count_due(), no_execute }
    }

    fn reload(&mut self) -> io::Result<()> {
        // The old configs clean up before the new ones set up.
        self.configs = None;
        match self.load() {
            Ok(configs) => self.configs = Some(configs),
            Err(error) => (self.report)(WatchEvent::LoadFailed(error))?,
        }
        Ok(())
    }

    fn load(&mut self) -> Result<LoadedConfigs, Box<dyn Error + Send + Sync>> {
        let options = self.options;
        // The configs' notes are the same each time.
        let most = if self.tests.count() == 0 { Level::Note } else { Level::Warning };
        let Diagnostics { level, debug, .. } = *options.diagnostics;
        let diagnostics = Arc::new(Diagnostics::new(level.min(most), debug));
        let (scratch, started) = (Arc::new(Scratch::new()?), SystemTime::now());
        let (list, sources) =
            TestList::load_with_sources(options.paths, options.settings, &diagnostics, &scratch);
        let mut watch = |path, role| self.files.add_read_since(path, role, started);
        let helpers = sources.helpers.iter().map(|file| watch(file, FileRole::Config)).collect();
        let configs: Vec<_> =
            sources.files.iter().map(|file| watch(file, FileRole::Config)).collect();
        // A test that is named, and not written yet, is in no folder that was walked.
        let missing =
            options.paths.iter().map(|path| paths::absolute(path)).filter(|path| !path.exists());
        let parents: Vec<_> = missing.filter_map(|path| Some(path.parent()?.to_owned())).collect();
        for folder in sources.folders.iter().chain(parents.iter().filter(|_| !configs.is_empty())) {
            watch(folder, FileRole::SuiteFolder);
        }
        let mut list = list?;
        if configs.is_empty() {
            return Err(ListError::NoTests.into());
        }
        let mut tests = std::mem::take(&mut list.tests);
        cuda::equip(&mut tests, &scratch).into_iter().for_each(|old| diagnostics.note(old));
        let tests = self.select(tests)?;
        self.tests.replace(tests, &mut self.files);
        self.tests.config_helpers = helpers;
        Ok(LoadedConfigs { list, _scratch: scratch, diagnostics })
    }

    fn select(&mut self, mut tests: Vec<Test>) -> Result<Vec<Test>, Box<dyn Error + Send + Sync>> {
        let selection = self.options.selection;
        selection.sort(&mut tests);
        if let Some(names) = &self.first_failures {
            tests.retain(|test| names.contains(&test.name()));
            return Ok(tests);
        }
        let kept = selection.filter(&tests)?;
        if selection.only_failed {
            self.first_failures = Some(kept.iter().map(|&at| tests[at].name()).collect());
            if kept.is_empty() {
                return Err(
                    format!("--filter-failed: {}", Selection::why_no_failures(&tests)).into()
                );
            }
        }
        Ok(kept.into_iter().map(|at| tests[at].clone()).collect())
    }

    /// Returns the inputs of the tests that ran, and whether a change has cut the round short.
    fn run_round(&mut self, causes: &BTreeSet<FileId>) -> io::Result<(Vec<FileId>, bool)> {
        let (options, report, started) = (self.options, self.report, Instant::now());
        let since = SystemTime::now();
        let (mut positions, mut due) =
            self.tests.prepare_round(&mut self.files, options.run.workers);
        self.prioritize(causes);
        let Some(configs) = &self.configs else { return Ok(Default::default()) };
        let scratch = Arc::new(Scratch::new()?);
        let executor = Executor::new(
            options.run.clone(),
            configs.list.settings.clone(),
            Arc::clone(&scratch),
            Arc::clone(&configs.diagnostics),
        )?;
        let recorder = self.tracing.clone().map(|tracing| {
            let (affected, tests) = (options.run.affected, &self.tests);
            let is_forced =
                |position: usize| tests.is_forced(positions[position], affected.is_some());
            let recorder =
                Recorder::new(tracing, &due, &executor, affected.unwrap_or_default(), &is_forced);
            Arc::new(recorder.keeping_paths())
        });
        if let Some(Recorder { choice, .. }) = recorder.as_deref() {
            due = choice.tests_to_run();
            if options.run.affected.is_some() || !choice.unaffected.is_empty() {
                report(WatchEvent::Run(&Event::Narrowed(choice)))?;
            }
        }
        let executor = executor.recording(recorder.clone());
        let mut is_cut_short = false;
        let mut should_stop = || {
            if !is_cut_short && self.changes.has_source_changes(&self.files) {
                is_cut_short = true;
                // A reporter that fails here fails again at the next result.
                _ = report(WatchEvent::RoundCutShort);
            }
            is_cut_short
        };
        let mut relay = |event: &Event<'_>| report(WatchEvent::Run(event));
        let (ran, stop) =
            run::run_until(due, self.tests.count(), executor, &mut relay, &mut should_stop);
        scratch.remove();
        if let Some(recorder) = recorder {
            positions = self.tests.add_seen(&positions, &recorder, &mut self.files, since);
            recorder.finish(&ran, &configs.diagnostics);
        }
        run::record_times(&ran, options.run, &configs.list.settings, &configs.diagnostics);
        if let Some(StopReason::Failed(error)) = stop {
            return Err(error);
        }
        let (used, seconds) =
            (self.tests.record(&positions, &ran), started.elapsed().as_secs_f64());
        let (latest, status) = (&self.tests.latest(), self.status(configs));
        report(WatchEvent::RoundFinished { ran: &ran, latest, status, seconds })?;
        self.prioritize(causes);
        Ok((used, is_cut_short && stop.is_none()))
    }

    fn prioritize(&mut self, causes: &BTreeSet<FileId>) {
        self.changes.prioritize(self.tests.likely_to_change(&self.files));
        self.changes.prioritize(causes.iter().copied());
    }
}
