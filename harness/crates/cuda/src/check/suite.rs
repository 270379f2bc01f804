//! `--gpu-check`: checks every process of every test of a suite that knows nothing of it.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use clap::ValueEnum;
use indexmap::IndexSet;
use results::GpuCheck;
use system::os::{self, Environment};
use system::scratch::Scratch;
use system::{paths, text};
use tempfile::TempDir;

use super::checker::{self, Checker, CheckerOptions, Instrument, SetupError};
use super::sanitizer;
use super::suppressions::Suppressions;
use super::symbols;
use crate::finding::{Finding, ProcessFindings};
use crate::inventory::OldDriver;
use crate::toolkit::Toolkit;

/// How many findings of one test are shown.
const MAX_SHOWN: usize = 50;
/// Names the folder in which a test's own `rlit gpu run` says that it has checked a program.
const OWN_CHECKS: &str = "RLIT_GPU_OWN_CHECKS";

/// What the tests of a checked run share.
#[derive(Debug)]
pub struct SuiteCheck {
    checker: Checker,
    instrument: Instrument,
    pub suppressions: Suppressions,
    old_driver: Option<OldDriver>,
    scratch: Scratch,
}

/// The check of one attempt at one test.
pub struct TestCheck {
    suite: Arc<SuiteCheck>,
    test: String,
    logs: TempDir,
    /// The files of the processes that are in `processes`.
    judged: HashSet<PathBuf>,
    processes: Vec<ProcessFindings>,
}

/// How a test's check came out.
pub struct TestReport {
    pub outcome: GpuCheck,
    /// What counts against the test, as a compiler's diagnostics. Empty if nothing does.
    pub text: String,
}

/// Tells the `--gpu-check` that this process runs under, if any, of a program that it cannot see,
/// since a process has room for one checker.
pub fn note_own_check(checker: Checker) {
    if let Some(folder) = os::variable(OWN_CHECKS) {
        // Without the file, the test only counts as unchecked.
        _ = fs::write(own_check_file(&text::to_path(&folder), checker), "");
    }
}

fn own_check_file(folder: &Path, checker: Checker) -> PathBuf {
    folder.join(format!("{checker:?}.checked"))
}

impl SuiteCheck {
    /// Fails if the checker is not installed.
    pub fn new(options: &CheckerOptions, suppressions: Suppressions) -> Result<Self, SetupError> {
        let (toolkit, scratch) = (Toolkit::find(None), Scratch::new()?);
        let instrument = Instrument::new(options, &toolkit, &scratch)?;
        let (checker, old_driver) = (options.checker, OldDriver::beside(&toolkit));
        Ok(Self { checker, instrument, suppressions, old_driver, scratch })
    }

    /// Starts the check of the test with this name.
    pub fn begin(self: &Arc<Self>, test: String) -> io::Result<TestCheck> {
        let (logs, judged, processes) = (self.scratch.job_folder()?, HashSet::new(), Vec::new());
        Ok(TestCheck { suite: Arc::clone(self), test, logs, judged, processes })
    }

    /// Removes its files now, even if a stuck worker still has a reference to it.
    pub fn remove_files(&self) {
        self.scratch.remove();
    }
}

impl TestCheck {
    /// What each process of the test must inherit.
    pub fn variables(&self) -> Environment {
        let logs = paths::absolute(self.logs.path());
        let mut variables = self.suite.instrument.variables(&logs);
        variables.insert(OWN_CHECKS.to_owned(), text::from_os(logs));
        variables
    }

    /// The words that go before each command that may use a device. The tracer needs none.
    pub fn prefix(&self) -> io::Result<Vec<String>> {
        let sanitizer = self.suite.instrument.prefix(&paths::absolute(self.logs.path()));
        if sanitizer.is_empty() { Ok(sanitizer) } else { sanitizer::transparent(sanitizer) }
    }

    /// Judges the processes that have ended, and says whether the test has failed.
    pub fn has_fault(&mut self) -> bool {
        self.judge_new(false);
        self.faults().next().is_some()
    }

    /// Judges the rest, once the test's commands have ended.
    pub fn finish(mut self) -> TestReport {
        self.judge_new(true);
        let gaps = || self.processes.iter().filter_map(|it| Some((it, it.not_checked.as_ref()?)));
        let has_gap = gaps().next().is_some();
        let is_excused = has_gap && self.suite.suppressions.excuses(&self.test);
        let mut text = self.describe_faults();
        let outcome = if has_gap && !is_excused {
            for (process, why) in gaps() {
                let program =
                    process.program.as_ref().map_or(String::new(), |it| format!("{it}: "));
                _ = writeln!(text, "error: not checked: {program}{why}");
            }
            let test = serde_json::Value::from(&*self.test);
            _ = writeln!(
                text,
                "note: if that is intended, add to the suppressions file's `unchecked`:\n  - test: {test}"
            );
            GpuCheck::NotChecked
        } else if !text.is_empty() {
            GpuCheck::Failed
        } else if is_excused {
            GpuCheck::ListedUnchecked
        } else if self.processes.iter().any(|process| !process.is_idle)
            || self.has_own_check(self.suite.checker)
        {
            GpuCheck::Clean
        } else if Checker::value_variants().iter().any(|&other| self.has_own_check(other)) {
            GpuCheck::OtherChecker
        } else {
            GpuCheck::NoCuda
        };
        let is_suspect = self.processes.iter().any(ProcessFindings::suggests_old_driver);
        if let Some(old) = self.suite.old_driver.filter(|_| is_suspect && !text.is_empty()) {
            _ = writeln!(text, "note: {old}");
        }
        TestReport { outcome, text }
    }

    fn has_own_check(&self, checker: Checker) -> bool {
        own_check_file(self.logs.path(), checker).exists()
    }

    /// Until `is_over`, a process whose log has no end may still be running.
    fn judge_new(&mut self, is_over: bool) {
        let mut new = Vec::new();
        let files = checker::files_in(self.logs.path()).unwrap_or_else(|error| {
            new.extend(is_over.then(|| checker::unreadable(self.logs.path(), &error)));
            Vec::new()
        });
        for file in files {
            let read = (!self.judged.contains(&file)).then(|| self.suite.instrument.read(&file));
            if let Some(mut process) =
                read.flatten().filter(|it| is_over || it.not_checked.is_none())
            {
                process.findings.retain(Finding::is_fault);
                new.push(process);
                self.judged.insert(file);
            }
        }
        // Now, since a later command may replace the program.
        symbols::name_stacks(&mut new);
        self.suite.suppressions.apply(&mut new, Some(&self.test));
        self.processes.append(&mut new);
    }

    fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.processes.iter().flat_map(|process| &process.findings).filter(|it| it.is_fault())
    }

    fn describe_faults(&self) -> String {
        let (mut text, mut entries) = (String::new(), IndexSet::new());
        for finding in self.faults().take(MAX_SHOWN) {
            // No checker gives a column, but editors and annotations look for one.
            if let Some((file, line)) = finding.stack.site().and_then(|site| site.source.as_ref()) {
                _ = write!(
                    text,
                    "{}:{line}:1: ",
                    text::from_os(paths::normalize(&text::to_path(file)))
                );
            }
            _ = writeln!(text, "error: {finding}");
            entries.insert(Suppressions::entry_for(finding, Some(&self.test)));
        }
        if let more @ 1.. = self.faults().skip(MAX_SHOWN).count() {
            _ = writeln!(text, "error: and {}", text::counted(more, "more finding"));
        }
        if !entries.is_empty() {
            text += "note: to accept that, add to the suppressions file's `suppress`:\n";
        }
        text.extend(entries);
        text
    }
}
