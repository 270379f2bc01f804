//! The report files of a run. Each describes this run or does not exist.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use results::TestCode;
use results::formats::native::{Plan, ShardPlan};
use results::formats::{self, OutputFormat, Run, RunStatus, RunTest};
use runner::events::{Event, Record, Reporter};
use suite::diagnostics::Diagnostics;
use suite::discovery::{Selected, Shard, Test};
use system::output_file::{OutputFile, WriteError};

use super::results_file::{ResultsFile, ResultsOptions};

/// Which files a run writes, and what goes into them.
#[derive(Debug, Default, Clone)]
pub struct ReportOptions {
    pub files: Vec<(OutputFormat, OutputFile)>,
    /// `--results`, which is written as each test ends.
    pub results: Option<ResultsOptions>,
    pub only_failures: bool,
    /// Then the other shards' tests are left out, so that merged reports have each test once.
    pub is_shard: bool,
    /// Each of `files` only gives the pattern for a new name.
    pub unique_names: bool,
}

impl ReportOptions {
    /// Removes an earlier run's reports. Call it before anything else that can fail.
    pub fn clear(&self) -> Result<(), WriteError> {
        let replaced = self.files.iter().map(|(_, file)| file).filter(|_| !self.unique_names);
        let all = replaced.chain(self.results.iter().map(|results| &results.file));
        all.map(OutputFile::clear).fold(Ok(()), Result::and)
    }

    /// Writes each of `files`, even if another cannot be written.
    pub fn write<'a>(
        &self,
        records: impl IntoIterator<Item = &'a Record>,
        seconds: f64,
        status: RunStatus,
    ) -> Result<(), WriteError> {
        if self.files.is_empty() {
            return Ok(());
        }
        let is_wanted = |record: &&Record| !self.only_failures || record.result.code.is_failure();
        let tests = records.into_iter().filter(is_wanted).map(|record| RunTest {
            id: record.id(),
            suite_number: record.test.suite.id,
            result: &record.result,
        });
        let run = Run { tests: tests.collect(), seconds, status };
        let write = |(format, file): &(OutputFormat, OutputFile)| {
            let file = if self.unique_names { &file.create_unique()? } else { file };
            file.write(|out| formats::write(*format, &run, out))
        };
        self.files.iter().map(write).fold(Ok(()), Result::and)
    }

    /// A bad path should not cost a whole run.
    fn check_writable(&self) -> io::Result<()> {
        for (_, file) in &self.files {
            if self.unique_names {
                std::fs::remove_file(file.create_unique()?.0)?;
            } else {
                file.check_writable()?;
            }
        }
        Ok(())
    }
}

/// Follows one run, and writes all of its report files.
pub struct ReportFiles {
    options: ReportOptions,
    results: Option<ResultsFile>,
    diagnostics: Arc<Diagnostics>,
    shard: Option<ShardPlan>,
    no_execute: bool,
    unfinished: usize,
    /// The names of selected tests that exclude themselves, as XFAIL ones may.
    excluded_here: HashSet<String>,
    /// They follow the plan in the `--results` file.
    unaffected: Vec<Arc<Test>>,
}

impl ReportFiles {
    /// Starts the `--results` file, so that it also describes a run that ends before its first test.
    pub fn new(options: &ReportOptions, diagnostics: &Arc<Diagnostics>) -> io::Result<Self> {
        Ok(Self {
            results: options.results.as_ref().map(ResultsFile::create).transpose()?,
            options: options.clone(),
            diagnostics: Arc::clone(diagnostics),
            shard: None,
            no_execute: false,
            unfinished: 0,
            excluded_here: HashSet::new(),
            unaffected: Vec::new(),
        })
    }

    /// For a run that selects no test. lit writes no report then, but the `--results` file has to
    /// show that an empty shard is not a missing one.
    pub fn report_no_tests(mut self, selected: &Selected) -> io::Result<()> {
        self.options.files.clear();
        self.report(&Event::Planned { selected, no_execute: false })?;
        self.report(&Event::Started { tests: &[], discovered: 0, workers: 0 })?;
        self.report(&Event::Finished { records: &[], seconds: 0.0 })
    }

    fn finish(&mut self, records: &[Record], seconds: f64) -> io::Result<()> {
        let status = RunStatus {
            unfinished: self.unfinished,
            errors: self.diagnostics.errors(),
            no_execute: self.no_execute,
        };
        let ended = self.results.as_mut().map_or(Ok(()), |results| results.end(seconds, status));
        let is_elsewhere = |record: &Record| {
            self.options.is_shard
                && record.result.code == TestCode::Excluded
                && !self.excluded_here.contains(&record.test.name())
        };
        self.options.write(
            records.iter().filter(|record| !is_elsewhere(record)),
            seconds,
            status,
        )?;
        ended
    }
}

impl Reporter for ReportFiles {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::Planned { selected, no_execute } => {
                self.no_execute = *no_execute;
                self.shard = self.results.as_ref().and_then(|_| shard_plan(selected));
                Ok(())
            }
            Event::Narrowed(choice) => {
                self.unaffected.clone_from(&choice.unaffected);
                Ok(())
            }
            Event::Started { tests, .. } => {
                self.unfinished = tests.len();
                self.options.check_writable()?;
                let Some(results) = &mut self.results else { return Ok(()) };
                let tests = tests.len() + self.unaffected.len();
                results.plan(Plan { tests, shard: self.shard, no_execute: self.no_execute })?;
                let mut unaffected = self.unaffected.iter().map(Record::unaffected);
                unaffected.try_for_each(|record| results.add(&record, false))
            }
            Event::TestFinished(record) => {
                self.unfinished = self.unfinished.saturating_sub(1);
                if record.result.code == TestCode::Excluded {
                    self.excluded_here.insert(record.test.name());
                }
                self.results.as_mut().map_or(Ok(()), |results| results.add(record, false))
            }
            Event::TestCorrected(record) => {
                self.results.as_mut().map_or(Ok(()), |results| results.add(record, true))
            }
            Event::Finished { records, seconds } => self.finish(records, *seconds),
            _ => Ok(()),
        }
    }
}

/// None if the run is not cut into shards, or if its filters have left no test.
fn shard_plan(Selected { tests, matching, in_shard, shard, .. }: &Selected) -> Option<ShardPlan> {
    let Shard { number, count } = shard.filter(|_| !matching.is_empty())?;
    let name = |&position: &usize| tests[position].name();
    Some(ShardPlan::new(number, count, in_shard.iter().map(name), matching.iter().map(name)))
}
