//! What `rlit doctor` says of each suite: its tools, its features, and the tests that wait for one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use runner::run::{MissingFeature, Readiness};
use suite::config::RunSettings;
use suite::discovery::Test;
use system::text;

/// How many tests are named for each thing that is missing.
const EXAMPLES: usize = 3;

/// `tests` are in listing order.
pub fn render(tests: &[Test], settings: &RunSettings) -> String {
    let suites = tests.chunk_by(|a, b| a.suite.id == b.suite.id);
    let suites = suites.map(|tests| render_suite(Readiness::of(tests, settings), tests));
    suites.collect::<Vec<_>>().join("\n")
}

fn render_suite(mut found: Readiness, tests: &[Test]) -> String {
    fold_unwanted(&mut found.missing_features);
    let suite = &tests[0].suite;
    let (name, root) = (suite.name(), text::from_os(&suite.source_root));
    let mut report =
        format!("{name} ({root}): {} of {} ready to run\n", found.ready, count(tests.len()));
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            _ = writeln!(report, "  {title}:\n    {}", lines.join("\n    "));
        }
    };
    let width = found.tools.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let tools = found.tools.iter().map(|(name, path)| format!("{name:width$}  {path}"));
    section("Tools", tools.collect());
    section("Features", wrapped(&found.features));
    let missing = found.missing_features.iter().flat_map(|(name, it)| describe(name, it));
    section("Missing features", missing.collect());
    let stops = |(name, tests)| format!("{name}, which stops {}", listed(tests));
    section("Missing tools", found.missing_tools.iter().map(stops).collect());
    section("Ruled out by", found.ruled_out.iter().map(stops).collect());
    if !found.malformed.is_empty() {
        section("Faulty directives", vec![listed(&found.malformed)]);
    }
    if found.unexamined > 0 {
        let others = format!("{} in formats other than ShTest", count(found.unexamined));
        section("Not examined", vec![others]);
    }
    report
}

/// One cause can stand behind a hundred features that no test wants, such as CUDA's versions.
fn fold_unwanted(missing: &mut BTreeMap<String, MissingFeature>) {
    let mut by_cause = BTreeMap::<BTreeSet<String>, Vec<String>>::new();
    for (name, feature) in missing.iter() {
        if feature.unlocks.is_empty() && feature.also_needed_by == 0 {
            by_cause.entry(feature.causes.clone()).or_default().push(name.clone());
        }
    }
    for (causes, names) in by_cause.into_iter().filter(|(_, names)| names.len() > EXAMPLES) {
        names.iter().for_each(|name| _ = missing.remove(name));
        let folded =
            format!("{} and {} more", names[..EXAMPLES].join(", "), names.len() - EXAMPLES);
        missing.insert(folded, MissingFeature { causes, ..MissingFeature::default() });
    }
}

fn describe(name: &str, feature: &MissingFeature) -> Vec<String> {
    let causes = feature.causes.iter().map(String::as_str).collect::<Vec<_>>().join("; ");
    let mut lines =
        vec![if causes.is_empty() { name.to_owned() } else { format!("{name}: {causes}") }];
    lines.extend(
        (!feature.unlocks.is_empty())
            .then(|| format!("  would unlock {}", listed(&feature.unlocks))),
    );
    match feature.also_needed_by {
        0 if feature.unlocks.is_empty() => lines.push("  no test requires it by itself".to_owned()),
        0 => {}
        more => lines.push(format!("  is one of several things missing for {}", count(more))),
    }
    lines
}

fn count(tests: usize) -> String {
    text::counted(tests, "test")
}

fn listed(tests: &BTreeSet<String>) -> String {
    let examples = tests
        .iter()
        .take(EXAMPLES)
        .map(String::as_str)
        .chain((tests.len() > EXAMPLES).then_some("..."));
    format!("{}: {}", count(tests.len()), examples.collect::<Vec<_>>().join(", "))
}

fn wrapped(words: &BTreeSet<String>) -> Vec<String> {
    const WIDTH: usize = 96;
    let mut lines = Vec::<String>::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.clone()),
        }
    }
    lines
}
