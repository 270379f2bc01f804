//! Translates the bodies of LLVM's advisor's routes, `/upload` and `/explain`.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::advice::{Advice, Policy, Symptom};
use crate::history::{Query, Record};
use crate::model::Failure;
use crate::signature::Places;

#[derive(Deserialize)]
pub struct Run {
    source_type: Option<String>,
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
struct FailedTest {
    name: String,
    message: Option<String>,
}

impl Run {
    pub fn into_query(self) -> Query {
        let (ancestors, failures) = (self.lineage(), self.symptoms());
        Query { platform: self.platform, ancestors, policy: Policy::DEFAULT, failures }
    }

    /// None for a pull request, whose failures say nothing of main.
    pub fn into_record(self) -> Result<Option<Record>, &'static str> {
        match self.source_type.as_deref() {
            Some("pull_request") => Ok(None),
            Some("postcommit") => Ok(Some(Record {
                ancestors: self.lineage(),
                failures: self.symptoms(),
                platform: self.platform,
                run: self.source_id.unwrap_or_default().to_string(),
                passed: self.passed,
                passed_on_retry: Vec::new(),
            })),
            _ => Err("source_type is postcommit or pull_request"),
        }
    }

    fn lineage(&self) -> Vec<String> {
        std::iter::once(&self.base_commit_sha).chain(&self.ancestors).cloned().collect()
    }

    fn symptoms(&self) -> Vec<Symptom> {
        let symptom = |FailedTest { name, message }: &FailedTest| {
            let output = message.as_deref().unwrap_or_default().trim_end();
            Symptom::of(name, &Failure::new(name, "FAIL", output, &Places::default()))
        };
        self.failures.iter().map(symptom).collect()
    }
}

/// The answer of `/explain`.
pub fn explanations(query: &Query, advice: Vec<Advice>) -> Value {
    let explain = |(symptom, advice): (&Symptom, Advice)| {
        let reason = (!advice.is_new()).then_some(advice.reason);
        json!({ "name": symptom.name, "explained": reason.is_some(), "reason": reason })
    };
    query.failures.iter().zip(advice).map(explain).collect()
}
