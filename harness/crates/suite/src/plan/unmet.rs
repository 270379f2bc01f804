//! Applies REQUIRES, UNSUPPORTED and their kin in the config to a test.

use results::Unmet;

use crate::config::{Config, Marks};
use crate::features::{Condition, Features};
use crate::script::{Directives, ScriptError, ScriptFault};

/// Why a test is UNSUPPORTED.
#[derive(Debug)]
pub struct Unsupported {
    /// At least one, and all of one kind, but for `CommandLine` before `Unsupported`.
    pub unmet: Vec<Unmet>,
    /// In lit's words, followed by what the config knows of the missing features.
    pub message: String,
}

type Check = fn(&Config, &Directives, Marks) -> Result<Option<Unsupported>, ScriptError>;

/// Everything that rules a test out, in the order in which lit looks. The first is the verdict's
/// reason. Each is evaluated on demand, since a feature may cost a probe.
pub fn unmet_conditions<'a>(
    config: &'a Config,
    directives: &'a Directives,
    marks: Marks,
) -> impl Iterator<Item = Result<Unsupported, ScriptError>> + 'a {
    let checks: [Check; 4] = [config_requires, test_requires, test_rules_out, limit_to_features];
    checks.into_iter().filter_map(move |check| check(config, directives, marks).transpose())
}

/// The XFAIL or UNSUPPORTED conditions that are true.
pub(super) fn holding<'a>(
    conditions: &'a [Condition],
    config: &Config,
) -> Result<Vec<&'a Condition>, ScriptError> {
    with_value(conditions, &config.features, &config.matched_triple, true)
}

fn with_value<'a>(
    conditions: &'a [Condition],
    features: &Features,
    triple: &str,
    wanted: bool,
) -> Result<Vec<&'a Condition>, ScriptError> {
    let mut found = Vec::new();
    for condition in conditions {
        let value = condition.holds_for(features, triple);
        if value.map_err(|error| ScriptFault::from(error).at(condition.line))? == wanted {
            found.push(condition);
        }
    }
    Ok(found)
}

fn config_requires(
    config: &Config,
    _: &Directives,
    _: Marks,
) -> Result<Option<Unsupported>, ScriptError> {
    missing(&config.requires, &config.features, |it| Unmet::ConfigRequires {
        condition: it.source.clone(),
    })
}

fn test_requires(
    config: &Config,
    directives: &Directives,
    _: Marks,
) -> Result<Option<Unsupported>, ScriptError> {
    missing(&directives.requires, &config.features, |it| Unmet::Requires {
        condition: it.source.clone(),
        line: it.line,
    })
}

fn missing(
    required: &[Condition],
    features: &Features,
    describe: fn(&Condition) -> Unmet,
) -> Result<Option<Unsupported>, ScriptError> {
    let missing = with_value(required, features, "", false)?;
    if missing.is_empty() {
        return Ok(None);
    }
    let sources: Vec<&str> = missing.iter().map(|condition| condition.source.as_str()).collect();
    let mut message =
        format!("Test requires the following unavailable features: {}", sources.join(", "));
    for term in missing.iter().flat_map(|condition| condition.terms()) {
        message.extend(features.why_missing(term).map(|why| format!("\n{term}: {why}")));
    }
    Ok(Some(Unsupported { unmet: missing.into_iter().map(describe).collect(), message }))
}

fn test_rules_out(
    config: &Config,
    directives: &Directives,
    marks: Marks,
) -> Result<Option<Unsupported>, ScriptError> {
    let (mut unmet, mut sources) = (Vec::new(), Vec::new());
    if marks.unsupported {
        unmet.push(Unmet::CommandLine);
        sources.push("lit-unsupported-marker");
    }
    for condition in holding(&directives.unsupported, config)? {
        unmet
            .push(Unmet::Unsupported { condition: condition.source.clone(), line: condition.line });
        sources.push(&condition.source);
    }
    if unmet.is_empty() || marks.unsupported_not {
        return Ok(None);
    }
    let sources = sources.join(", ");
    let message = format!("Test does not support the following features and/or targets: {sources}");
    Ok(Some(Unsupported { unmet, message }))
}

fn limit_to_features(
    config: &Config,
    directives: &Directives,
    _: Marks,
) -> Result<Option<Unsupported>, ScriptError> {
    let limits = &config.limit_to_features;
    if limits.is_empty()
        || !with_value(&directives.requires, &config.features.without(limits), "", false)?
            .is_empty()
    {
        return Ok(None);
    }
    let limits = limits.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let message = format!(
        "Test does not require any of the features specified in limit_to_features: {limits}"
    );
    Ok(Some(Unsupported { unmet: vec![Unmet::LimitToFeatures], message }))
}
