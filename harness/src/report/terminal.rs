//! The reporter for standard output: lit's lines as tests end, the progress, and the summary.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use results::cause::Cause;
use results::{Repair, TestCode, TestResult};
use runner::events::{Event, Record, Reporter};

use super::failure::{self, Rerun};
use super::progress::Progress;
use super::screen::{Screen, is_on_terminal, print};
use super::summary::{self, SummaryOptions};
use super::{affected, causes, edit_summary, flakes, histogram, remarks, repair, test_lines};

/// Which tests something is shown for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum OutputLevel {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

impl OutputLevel {
    fn covers(self, result: &TestResult) -> bool {
        match self {
            Self::Off => false,
            Self::Failed => result.code.is_failure(),
            Self::FailedOrFlaky => result.code.is_failure() || result.attempts > 1,
            Self::All => true,
        }
    }
}

/// What the terminal shows of a run.
#[derive(Debug, Clone)]
pub struct TerminalOptions {
    /// Which tests get a result line.
    pub results: OutputLevel,
    /// Which tests also get their output.
    pub outputs: OutputLevel,
    /// Failures are shown at a glance, with this command, in place of their transcripts.
    pub glance: Option<Rerun>,
    /// None: only on a terminal.
    pub progress: Option<bool>,
    pub min_interval: Duration,
    /// Each test runs many times. Those runs get the result lines, and not the test.
    pub is_repeating: bool,
    pub terse: bool,
    pub relative_paths: bool,
    /// The summary lists the tests with these codes, as it does the failures.
    pub shown_codes: Vec<TestCode>,
    /// How many of the slowest tests to list.
    pub time_tests: Option<usize>,
}

pub struct Terminal {
    options: TerminalOptions,
    progress: Option<Progress>,
    done: usize,
    total: usize,
    /// For each cause, the test that has been shown in full.
    examples: HashMap<Cause, String>,
}

impl Terminal {
    pub fn new(options: TerminalOptions) -> Self {
        Self { options, progress: None, done: 0, total: 0, examples: HashMap::new() }
    }

    /// Shows an event of tests that are running now.
    fn follow(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::Narrowed(choice) if choice.explains => {
                print(&(affected::heading(choice) + &affected::explanation(choice)))
            }
            Event::Narrowed(choice) if !self.options.terse => print(&affected::heading(choice)),
            Event::Started { tests: [], .. } => Ok(()),
            Event::Started { tests, discovered, workers } => {
                (self.done, self.total) = (0, tests.len());
                self.examples.clear();
                let (options, total, on_terminal) = (&self.options, self.total, is_on_terminal());
                let shows_progress = options.progress.unwrap_or(on_terminal && !options.terse);
                if shows_progress || options.results > OutputLevel::Off {
                    let of_all =
                        if total == *discovered { "" } else { &format!(" of {discovered}") };
                    print(&format!("-- Testing: {total}{of_all} tests, {workers} workers --\n"))?;
                }
                if shows_progress {
                    self.progress =
                        Some(Progress::start(tests, on_terminal, options.min_interval)?);
                }
                Ok(())
            }
            Event::TestFinished(record) => {
                self.done += 1;
                // A file that was edited is never passed over in silence.
                let is_edited = matches!(record.result.repair.as_deref(), Some(Repair::Made(_)));
                if is_edited || self.options.results.covers(&record.result) {
                    let text = self.describe(record);
                    self.show(&text)?;
                }
                self.progress.as_mut().map_or(Ok(()), |progress| progress.advance(record))
            }
            Event::TestCorrected(record) if self.options.results > OutputLevel::Off => {
                let heading = "-- Run again with cold starts, this test has another result --";
                let text = self.describe(record);
                self.show(&format!("{heading}\n{text}"))
            }
            Event::Stopped => self.progress.take().map_or(Ok(()), Progress::finish),
            _ => Ok(()),
        }
    }

    fn show(&mut self, text: &str) -> io::Result<()> {
        match &mut self.progress {
            Some(progress) => progress.print_above(text),
            None => print(text),
        }
    }

    fn describe(&mut self, record: &Record) -> String {
        let (name, result) = (record.test.name(), &record.result);
        let shows_output = self.options.outputs.covers(result);
        let rerun =
            self.options.glance.as_ref().filter(|_| shows_output && result.code.is_failure());
        let line = test_lines::result_line(&name, result, self.done, self.total);
        let mut rest = test_lines::sections(&name, result, shows_output && rerun.is_none());
        if let Some(repair) = &result.repair {
            rest += &repair::render(repair, Screen::of_stdout());
        }
        let Some(rerun) = rerun else { return line + &rest };
        if let Some(cause) = Cause::of(result) {
            let label = record.test.label();
            let example = self.examples.entry(cause.clone()).or_insert_with(|| label.clone());
            if *example != label {
                let repeat = (&cause, example.as_str());
                return failure::render_repeat(&line, record, &rest, repeat, Screen::of_stdout());
            }
        }
        failure::render(&line, record, &rest, rerun, Screen::of_stdout())
    }
}

impl Reporter for Terminal {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::InBatch(event) => self.follow(event),
            Event::RepeatingInTurns => print(
                "-- Copies of a test may get in each other's way, so what failed now runs in turns --\n",
            ),
            Event::StoppedEarly(reason) => {
                remarks::early_stop(reason);
                Ok(())
            }
            Event::FailuresCounted(counts) => print(&flakes::render(counts)),
            Event::Finished { records, seconds } => {
                let TerminalOptions { terse, relative_paths, ref shown_codes, .. } = self.options;
                if let Some(slowest) = self.options.time_tests {
                    print(&histogram::render(records, slowest))?;
                }
                let rerun = self.options.glance.as_ref();
                let rerun = rerun.filter(|_| self.options.outputs > OutputLevel::Off);
                let causes = rerun.map(|rerun| causes::render(records, rerun, Screen::of_stdout()));
                let edits = edit_summary::render(records, Screen::of_stdout());
                let causes = &(causes.unwrap_or_default() + &edits);
                let options = SummaryOptions { terse, relative_paths, shown_codes, causes };
                print(&summary::render(records, *seconds, &options))
            }
            _ if self.options.is_repeating => Ok(()),
            _ => self.follow(event),
        }
    }
}
