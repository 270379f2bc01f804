//! The result that a Python format gives.

use std::collections::BTreeMap;
use std::time::SystemTime;

use results::{CustomCode, Metric, Output, Span, TestResult, Unmet};
use serde::Deserialize;

/// What `describe.py` makes of a result.
#[derive(Deserialize)]
pub(super) struct DescribedResult {
    code: CustomCode,
    output: String,
    elapsed: Option<f64>,
    attempts: u32,
    max_attempts: u32,
    metrics: BTreeMap<String, Metric>,
    micro_results: BTreeMap<String, Self>,
    unmet: Vec<Unmet>,
    updates: Vec<Option<String>>,
}

impl From<DescribedResult> for TestResult {
    fn from(result: DescribedResult) -> Self {
        let output = if result.code.is_failure {
            Output::parse(&result.output)
        } else {
            result.output.into()
        };
        let micro_results = result.micro_results.into_iter();
        Self {
            span: result.elapsed.map(|seconds| Span {
                start: SystemTime::now(),
                seconds,
                worker: 0,
            }),
            attempts: result.attempts,
            max_attempts: result.max_attempts,
            unmet: result.unmet,
            metrics: result.metrics,
            micro_results: micro_results.map(|(name, micro)| (name, micro.into())).collect(),
            updater_messages: result.updates,
            ..Self::new(result.code.into(), output)
        }
    }
}
