//! Accounts for a failed build. A failed test explains only what it can have caused, and any other
//! sign of failure makes the results incomplete, however old the failures beside it are.

use std::collections::HashSet;

use results::TestId;
use results::formats::{BuildLog, InputFormat, Report, is_death, junit};
use system::text::counted;

use super::merge::InputFile;
use crate::platform::{Incomplete, Platform, TestSummary};

/// What one platform's files say about how its build and its runs of tests ended.
#[derive(Default)]
pub struct Ending {
    /// Runs in which a test failed.
    failed_runs: usize,
    /// Those of them that are not known to have exited with 0.
    failing_exits: usize,
    /// The exit codes that the failures explain.
    exit_codes: HashSet<i32>,
    /// A log stops before its build's end, and no failed step says why.
    is_cut_off: bool,
}

impl Ending {
    pub fn of(files: &[InputFile]) -> Self {
        let mut ending = Self::default();
        for InputFile { report, ignores_failures, .. } in files {
            if !report.tests.iter().any(|test| test.failure.is_some()) {
                ending.is_cut_off |= report.build_log.as_ref().is_some_and(|log| log.ends_early);
                continue;
            }
            if report.format != Some(InputFormat::NinjaLog) {
                ending.failed_runs += 1;
                ending.failing_exits += usize::from(!ignores_failures);
            }
            if !ignores_failures {
                ending.exit_codes.extend(report.exit_codes.iter().chain(&[1]));
            }
        }
        ending
    }

    pub fn explains(&self, exit_code: i32) -> bool {
        self.exit_codes.contains(&exit_code) && !is_death(exit_code) && !self.is_cut_off
    }

    /// Adds the failed steps of `logs` to a platform that has its tests. `check-llvm` fails because
    /// its tests did, which is no second failure.
    pub fn add_logs(&self, platform: &mut Platform, logs: Vec<InputFile>) {
        if logs.is_empty() {
            return;
        }
        let failed: HashSet<String> =
            platform.failures().map(|(id, _)| junit::full_name(id)).collect();
        let (mut test_steps, mut runs_in_logs, mut has_unnamed) = (Vec::new(), 0, false);
        for InputFile { path, report: Report { mut tests, build_log, .. }, .. } in logs {
            let BuildLog { gap, mut failed_tests, failed_runs, has_unnamed_failures, .. } =
                build_log.unwrap_or_default();
            // With no test at all, the platform's problem says it better.
            let gap = gap.filter(|_| !platform.tests.is_empty());
            platform.problems.extend(gap.map(|gap| Incomplete::File(path.clone(), gap)));
            failed_tests.retain(|name| !failed.contains(&junit::full_name(&TestId::parse(name))));
            if let Some(first) = failed_tests.first() {
                platform.problems.push(Incomplete::Unexplained(format!(
                    "{} names {} that no result file has, such as {first}.",
                    path.display(),
                    counted(failed_tests.len(), "failure"),
                )));
            } else {
                let runs_tests = |step: &mut TestSummary| step.failure.iter().any(|it| it.runs_lit);
                test_steps.extend(tests.extract_if(.., runs_tests));
            }
            platform.build_errors.append(&mut tests);
            runs_in_logs += failed_runs;
            has_unnamed |= has_unnamed_failures;
        }
        // Where the log names the failures, several runs may have been merged into one file.
        let needed = if has_unnamed { test_steps.len() } else { test_steps.len().min(1) };
        if needed > self.failing_exits || has_unnamed && runs_in_logs > self.failed_runs {
            platform.problems.extend((!platform.tests.is_empty()).then(|| {
                Incomplete::Unexplained(format!(
                    "{} that ran tests failed, and the failed tests do not explain that.",
                    counted(test_steps.len(), "build step")
                ))
            }));
            platform.build_errors.append(&mut test_steps);
        }
    }
}

/// For an exit code that no platform's failures explain.
pub fn add_exit_code(platform: &mut Platform, exit_code: i32) {
    if platform.failures().next().is_some() {
        platform.problems.push(Incomplete::Unexplained(format!(
            "The build ended with exit code {exit_code}, which the failures here do not explain."
        )));
    } else if platform.problems.is_empty() {
        platform.problems.push(Incomplete::ExitCode(exit_code));
    }
}
