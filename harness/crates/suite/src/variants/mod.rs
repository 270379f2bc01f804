//! Turns each test whose outcome can depend on the target into one test for each triple.

mod retarget;

pub use retarget::TargetUse;

use system::os::Environment;

use crate::config::{Config, Settings};
use crate::diagnostics::Diagnostics;
use crate::discovery::{FoundTest, Test};
use crate::script::{Directives, Script};

/// Why a test runs only for the suite's default target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fixed {
    Indifferent,
    LinksOrRuns,
    OtherFormat,
}

pub(crate) fn expand(
    found: Vec<FoundTest>,
    settings: &Settings,
    diagnostics: &Diagnostics,
) -> Vec<Test> {
    let (mut tests, mut fixed) = (Vec::with_capacity(found.len()), Vec::new());
    let total = found.len();
    for FoundTest { test, variants } in found {
        match why_fixed(&test, &variants) {
            None => tests.extend(variants),
            Some(why) => {
                fixed.push(why);
                tests.push(test);
            }
        }
    }
    // Whoever asks for a triple should hear which tests it does not reach.
    if !settings.triples.is_empty() && !fixed.is_empty() {
        let reasons = [
            (Fixed::Indifferent, "with their own triples or no use for one"),
            (Fixed::LinksOrRuns, "that link or run their output"),
            (Fixed::OtherFormat, "in formats other than ShTest"),
        ];
        let counted = reasons.iter().filter_map(|(reason, words)| {
            let count = fixed.iter().filter(|why| *why == reason).count();
            (count > 0).then(|| format!("{count} {words}"))
        });
        let counted = counted.collect::<Vec<_>>().join(", ");
        diagnostics.note(format_args!(
            "{} of {total} tests cannot vary, and run once: {counted}",
            fixed.len()
        ));
    }
    tests
}

fn why_fixed(test: &Test, variants: &[Test]) -> Option<Fixed> {
    if !test.is_shell_test() {
        return Some(Fixed::OtherFormat);
    }
    if variants.is_empty() {
        return Some(Fixed::Indifferent);
    }
    // A test that cannot be read says so when it runs.
    let Ok(script) = Script::read(test.paths(), false) else { return Some(Fixed::Indifferent) };
    let lines = script.run_lines(&test.config).unwrap_or_default();
    let target_use = TargetUse::of(&lines, &script.paths, &script.contents);
    if target_use.links_or_runs {
        return Some(Fixed::LinksOrRuns);
    }
    let own = Behaviour::of(&script, &test.config);
    let varies = target_use.uses_default_target()
        || variants.iter().any(|variant| Behaviour::of(&script, &variant.config) != own);
    (!varies).then_some(Fixed::Indifferent)
}

/// All that a config decides about a test. None stands for an error.
#[derive(PartialEq)]
struct Behaviour<'a> {
    commands: Option<Vec<String>>,
    conditions: Vec<Option<bool>>,
    unsupported: bool,
    environment: &'a Environment,
}

impl<'a> Behaviour<'a> {
    fn of(script: &Script, config: &'a Config) -> Self {
        let lines = script.run_lines(config).ok();
        let Directives { requires, unsupported, xfails, .. } = &script.directives;
        let required = config.requires.iter().chain(requires).map(|it| it.holds(&config.features));
        let others = unsupported.iter().chain(xfails);
        let others = others.map(|it| it.holds_for(&config.features, &config.matched_triple));
        Self {
            commands: lines.map(|lines| lines.into_iter().map(|line| line.command).collect()),
            conditions: required.chain(others).map(Result::ok).collect(),
            unsupported: config.unsupported,
            environment: &config.environment,
        }
    }
}
