//! Holds findings against what the user expects, and words the result.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use system::os;

use super::checker::Checker;
use super::expectation::Expectation;
use super::suppressions::Suppressions;
use crate::finding::{self, FindingKind, ProcessFindings};
use crate::inventory::OldDriver;

const PREFIX: &str = "rlit gpu:";
/// "Could not be executed", which the program `not` refuses to take for the failure that it wants.
const NOT_CHECKED: u8 = 126;

/// What a checker saw, before it is held against what the user expects.
#[derive(Default)]
pub struct Observations {
    pub(super) processes: Vec<ProcessFindings>,
    /// As `os::Ended` has it; `None` if no program ran.
    pub(super) status: Option<i32>,
    pub(super) old_driver: Option<OldDriver>,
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
    /// `expected` and `found`, with the amounts that were asked for.
    #[serde(skip)]
    compared: [BTreeSet<Expectation>; 2],
    #[serde(skip)]
    remarks: Vec<String>,
}

impl Report {
    /// The verdict is a failure unless exactly what is `expected` was found.
    pub fn new(
        checker: Checker,
        Observations { mut processes, status, old_driver }: Observations,
        expectations: BTreeSet<Expectation>,
        suppressions: &Suppressions,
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
        suppressions.apply(&mut processes, None);
        let expected: BTreeSet<FindingKind> = expectations.iter().map(|it| it.kind).collect();
        let counted = || {
            let all = processes.iter().flat_map(|process| &process.findings);
            all.filter(|it| it.is_fault() || (expected.contains(&it.kind) && !it.is_suppressed))
        };
        let found: BTreeSet<FindingKind> = counted().map(|finding| finding.kind).collect();
        let unexpected =
            found.difference(&expected).map(|&kind| Expectation { kind, amount: None });
        let met = expectations.iter().filter(|it| found.contains(&it.kind));
        let measured: BTreeSet<_> =
            met.map(|it| it.measured(counted())).chain(unexpected).collect();
        let verdict = if processes.iter().any(|process| process.not_checked.is_some()) {
            Verdict::NotChecked
        } else if measured != expectations {
            Verdict::Failed
        } else if found.is_empty() {
            Verdict::Clean
        } else {
            Verdict::AsExpected
        };
        let mut remarks = suppressions.unused();
        remarks.extend(old_driver.map(|old| old.to_string()));
        let (compared, program_status) = ([expectations, measured], status);
        Self {
            version: 1,
            checker,
            verdict,
            expected,
            found,
            program_status,
            processes,
            compared,
            remarks,
        }
    }

    pub fn is_checked(&self) -> bool {
        self.verdict != Verdict::NotChecked
    }

    /// A program that fails is never made to pass.
    pub fn exit_code(&self) -> u8 {
        match self.verdict {
            Verdict::NotChecked => NOT_CHECKED,
            Verdict::Failed => 1,
            Verdict::Clean | Verdict::AsExpected => {
                self.program_status.unwrap_or(0).try_into().unwrap_or(u8::MAX)
            }
        }
    }

    /// A suppressions file that matches every finding that counts against the program.
    pub fn suppressions_file(&self) -> String {
        let faults = self.processes.iter().flat_map(|process| &process.findings);
        let entries = faults.filter(|it| it.is_fault()).map(|it| Suppressions::entry_for(it, None));
        let entries: indexmap::IndexSet<String> = entries.collect();
        "version: 1\nsuppress:\n".to_owned() + &entries.into_iter().collect::<String>()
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
        self.remarks.iter().try_for_each(|remark| writeln!(out, "{PREFIX} note: {remark}"))?;
        if let Some(status) = self.program_status.filter(|&status| status > 0) {
            writeln!(out, "{PREFIX} the program exited {status}")?;
        }
        let [expected, found] = self.compared.each_ref().map(finding::list);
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
