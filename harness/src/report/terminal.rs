//! lit's lines on standard output, as tests end.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::time::Duration;

use results::Metric;
use runner::events::{Code, Event, Record, Repair, TestResult};
use system::text;

use super::progress::Progress;
use super::screen::{Screen, is_on_terminal};
use super::{Reporter, Rerun, failure, histogram, repair, summary};

const STARS: &str = "********************";
const HALF_STARS: &str = "**********";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum OutputLevel {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

impl OutputLevel {
    fn covers(self, result: &TestResult) -> bool {
        self >= match result {
            _ if result.code.is_failure() => Self::Failed,
            _ if result.attempts > 1 => Self::FailedOrFlaky,
            _ => Self::All,
        }
    }
}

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
    pub terse: bool,
    pub relative_paths: bool,
    pub shown_codes: Vec<Code>,
    /// How many of the slowest tests to list.
    pub time_tests: Option<usize>,
}

pub struct Terminal {
    options: TerminalOptions,
    progress: Option<Progress>,
    done: usize,
    total: usize,
}

impl Terminal {
    pub fn new(options: TerminalOptions) -> Self {
        Self { options, progress: None, done: 0, total: 0 }
    }

    fn describe(&self, record: &Record) -> String {
        let Record { test, result } = record;
        let name = test.name();
        let attempts = if result.attempts > 1 {
            format!(", {} of {} attempts", result.attempts, result.max_attempts)
        } else {
            String::new()
        };
        let line =
            format!("{}: {name} ({} of {}{attempts})\n", result.code.name(), self.done, self.total);

        let repair = result.repair.as_ref();
        let repair =
            repair.map(|repair| repair::render(repair, Screen::of_stdout())).unwrap_or_default();
        let glance = self
            .options
            .glance
            .as_ref()
            .filter(|_| result.code.is_failure() && self.options.outputs.covers(result));
        let mut sections = Vec::new();
        if self.options.outputs.covers(result) && glance.is_none() {
            let title = if result.code.is_failure() {
                format!("{STARS} TEST '{name}' FAILED {STARS}\n")
            } else {
                String::new()
            };
            sections.push(format!("{title}{}\n", result.text()));
        }
        let [mut updates, mut metrics, mut micro_results] = [const { String::new() }; 3];
        for (attempt, update) in (1..).zip(&result.updater_messages) {
            let title =
                if result.attempts > 1 { format!("[Attempt {attempt}]\n") } else { String::new() };
            updates.extend(update.iter().map(|update| format!("{title}{update}\n")));
        }
        for (metric, Metric { shown, .. }) in &result.metrics {
            if metrics.is_empty() {
                _ = writeln!(metrics, "{HALF_STARS} TEST '{name}' RESULTS {HALF_STARS}");
            }
            _ = writeln!(metrics, "{metric}: {shown} ");
        }
        for (micro_name, micro) in &result.micro_results {
            _ = writeln!(micro_results, "*** MICRO-TEST: {micro_name}");
            micro_results.extend(
                micro
                    .metrics
                    .iter()
                    .map(|(metric, Metric { shown, .. })| format!("    {metric}:  {shown} \n")),
            );
        }
        sections.extend(
            [updates, metrics, micro_results].into_iter().filter(|section| !section.is_empty()),
        );
        let mut sections = sections.join(&format!("{HALF_STARS}\n"));
        if !sections.is_empty() {
            _ = writeln!(sections, "{STARS}");
        }
        match glance {
            Some(rerun) => {
                failure::render(&line, record, &(sections + &repair), rerun, Screen::of_stdout())
            }
            None => line + &sections + &repair,
        }
    }
}

impl Reporter for Terminal {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::Started { tests, discovered, workers } => {
                self.total = tests.len();
                let on_terminal = is_on_terminal();
                let shows_progress =
                    self.options.progress.unwrap_or(on_terminal && !self.options.terse);
                if shows_progress || self.options.results > OutputLevel::Off {
                    let of_all = if self.total == *discovered {
                        String::new()
                    } else {
                        format!(" of {discovered}")
                    };
                    print(&format!(
                        "-- Testing: {}{of_all} tests, {workers} workers --\n",
                        self.total
                    ))?;
                }
                self.progress = shows_progress
                    .then(|| Progress::new(tests, on_terminal, self.options.min_interval));
                print(self.progress.as_mut().map_or("", Progress::start))
            }
            Event::TestFinished(record) => {
                self.done += 1;
                // A file that was edited is never passed over in silence.
                if self.options.results.covers(&record.result) || is_edited(&record.result) {
                    let described = self.describe(record);
                    match &mut self.progress {
                        Some(progress) => {
                            progress.around(|line_end| print(&format!("{line_end}{described}")))?
                        }
                        None => print(&described)?,
                    }
                }
                self.progress.as_mut().map_or(Ok(()), |progress| print(&progress.advance(record)))
            }
            Event::Stopped => print(self.progress.take().map_or("", Progress::finish)),
            Event::Finished { records, seconds } => {
                let times =
                    self.options.time_tests.map(|slowest| histogram::render(records, slowest));
                print(
                    &(times.unwrap_or_default()
                        + &summary::render(records, *seconds, &self.options)),
                )
            }
        }
    }
}

fn is_edited(result: &TestResult) -> bool {
    matches!(result.repair.as_deref(), Some(Repair::Made(_)))
}

pub fn print(output: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout
        .write_all(text::printable(output.to_owned()).as_bytes())
        .and_then(|()| stdout.flush());
    written.map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot write to standard output: {}", text::cause(&error)),
        )
    })
}
