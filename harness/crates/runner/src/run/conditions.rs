//! Applies a test's REQUIRES, UNSUPPORTED and XFAIL conditions to its config's features.

use results::Unmet;
use suite::config::{Config, Features, Marks};
use suite::script::{Condition, Directives};

use crate::events::{Code, TestResult};

/// The conditions whose value is `wanted`.
pub fn holding<'a>(
    conditions: &'a [Condition],
    features: &Features,
    wanted: bool,
) -> Result<Vec<&'a Condition>, String> {
    let keep = |condition: &'a Condition| {
        condition.holds(features).map(|value| (value == wanted).then_some(condition)).transpose()
    };
    conditions.iter().filter_map(keep).collect()
}

pub fn unsupported(
    directives: &Directives,
    config: &Config,
    marks: Marks,
) -> Result<Option<TestResult>, String> {
    let sources = |conditions: &[&Condition]| {
        conditions.iter().map(|condition| condition.source.clone()).collect::<Vec<_>>()
    };
    let for_folder = config
        .requires
        .iter()
        .map(|source| Condition::parse(source))
        .collect::<Result<Vec<_>, _>>()?;
    let mut missing = holding(&for_folder, &config.features, false)?;
    let is_for_folder = !missing.is_empty();
    if missing.is_empty() {
        missing = holding(&directives.requires, &config.features, false)?;
    }
    if !missing.is_empty() {
        let missing_features = sources(&missing);
        let mut output = format!(
            "Test requires the following unavailable features: {}",
            missing_features.join(", ")
        );
        for term in missing.iter().flat_map(|condition| condition.terms()) {
            output.extend(config.features.why_missing(term).map(|why| format!("\n{term}: {why}")));
        }
        let unmet = missing_features.into_iter().map(|condition| match is_for_folder {
            true => Unmet::ConfigRequires { condition },
            false => Unmet::Requires { condition, line: None },
        });
        return Ok(Some(TestResult {
            unmet: unmet.collect(),
            ..TestResult::new(Code::Unsupported, output)
        }));
    }
    let mut excluded = sources(&holding(&directives.unsupported, &config.features, true)?);
    if marks.unsupported {
        excluded.insert(0, "lit-unsupported-marker".to_owned());
    }
    let limits = &config.limit_to_features;
    let output = if !excluded.is_empty() && !marks.unsupported_not {
        format!(
            "Test does not support the following features and/or targets: {}",
            excluded.join(", ")
        )
    } else if !limits.is_empty()
        && holding(&directives.requires, &config.features.without(limits), false)?.is_empty()
    {
        let limits = limits.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        format!(
            "Test does not require any of the features specified in limit_to_features: {limits}"
        )
    } else {
        return Ok(None);
    };
    Ok(Some(TestResult::new(Code::Unsupported, output)))
}
