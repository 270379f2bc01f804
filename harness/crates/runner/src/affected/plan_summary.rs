//! Finds out whether a test can have a record, and of which plan.

use std::path::PathBuf;

use cuda::sharing::Demand;
use impact::Reason;
use results::TestCode;
use suite::config::Preview;
use suite::discovery::Test;
use suite::plan::{Additions, Commands, NotRun, TestPlan};
use system::os;

use super::plan_digest::PlanDigests;
use crate::run::{self, Executor};

#[derive(Clone)]
pub struct PlanSummary {
    pub digest: u64,
    /// Set for the script of a Python format, which may give `%t` another name.
    pub handed_temp_base: Option<PathBuf>,
}

/// None if the test runs no command. An error says why it always runs.
pub fn summarize(
    test: &Test,
    executor: &Executor,
    digests: &PlanDigests,
) -> Option<Result<PlanSummary, Reason>> {
    let unobserved = |cause: &str| Some(Err(Reason::Unobserved(cause.to_owned())));
    if Demand::of(test, executor.options.gpus.sharing).is_some() {
        return unobserved("it is given a GPU");
    }
    let plan = match TestPlan::new(test, &executor.settings, &Additions::default()) {
        Ok(_) if test.always_runs() => return Some(Err(Reason::AlwaysRuns)),
        // Its links to the other build are made anew in each run.
        Ok(_) if executor.settings.command_line.tools_from.is_some() => {
            return unobserved("it was run with --tools-from");
        }
        Ok(plan) => plan,
        Err(NotRun::Unsupported(_) | NotRun::Excluded | NotRun::NoExecute { .. }) => return None,
        Err(_) => return Some(Err(Reason::DidNotPass)),
    };
    let summary = |plan: &TestPlan<'_>, handed_temp_base| {
        let digest = digests.of(test, plan).ok_or(Reason::NoRecord);
        Some(digest.map(|digest| PlanSummary { digest, handed_temp_base }))
    };
    let Commands::Python { test: python, marks } = plan.commands else {
        return summary(&plan, None);
    };
    if os::interrupt().is_some() {
        return Some(Err(Reason::NoRecord));
    }
    // The format's code is not traced. It runs each time instead, so its script is today's.
    match run::rehearse(executor, &plan, python, marks) {
        Preview::Script(script) => {
            let temp_base = script.paths().temp_base;
            // What is named after `%t` is no input, and elsewhere a source could be.
            if !temp_base.starts_with(test.paths().output_folder()) {
                return unobserved("the format keeps %t outside the Output folder");
            }
            summary(&TestPlan::handed_over(test, script, &executor.settings), Some(temp_base))
        }
        Preview::Result(result) => match result.code {
            TestCode::Unsupported | TestCode::Excluded => None,
            TestCode::Pass => unobserved("the format passes it without a command"),
            _ => unobserved("the format does not pass it, even if its commands succeed"),
        },
        Preview::Unknown(cause) => unobserved(&cause),
    }
}
