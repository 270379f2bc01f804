//! Holds findings against what the user expects, and words the result.

use std::collections::BTreeSet;
use std::fmt;

use clap::ValueEnum;
use serde::Serialize;
use system::os;

use crate::finding::{self, FindingKind, ProcessFindings};

const PREFIX: &str = "rlit gpu:";
/// "Could not be executed", which the program `not` refuses to take for the failure that it wants.
const NOT_CHECKED: u8 = 126;
/// Set for the tests of a CUDA suite. The internal shell's `not` takes any exit code for a failure,
/// as lit's does, and refuses only a signal.
pub const IN_TEST: &str = "RLIT_GPU_IN_TEST";

/// What watches a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Checker {
    Tracer,
    ComputeSanitizer,
}

/// What a checker saw, before it is held against what the user expects.
pub struct Observations {
    pub(super) processes: Vec<ProcessFindings>,
    /// As `os::Ended` has it; `None` if no program ran.
    pub(super) status: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Clean,
    AsExpected,
    Failed,
    NotChecked,
}

/// The findings and the verdict. `Display` gives the text, and `Serialize` the JSON of `--json`.
#[derive(Serialize)]
pub struct Report {
    version: u32,
    checker: Checker,
    verdict: Verdict,
    expected: BTreeSet<FindingKind>,
    /// Notes are here only if they were expected.
    found: BTreeSet<FindingKind>,
    program_status: Option<i32>,
    processes: Vec<ProcessFindings>,
}

impl Report {
    /// The verdict is a failure unless exactly the `expected` kinds were found.
    pub fn new(
        checker: Checker,
        Observations { mut processes, status }: Observations,
        expected: BTreeSet<FindingKind>,
    ) -> Self {
        if let Some(crash) = status.filter(|&status| status < 0) {
            processes.push(ProcessFindings::not_checked(format!(
                "the program crashed: {}",
                os::describe_crash(crash)
            )));
        } else if processes.is_empty() {
            processes.push(ProcessFindings::not_checked(
                "no process started the CUDA driver with the checker in it",
            ));
        } else if processes.iter().all(|process| process.is_idle && process.not_checked.is_none()) {
            // Nothing leaks on a dead or hidden device, and a CUPTI that is silent looks the same.
            processes
                .push(ProcessFindings::not_checked("no process was seen to make a CUDA context"));
        }
        let kinds =
            processes.iter().flat_map(|process| &process.findings).map(|finding| finding.kind);
        let found: BTreeSet<FindingKind> =
            kinds.filter(|kind| !kind.is_note() || expected.contains(kind)).collect();
        let verdict = if processes.iter().any(|process| process.not_checked.is_some()) {
            Verdict::NotChecked
        } else if found != expected {
            Verdict::Failed
        } else if found.is_empty() {
            Verdict::Clean
        } else {
            Verdict::AsExpected
        };
        Self { version: 1, checker, verdict, expected, found, program_status: status, processes }
    }

    /// A program that fails is never made to pass. In a test, "not checked" ends the process here.
    pub fn exit_code(&self) -> u8 {
        match self.verdict {
            Verdict::NotChecked if os::variable(IN_TEST).is_some() => os::crash(),
            Verdict::NotChecked => NOT_CHECKED,
            Verdict::Failed => 1,
            Verdict::Clean | Verdict::AsExpected => {
                self.program_status.unwrap_or(0).try_into().unwrap_or(u8::MAX)
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_one_of_many =
            self.processes.iter().filter(|process| process.program.is_some()).count() > 1;
        for process in &self.processes {
            let has_lines = !process.findings.is_empty() || process.not_checked.is_some();
            if let Some(program) = process.program.as_ref().filter(|_| is_one_of_many && has_lines)
            {
                writeln!(out, "{PREFIX} in {program}:")?;
            }
            for finding in &process.findings {
                writeln!(out, "{PREFIX} {finding}")?;
            }
            if let Some(why) = &process.not_checked {
                writeln!(out, "{PREFIX} not checked: {why}")?;
            }
        }
        if let Some(status) = self.program_status.filter(|&status| status > 0) {
            writeln!(out, "{PREFIX} the program exited {status}")?;
        }
        let (found, expected) = (finding::list(&self.found), finding::list(&self.expected));
        match self.verdict {
            Verdict::Clean => write!(out, "{PREFIX} verdict: clean"),
            Verdict::AsExpected => write!(out, "{PREFIX} verdict: as expected: {found}"),
            Verdict::NotChecked => write!(out, "{PREFIX} verdict: not checked"),
            Verdict::Failed if expected.is_empty() => {
                write!(out, "{PREFIX} verdict: failed: {found}")
            }
            Verdict::Failed => {
                let found = if found.is_empty() { "nothing" } else { &found };
                write!(out, "{PREFIX} verdict: failed: found {found}; expected {expected}")
            }
        }
    }
}
