//! `--watch`: runs the tests, then again and again those that a change affects.

mod ledger;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use anyhow::{Result, anyhow, ensure};
use results::formats::RunStatus;
use runner::events::{Event, Record};
use runner::run::{self, Cut, Executor};
use runner::watch::{FileId, Files, Poller, Role};
use suite::config::{Loader, RunWide};
use suite::diagnostics::{Diagnostics, Level, say};
use suite::discovery::{self, Selection, Test};
use suite::variants;
use system::scratch::Scratch;
use system::{os, paths};

use self::ledger::Ledger;
use super::options::Options;
use super::run_tests::record_times;
use super::{TROUBLE, explain};
use crate::report::{self, Reporter, Terminal, UnsupportedReasons, rounds};

/// The configs as they were last read. Saving a test does not have them read again.
struct Loaded {
    /// Python formats need its bridges.
    _loader: Loader,
    _scratch: Arc<Scratch>,
    run_wide: RunWide,
    diagnostics: Arc<Diagnostics>,
    has_variants: bool,
}

struct Watch<'a> {
    options: &'a Options,
    files: Files,
    poller: Poller,
    ledger: Ledger,
    /// None while a config is broken.
    loaded: Option<Loaded>,
    /// Under `--filter-failed`, the names of the tests that had failed at the start.
    first_failures: Option<BTreeSet<String>>,
}

pub fn run(options: &Options) -> Result<u8> {
    os::catch_interrupts();
    if options.requires_gpu {
        cuda::devices::driver().map_err(|why| anyhow!("--require-gpu: {why}"))?;
    }
    let (files, ledger) = Default::default();
    let mut watch =
        Watch { options, files, poller: Poller::new(), ledger, loaded: None, first_failures: None };
    watch.load();
    if watch.files.count() == 0 || watch.first_failures.as_ref().is_some_and(BTreeSet::is_empty) {
        return Ok(os::interrupt().unwrap_or(TROUBLE));
    }
    let (mut changed, mut has_news) = (BTreeSet::new(), true);
    while os::interrupt().is_none() {
        changed = if has_news { watch.catch_up(&changed)? } else { BTreeSet::new() };
        if changed.is_empty() {
            changed = watch.poller.wait(&mut watch.files);
        }
        has_news = os::interrupt().is_none() && watch.take_in(&changed)?;
    }
    Ok(os::interrupt().unwrap_or(TROUBLE))
}

impl Watch<'_> {
    /// Makes the affected tests due, and says whether the change matters at all.
    fn take_in(&mut self, changed: &BTreeSet<FileId>) -> Result<bool> {
        self.poller.favour(changed.iter().copied());
        self.ledger.make_due(&self.files, changed);
        let roles: Vec<_> = changed.iter().map(|&id| self.files[id].role.clone()).collect();
        let heading = rounds::heading(&self.files.paths_of(changed));
        // What the configs print belongs below the heading.
        let is_sure =
            self.loaded.is_none() || self.ledger.has_due() || roles.contains(&Role::Config);
        report::print(if is_sure { &heading } else { "" })?;
        let count = self.ledger.count();
        // A tool decides features, and a test's text which triples it has.
        if self.loaded.as_ref().is_none_or(|loaded| loaded.has_variants)
            || roles.iter().any(|role| !matches!(role, Role::Text | Role::Tree))
        {
            self.load();
        }
        if self.loaded.is_none() {
            self.options.reports.clear()?;
        }
        let has_news =
            self.loaded.is_none() || self.ledger.has_due() || self.ledger.count() != count;
        report::print(if has_news && !is_sure { &heading } else { "" })?;
        Ok(is_sure || has_news)
    }

    /// Runs what is due, until a change comes. Gives that change.
    fn catch_up(&mut self, causes: &BTreeSet<FileId>) -> Result<BTreeSet<FileId>> {
        let mut changed = BTreeSet::new();
        while changed.is_empty() && self.loaded.is_some() && self.ledger.has_due() {
            let (used, has_given_way) = self.round(causes)?;
            // Before the status, so that whatever is saved after that counts as saved between rounds.
            changed = self.poller.after_round(&mut self.files, &used);
            if !has_given_way {
                break;
            }
        }
        self.say_status()?;
        Ok(changed)
    }

    fn load(&mut self) {
        // The old configs clean up before the new ones set up.
        self.loaded = None;
        match self.try_load() {
            Ok(loaded) => self.loaded = Some(loaded),
            Err(error) if os::interrupt().is_none() => _ = explain(&error),
            Err(_) => {}
        }
    }

    fn try_load(&mut self) -> Result<Loaded> {
        let options = self.options;
        // The configs' notes are the same each time.
        let most = if self.ledger.count() == 0 { Level::Note } else { Level::Warning };
        let diagnostics = Arc::new(Diagnostics::new(
            options.diagnostics.level.min(most),
            options.diagnostics.debug,
        ));
        let (scratch, started) = (Arc::new(Scratch::new()?), SystemTime::now());
        let mut loader =
            Loader::new(options.settings.clone(), Arc::clone(&diagnostics), Arc::clone(&scratch));
        let found = discovery::find_tests(&mut loader, &options.paths);
        let trail = loader.trail();
        let mut watch = |path, role| self.files.add_read(path, role, started);
        let helpers: Vec<_> = trail.helpers.iter().map(|file| watch(file, Role::Config)).collect();
        let configs: Vec<_> = trail.files.iter().map(|file| watch(file, Role::Config)).collect();
        // A test that is named, and not written yet, is in no folder that was walked.
        let named =
            options.paths.iter().map(|path| paths::absolute(path)).filter(|path| !path.exists());
        let holders: Vec<_> = named.filter_map(|path| Some(path.parent()?.to_owned())).collect();
        for folder in trail.folders.iter().chain(holders.iter().filter(|_| !configs.is_empty())) {
            watch(folder, Role::Listing);
        }
        let found = found?;
        let has_variants = found.iter().any(|test| !test.variants.is_empty());
        let mut tests = variants::expand(found, &loader);
        ensure!(diagnostics.errors() == 0, "the configs reported errors");
        ensure!(!configs.is_empty(), "did not discover any tests for provided path(s)");
        let run_wide = loader.run_wide()?;
        cuda::equip(&mut tests, options.tests_per_device, &scratch);
        let tests = self.choose(tests)?;
        self.ledger.replace_tests(tests, &helpers, &mut self.files);
        Ok(Loaded { _loader: loader, _scratch: scratch, run_wide, diagnostics, has_variants })
    }

    fn choose(&mut self, mut tests: Vec<Test>) -> Result<Vec<Test>> {
        let selection = &self.options.selection;
        selection.sort(&mut tests);
        let passes_filters: BTreeSet<usize> = match &self.first_failures {
            Some(names) => {
                (0..tests.len()).filter(|&at| names.contains(&tests[at].name())).collect()
            }
            None => selection.filter(&tests)?.into_iter().collect(),
        };
        if selection.only_failed && self.first_failures.is_none() {
            self.first_failures = Some(passes_filters.iter().map(|&at| tests[at].name()).collect());
            if passes_filters.is_empty() {
                say(format_args!(
                    "rlit: error: --filter-failed: {}",
                    Selection::why_no_failures(&tests)
                ));
            }
        }
        let chosen = tests.into_iter().enumerate().filter(|(at, _)| passes_filters.contains(at));
        Ok(chosen.map(|(_, test)| test).collect())
    }

    /// Gives the inputs of the tests that ran, and whether a change has cut the round short.
    fn round(&mut self, causes: &BTreeSet<FileId>) -> Result<(Vec<bool>, bool)> {
        let (Some(loaded), options) = (&self.loaded, self.options) else {
            return Ok(Default::default());
        };
        let started = Instant::now();
        let due = self.ledger.prepare_round(&mut self.files, options.run.workers);
        self.poller.favour(
            self.ledger.likely_inputs(&self.files).into_iter().chain(causes.iter().copied()),
        );
        let (diagnostics, scratch) = (Arc::clone(&loaded.diagnostics), Arc::new(Scratch::new()?));
        let (settings, run_wide) = (options.settings.clone(), loaded.run_wide.clone());
        let executor = Executor::new(
            options.run.clone(),
            settings,
            run_wide,
            Arc::clone(&scratch),
            diagnostics,
        )?;
        let (mut terminal, mut is_overtaken) = (Terminal::new(options.terminal.clone()), false);
        let (ran, cut) = run::run_until(
            self.ledger.tests_at(&due),
            self.ledger.count(),
            executor,
            &mut |event| terminal.report(event),
            &mut || {
                is_overtaken = is_overtaken || self.poller.sees_news(&self.files);
                is_overtaken
            },
        );
        scratch.remove();
        let seconds = started.elapsed().as_secs_f64();
        if options.records_times {
            record_times(&ran, &loaded.diagnostics);
        }
        if let Some(Cut::Failed(error)) = cut {
            return Err(error.into());
        }
        let finished = ran.iter().filter(|record| record.result.span.is_some());
        let records: Vec<Record> =
            finished.flat_map(|record| record.parts().into_owned()).collect();
        self.summarise(&records, seconds, &mut terminal)?;
        let used = self.ledger.record(&due, ran, &self.files);
        self.write_reports(seconds)?;
        self.poller.favour(
            self.ledger.likely_inputs(&self.files).into_iter().chain(causes.iter().copied()),
        );
        Ok((used, is_overtaken && cut.is_none()))
    }

    fn summarise(&self, records: &[Record], seconds: f64, terminal: &mut Terminal) -> Result<()> {
        let (shown, finished) = (&self.options.terminal, Event::Finished { records, seconds });
        if self.options.workflow.explain_unsupported {
            UnsupportedReasons.report(&finished)?;
        }
        // Otherwise lit's summary would only repeat the status.
        if shown.time_tests.is_some() || !shown.shown_codes.is_empty() {
            terminal.report(&finished)?;
        }
        Ok(report::print(&rounds::tally(records, seconds))?)
    }

    /// Each holds the latest result of every test.
    fn write_reports(&self, seconds: f64) -> Result<()> {
        let by_config = self.loaded.as_ref().is_some_and(|loaded| loaded.run_wide.no_execute);
        let no_execute = self.options.settings.no_execute || by_config;
        let status = RunStatus { unfinished: self.ledger.count_due(), errors: 0, no_execute };
        Ok(self.options.reports.write(&self.ledger.latest(), seconds, status)?)
    }

    fn say_status(&self) -> Result<()> {
        let status = match &self.loaded {
            Some(_) => rounds::status(
                &self.ledger.failures(),
                self.ledger.count(),
                self.ledger.count_due(),
            ),
            None => "No test can run until that is put right.\n".to_owned(),
        };
        let prompt = if os::interrupt().is_none() { rounds::PROMPT } else { "" };
        Ok(report::print(&(status + prompt))?)
    }
}
