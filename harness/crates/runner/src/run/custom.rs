//! Formats written in Python, under rlit's scheduler.

use std::time::SystemTime;

use results::{CustomCode, Metric, Output, Unmet};
use suite::config::{CodeDefinition, CustomResult, CustomTest, Marks};
use suite::discovery::Test;
use suite::plan::TestPlan;
use suite::script::located;
use system::text;

use super::Executor;
use super::worker::Worker;
use crate::events::{Code, Span, TestResult};

/// A format that keeps the time limit itself gets this long to write its own account of it.
const GRACE_SECONDS: u64 = 2;

pub fn run(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    custom: &CustomTest,
    marks: Marks,
    worker: &Worker,
) -> TestResult {
    let timeout = plan.timeout;
    worker.set_time_limit(if timeout > 0 { timeout.saturating_add(GRACE_SECONDS) } else { 0 });
    let mut variables = executor.temp_variables.clone();
    variables.extend(cuda::variables(&test.config, &plan.environment));
    match custom.run(&worker.tree, marks, timeout, &variables) {
        _ if worker.tree.is_cancelled() => {
            TestResult::new(Code::Timeout, format!("Reached timeout of {timeout} seconds"))
        }
        Ok(result) => convert(result, worker.number),
        Err(error) => {
            TestResult::new(Code::Unresolved, located(&test.file(), None, text::cause(&error)))
        }
    }
}

/// The config's updaters take lit's own objects, so a failed shell test runs again under lit's runner. None if
/// no updater had anything to say.
pub fn run_updaters(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    worker: &Worker,
) -> Option<TestResult> {
    // lit's runner would leave the triple out.
    let hooks =
        test.config.hooks().filter(|_| executor.settings.has_updaters && test.triple.is_none())?;
    let marks = test.marks(&executor.settings.command_line.overrides);
    let result = match hooks.find_tests(&test.path, &test.source_path()) {
        Ok(found) => run(executor, test, plan, &found.first()?.test, marks, worker),
        Err(error) => TestResult::new(Code::Unresolved, error.to_string()),
    };
    let has_spoken = result.updater_messages.iter().any(Option::is_some);
    (has_spoken || result.code == Code::Unresolved).then_some(result)
}

fn convert(result: CustomResult, worker: usize) -> TestResult {
    let micro_results = result
        .micro_results
        .into_iter()
        .map(|(name, micro)| (name, convert(micro, worker)))
        .collect();
    let CodeDefinition { rank, name, label, is_failure } = result.code;
    let output = if is_failure { Output::parse(&result.output) } else { result.output.into() };
    let required = |condition| Unmet::Requires { condition, line: None };
    let metric = |(name, (shown, value))| (name, Metric { shown, value });
    TestResult {
        span: result.elapsed.map(|seconds| Span { start: SystemTime::now(), seconds, worker }),
        attempts: result.attempts,
        max_attempts: result.max_attempts,
        unmet: result.missing_features.into_iter().map(required).collect(),
        metrics: result.metrics.into_iter().map(metric).collect(),
        micro_results,
        updater_messages: result.updates,
        ..TestResult::new(CustomCode { rank, name, label, is_failure }.into(), output)
    }
}
