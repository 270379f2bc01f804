//! Reads what ninja printed: its `FAILED:` blocks, and every sign that tests did not run.

mod failed_step;
mod progress;
mod test_runs;

use std::io::BufRead;

use system::capture::Capture;

use self::failed_step::{FailedStep, MAX_OUTPUT};
use self::progress::{Progress, Status};
use self::test_runs::{Evidence, TestRuns};
use super::lines::{next_line, plain_text};
use super::problem::Problem;
use super::report::{BuildLog, Report, ReportedTest};

const STOPPED: &str = "ninja: build stopped: ";
/// The reasons to stop that a `FAILED:` block explains.
const FAILED_STEPS: [&str; 3] =
    ["subcommand failed", "subcommands failed", "cannot make progress due to previous errors"];

struct Parser<'a, T> {
    report: &'a mut Report<T>,
    log: BuildLog,
    progress: Progress,
    test_runs: TestRuns,
    step: Option<FailedStep>,
    /// What was printed since ninja's last line. A step in the console pool prints before its block.
    loose_output: Option<Capture>,
    is_ninja: bool,
    is_after_stop: bool,
}

pub(super) fn read<T: From<ReportedTest>>(
    reader: &mut dyn BufRead,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    let mut parser = Parser {
        report,
        log: BuildLog::default(),
        progress: Progress::default(),
        test_runs: TestRuns::default(),
        step: None,
        loose_output: None,
        is_ninja: false,
        is_after_stop: false,
    };
    let mut bytes = Vec::new();
    while next_line(reader, &mut bytes)? {
        let text = String::from_utf8_lossy(&bytes);
        // On a terminal, ninja draws one status over another.
        for (at, line) in plain_text(&text).split_inclusive('\n').enumerate() {
            parser.read_line(line, at > 0);
        }
    }
    parser.finish()
}

impl<T: From<ReportedTest>> Parser<'_, T> {
    fn read_line(&mut self, line: &str, is_redrawn: bool) {
        let is_after_stop = std::mem::take(&mut self.is_after_stop);
        if line.starts_with("FAILED: ") && self.step.as_ref().is_none_or(|it| !it.printed(line)) {
            self.start_step(line, is_after_stop);
        } else if let Some(reason) = line.strip_prefix(STOPPED) {
            self.end_step();
            self.is_after_stop = true;
            let has_reason = FAILED_STEPS.iter().any(|known| reason.starts_with(known));
            if !has_reason || self.report.tests.is_empty() {
                self.add_error(line);
            }
            self.end_failed_build();
        } else if line.starts_with("ninja: error: ") || line.starts_with("ninja: fatal: ") {
            self.end_step();
            self.add_error(line);
        } else if self.is_ninjas_status(line, is_redrawn) {
            self.end_step();
        } else {
            if let Some(folder) = line.strip_prefix("ninja: Entering directory `") {
                self.progress.enter(folder.trim_end().trim_end_matches('\''));
            }
            self.is_ninja |= line.starts_with("ninja: ");
            self.report.problems.extend(self.test_runs.read_line(line));
            return self.add_output(line);
        }
        (self.is_ninja, self.loose_output) = (true, None);
    }

    /// A failed step may print lines of the same shape, which do not go on with ninja's count.
    fn is_ninjas_status(&mut self, line: &str, is_redrawn: bool) -> bool {
        match Status::parse(line) {
            None => false,
            Some(Status::Uncounted) => self.step.as_ref().is_none_or(|step| step.depth.is_none()),
            Some(Status::Count(count)) => {
                let depth = self.progress.add(count, is_redrawn, self.step.is_some());
                self.step.as_ref().is_none_or(|step| Some(depth) <= step.depth)
            }
        }
    }

    fn add_output(&mut self, line: &str) {
        match &mut self.step {
            Some(step) => step.add_line(line),
            None if self.loose_output.is_none() && line.trim().is_empty() => {}
            None => {
                let output = self.loose_output.get_or_insert_with(|| Capture::new(MAX_OUTPUT));
                output.push(line.as_bytes());
            }
        }
    }

    fn add_error(&mut self, line: &str) {
        let message = line.trim_end().trim_end_matches('.');
        self.report.problems.push(Problem::BuildStopped(message.to_owned()));
    }

    fn start_step(&mut self, line: &str, is_after_stop: bool) {
        // A step that runs another ninja only repeats that one's failure, before it or after it.
        if let Some(outer) = &mut self.step {
            outer.is_repeat |= outer.runs_ninja() && self.progress.depth() > outer.depth;
        }
        self.end_step();
        self.progress.fail(self.loose_output.is_some() || is_after_stop);
        let mut step = FailedStep::new(line, self.loose_output.take(), self.test_runs.take());
        (step.depth, step.is_repeat) = (self.progress.depth(), is_after_stop);
        step.ninja_flags = self.progress.flags();
        self.step = Some(step);
    }

    fn end_step(&mut self) {
        let Some(mut step) = self.step.take() else { return };
        let earlier = step.earlier_run.take();
        let evidence = if step.has_output {
            let own = self.test_runs.take();
            self.test_runs.give_back(earlier);
            own
        } else if step.runs_tests() || step.is_repeat {
            earlier
        } else {
            self.test_runs.give_back(earlier);
            None
        };
        if !step.has_output && (evidence.is_some() || step.has_loose_output() || step.is_repeat) {
            self.progress.end_console_step(step.depth);
        }
        if step.is_repeat {
            return;
        }
        let gap = step.gap(evidence.is_some());
        let failed_for_tests = step.runs_tests() && gap.is_none();
        match evidence {
            _ if !failed_for_tests => {}
            Some(Evidence::Names(names)) => self.test_runs.add_names(names),
            Some(Evidence::Summary) => self.log.has_unnamed_failures = true,
            None => {
                self.log.has_unnamed_failures = true;
                self.log.failed_runs += 1;
            }
        }
        self.log.gap = self.log.gap.take().or(gap);
        self.report.exit_codes.extend(step.exit_code);
        self.report.tests.push(step.into_test(failed_for_tests).into());
    }

    fn end_failed_build(&mut self) {
        let gap = match self.progress.end_failed_build() {
            Some(0) => None,
            Some(steps) => Some(Problem::StepsLeft(steps)),
            None => Some(Problem::StepsUncounted),
        };
        self.log.gap = self.log.gap.take().or(gap);
    }

    fn finish(mut self) -> Result<(), Problem> {
        self.end_step();
        while self.progress.has_failed_build() {
            self.end_failed_build();
        }
        self.log.ends_early = self.progress.is_far_from_done();
        self.log.failed_runs += self.test_runs.summaries;
        self.log.failed_tests = self.test_runs.failed_tests;
        self.report.build_log = Some(self.log);
        if self.is_ninja { Ok(()) } else { Err(Problem::UnknownFormat) }
    }
}

#[cfg(test)]
mod tests;
