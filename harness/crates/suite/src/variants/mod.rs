//! Turns each test whose outcome can depend on the target into one test for each triple.

mod commands;
mod retarget;

use std::sync::Arc;

pub use commands::{Command, Word, commands};
pub use retarget::Survey;

use crate::config::{Config, Format, Loader};
use crate::discovery::{Kind, Test};
use crate::script::{self, Condition, Directives, Expansion, RunLine, TestPaths};

/// Why a test runs only for the suite's default target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fixed {
    Indifferent,
    LinksOrRuns,
    OtherFormat,
}

pub fn expand(found: Vec<Test>, loader: &Loader) -> Vec<Test> {
    let (mut tests, mut fixed) = (Vec::with_capacity(found.len()), Vec::new());
    let total = found.len();
    for mut test in found {
        let variants = std::mem::take(&mut test.variants);
        match why_fixed(&test, &variants) {
            None => tests.extend(variants),
            Some(why) => {
                fixed.push(why);
                tests.push(test);
            }
        }
    }
    // Whoever asks for a triple should hear which tests it does not reach.
    if !loader.settings.triples.is_empty() && !fixed.is_empty() {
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
        loader.diagnostics.note(format_args!(
            "{} of {total} tests cannot vary, and run once: {counted}",
            fixed.len()
        ));
    }
    tests
}

fn why_fixed(test: &Test, variants: &[Test]) -> Option<Fixed> {
    if !matches!((&test.kind, &test.config.format), (Kind::File, Format::Shell(_))) {
        return Some(Fixed::OtherFormat);
    }
    // A test that cannot be read says so when it runs.
    let contents = (!variants.is_empty()).then(|| std::fs::read(test.source_path()).ok()).flatten();
    let Some((directives, contents)) =
        contents.and_then(|contents| Some((script::parse(&contents, false).ok()?, contents)))
    else {
        return Some(Fixed::Indifferent);
    };
    let paths = paths_of(test, false);
    let lines_under = |config: &Config| run_lines(config, &directives, &paths);
    let survey = |lines: &Option<Vec<RunLine>>| {
        Survey::of(lines.as_deref().unwrap_or(&[]), &paths, &contents)
    };
    let own_lines = lines_under(&test.config);
    let own_survey = survey(&own_lines);
    if own_survey.links_or_runs {
        return Some(Fixed::LinksOrRuns);
    }
    let texts = |lines: &Option<Vec<RunLine>>| {
        lines
            .as_ref()
            .map(|lines| lines.iter().map(|line| line.command.clone()).collect::<Vec<_>>())
    };
    let differs = |config: &Arc<Config>| {
        texts(&lines_under(config)) != texts(&own_lines)
            || config.unsupported != test.config.unsupported
            || config.environment != test.config.environment
            || conditions(config, &directives) != conditions(&test.config, &directives)
    };
    let varies =
        own_survey.uses_default_target() || variants.iter().any(|variant| differs(&variant.config));
    (!varies).then_some(Fixed::Indifferent)
}

/// None if they cannot be expanded.
pub fn run_lines(
    config: &Config,
    directives: &Directives,
    paths: &TestPaths,
) -> Option<Vec<RunLine>> {
    let Format::Shell(format) = &config.format else { return None };
    Expansion::new(config, format, paths).run_lines(directives).ok()
}

fn conditions(config: &Config, directives: &Directives) -> Vec<Result<bool, String>> {
    let for_folder =
        config.requires.iter().map(|source| Condition::parse(source)?.holds(&config.features));
    let own = directives.requires.iter().chain(&directives.unsupported).chain(&directives.xfails);
    for_folder.chain(own.map(|condition| condition.holds(&config.features))).collect()
}

/// A variant's temporary files keep their names, in a folder of the triple's.
pub fn paths_of(test: &Test, forward_slashes: bool) -> TestPaths {
    let exec_path = test.suite.exec_path(&test.path);
    let folder = exec_path.parent().unwrap_or(&exec_path);
    let mut temp_base = folder.join("Output");
    if let Some(copy @ 1..) = test.copy {
        // Tests may match the `Output/` in a path.
        temp_base.extend([&format!("copy-{copy}"), "Output"]);
    }
    temp_base.extend(test.triple.as_ref().map(|triple| triple.as_str()));
    temp_base.push(exec_path.file_name().unwrap_or_default());
    TestPaths { source: test.source_path(), folder: folder.to_owned(), temp_base, forward_slashes }
}
