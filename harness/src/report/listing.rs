//! `--show-suites`, `--show-tests` and `--show-used-features`.

use std::collections::BTreeSet;
use std::fmt::Write;

use suite::discovery::{Kind, Test};
use suite::features::Condition;
use suite::script::{Script, TestError};
use system::text;

/// `tests` are in listing order.
pub fn suites(tests: &[Test]) -> String {
    let mut listing = "-- Test Suites --\n".to_owned();
    for tests in tests.chunk_by(|a, b| a.suite.id == b.suite.id) {
        let suite = &tests[0].suite;
        let config = &suite.config;
        let features: Vec<&str> =
            config.features.names().filter(|name| config.features.has(name)).collect();
        let mut substitutions: Vec<_> = config
            .substitutions
            .iter()
            .map(|entry| (entry.pattern.source(), &entry.shown))
            .collect();
        substitutions.sort();
        let substitutions: Vec<_> =
            substitutions.iter().map(|(pattern, value)| format!("{pattern} => {value}")).collect();
        _ = writeln!(listing, "  {} - {} tests", suite.name(), tests.len());
        _ = writeln!(listing, "    Source Root: {}", text::from_os(&suite.source_root));
        _ = writeln!(listing, "    Exec Root  : {}", text::from_os(&suite.exec_root));
        _ = writeln!(listing, "    Available Features: {}", features.join(" "));
        _ = writeln!(
            listing,
            "    Available Substitutions: {}",
            substitutions.join(&format!("{:<30}", "\n"))
        );
    }
    listing
}

/// `tests` are in listing order.
pub fn tests(tests: &[Test]) -> String {
    let lines = tests.iter().map(|test| format!("  {}\n", test.name()));
    std::iter::once("-- Available Tests --\n".to_owned()).chain(lines).collect()
}

/// The features that the tests' conditions name.
pub fn used_features(tests: &[Test]) -> Result<String, TestError> {
    let mut used = BTreeSet::new();
    for test in tests.iter().filter(|test| !matches!(test.kind, Kind::GoogleTest(_))) {
        let script = Script::read(test.paths(), false)?;
        used.extend(script.directives.conditions().flat_map(Condition::terms).map(str::to_owned));
    }
    Ok(used.into_iter().collect::<Vec<_>>().join(" ") + "\n")
}
