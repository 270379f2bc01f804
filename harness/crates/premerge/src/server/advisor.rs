//! Translates the bodies of LLVM's advisor's routes, `/upload` and `/explain`, and gives verdicts.

use results::formats::ReportedTest;
use results::{TestCode, TestId};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::history::{Answer, Policy, Query, Record, Symptom};
use crate::judgement::Case;
use crate::runs::Tally;
use crate::verdict::{Advice, Verdict};

/// The body of both routes.
#[derive(Deserialize)]
pub struct Run {
    source_type: Option<SourceType>,
    source_id: Option<Value>,
    base_commit_sha: String,
    platform: String,
    failures: Vec<FailedTest>,
    /// Ours, and optional: the first parents of `base_commit_sha`.
    #[serde(default)]
    ancestors: Vec<String>,
    /// Ours, and optional.
    #[serde(default)]
    passed: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum SourceType {
    Postcommit,
    PullRequest,
    #[serde(other)]
    Unknown,
}

/// An upload that is neither of main nor of a pull request.
#[derive(Debug, thiserror::Error)]
#[error("source_type is postcommit or pull_request")]
pub struct BadSourceType;

#[derive(Deserialize)]
struct FailedTest {
    name: String,
    message: Option<String>,
}

impl Run {
    pub fn into_query(self) -> Query {
        let (ancestors, failures) = (self.ancestry(), self.symptoms());
        Query {
            platform: self.platform,
            ancestors,
            policy: Policy::DEFAULT,
            failures,
            unsupported: Vec::new(),
        }
    }

    /// None for a pull request, whose failures say nothing of main.
    pub fn into_record(self) -> Result<Option<Record>, BadSourceType> {
        match self.source_type {
            Some(SourceType::PullRequest) => Ok(None),
            Some(SourceType::Postcommit) => Ok(Some(Record {
                ancestors: self.ancestry(),
                failures: self.symptoms(),
                platform: self.platform,
                run: self.source_id.unwrap_or_default().to_string(),
                passed: self.passed,
                passed_on_retry: Vec::new(),
                details: None,
            })),
            _ => Err(BadSourceType),
        }
    }

    fn ancestry(&self) -> Vec<String> {
        std::iter::once(&self.base_commit_sha).chain(&self.ancestors).cloned().collect()
    }

    fn symptoms(&self) -> Vec<Symptom> {
        let symptom = |FailedTest { name, message }: &FailedTest| {
            let output = message.as_deref().unwrap_or_default().trim_end();
            let test =
                ReportedTest::new(TestId::parse(name), TestCode::Fail, 0.0).with_output(output);
            Symptom::of(&test.id, &Failure::new(&test))
        };
        self.failures.iter().map(symptom).collect()
    }
}

/// Verdicts by the history alone, for a client that does not judge the evidence itself.
pub fn advise(query: &Query, answer: &Answer) -> Vec<Advice> {
    let judge = |(symptom, evidence)| {
        let tally = Tally::ONE_FAILURE;
        let case = Case {
            symptom,
            evidence,
            policy: query.policy,
            tally,
            is_strict: false,
            checkout: None,
        };
        match case.judge() {
            // A released client does not know this verdict.
            Advice { verdict: Verdict::Quarantined, reason } => {
                Advice { verdict: Verdict::Flaky, reason }
            }
            other => other,
        }
    };
    query.failures.iter().zip(&answer.failures).map(judge).collect()
}

/// The answer of `/explain`.
pub fn explanations(query: &Query, advice: Vec<Advice>) -> Value {
    let explain = |(symptom, advice): (&Symptom, Advice)| {
        let reason = (!advice.is_new()).then_some(advice.reason);
        json!({ "name": symptom.name, "explained": reason.is_some(), "reason": reason })
    };
    query.failures.iter().zip(advice).map(explain).collect()
}
