//! What `rlit doctor` says of each suite: its tools, its features, and the tests that wait for one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use suite::discovery::{Kind, Test};
use suite::script::{self, Condition, Directives};
use suite::variants;
use system::{paths, text};

/// How many tests are named for each thing that is missing.
const EXAMPLES: usize = 3;
/// rlit or the shell supplies these.
const BUILT_IN: &str = "FileCheck count split-file cat diff echo mkdir rm cd pushd popd export umask ulimit : \
    for done fi case esac test [ ) } set exit unset source .";

/// `tests` are in listing order.
pub fn render(tests: &[Test]) -> String {
    let suites = tests.chunk_by(|a, b| a.suite.id == b.suite.id).map(|tests| {
        let mut findings = Findings::default();
        tests.iter().for_each(|test| findings.examine(test));
        findings.render(tests)
    });
    suites.collect::<Vec<_>>().join("\n")
}

#[derive(Default)]
struct Findings {
    tools: BTreeSet<(String, String)>,
    features: BTreeSet<String>,
    /// By the condition or the feature that does not hold.
    missing_features: BTreeMap<String, Lack>,
    missing_tools: BTreeMap<String, BTreeSet<String>>,
    /// By the condition that rules them out.
    ruled_out: BTreeMap<String, BTreeSet<String>>,
    unreadable: BTreeSet<String>,
    ready: usize,
    unexamined: usize,
}

#[derive(Default)]
struct Lack {
    causes: BTreeSet<String>,
    /// The tests that lack nothing else.
    unlocks: BTreeSet<String>,
    also_needed_by: usize,
}

impl Findings {
    fn examine(&mut self, test: &Test) {
        let features = &test.config.features;
        for name in features.names() {
            match features.why_missing(name) {
                Some(why) => {
                    _ = self
                        .missing_features
                        .entry(name.to_owned())
                        .or_default()
                        .causes
                        .insert(why.to_owned())
                }
                None if !self.features.contains(name) => _ = self.features.insert(name.to_owned()),
                None => {}
            }
        }
        if test.config.unsupported {
            self.ruled_out
                .entry("the folder's config".to_owned())
                .or_default()
                .insert(test.label());
        } else if !matches!(test.kind, Kind::File) {
            self.unexamined += 1;
        } else if self.examine_script(test).is_none() {
            self.unreadable.insert(test.label());
        }
    }

    fn examine_script(&mut self, test: &Test) -> Option<()> {
        let features = &test.config.features;
        let directives = script::parse(&std::fs::read(test.source_path()).ok()?, false).ok()?;
        for condition in &directives.unsupported {
            if condition.holds(features).ok()? {
                self.ruled_out
                    .entry(format!("UNSUPPORTED: {}", condition.source))
                    .or_default()
                    .insert(test.label());
                return Some(());
            }
        }
        let for_folder: Vec<_> = test
            .config
            .requires
            .iter()
            .map(|source| Condition::parse(source).ok())
            .collect::<Option<_>>()?;
        let mut unmet = BTreeMap::new();
        for condition in for_folder.iter().chain(&directives.requires) {
            if !condition.holds(features).ok()? {
                unmet.insert(&condition.source, condition);
            }
        }
        for (&source, condition) in &unmet {
            let lack = self.missing_features.entry(source.clone()).or_default();
            lack.causes.extend(
                condition
                    .terms()
                    .iter()
                    .filter_map(|term| features.why_missing(term))
                    .map(str::to_owned),
            );
            match unmet.len() {
                1 => _ = lack.unlocks.insert(test.label()),
                _ => lack.also_needed_by += 1,
            }
        }
        if unmet.is_empty() { self.find_programs(test, &directives) } else { Some(()) }
    }

    fn find_programs(&mut self, test: &Test, directives: &Directives) -> Option<()> {
        let test_paths = variants::paths_of(test, false);
        let lines = variants::run_lines(&test.config, directives, &test_paths)?;
        let mut is_ready = true;
        for command in lines.iter().flat_map(|line| variants::commands(&line.command)) {
            let word = &command.words_from_compiler()[0];
            let is_made_by_test = word.text.starts_with(['.', '$'])
                || test_paths
                    .temp_base
                    .parent()
                    .is_some_and(|own| text::to_path(&word.text).starts_with(own));
            match paths::which_in(&word.text, &test.config.environment) {
                _ if is_made_by_test
                    || BUILT_IN.split_whitespace().any(|name| name == word.program()) => {}
                Some(program) => {
                    _ = self.tools.insert((word.program().to_owned(), text::from_os(program)))
                }
                None => {
                    self.missing_tools.entry(word.text.clone()).or_default().insert(test.label());
                    is_ready = false;
                }
            }
        }
        self.ready += usize::from(is_ready);
        Some(())
    }

    /// One cause can stand behind a hundred features that no test wants, such as CUDA's versions.
    fn fold_unwanted_features(&mut self) {
        let mut by_cause = BTreeMap::<BTreeSet<String>, Vec<String>>::new();
        for (name, lack) in &self.missing_features {
            if lack.unlocks.is_empty() && lack.also_needed_by == 0 {
                by_cause.entry(lack.causes.clone()).or_default().push(name.clone());
            }
        }
        for (causes, names) in by_cause.into_iter().filter(|(_, names)| names.len() > EXAMPLES) {
            names.iter().for_each(|name| _ = self.missing_features.remove(name));
            let folded =
                format!("{} and {} more", names[..EXAMPLES].join(", "), names.len() - EXAMPLES);
            self.missing_features.insert(folded, Lack { causes, ..Lack::default() });
        }
    }

    fn render(mut self, tests: &[Test]) -> String {
        self.fold_unwanted_features();
        let suite = &tests[0].suite;
        let (name, root) = (suite.name(), text::from_os(&suite.source_root));
        let mut report =
            format!("{name} ({root}): {} of {} ready to run\n", self.ready, count(tests.len()));
        let mut section = |title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                _ = writeln!(report, "  {title}:\n    {}", lines.join("\n    "));
            }
        };
        let width = self.tools.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        section(
            "Tools",
            self.tools.iter().map(|(name, path)| format!("{name:width$}  {path}")).collect(),
        );
        section("Features", wrapped(&self.features));
        section(
            "Missing features",
            self.missing_features.iter().flat_map(|(name, lack)| lack.render(name)).collect(),
        );
        let stops = |(name, tests)| format!("{name}, which stops {}", listed(tests));
        section("Missing tools", self.missing_tools.iter().map(stops).collect());
        section("Ruled out by", self.ruled_out.iter().map(stops).collect());
        section(
            "Faulty directives",
            Vec::from_iter((!self.unreadable.is_empty()).then(|| listed(&self.unreadable))),
        );
        let others = (self.unexamined > 0)
            .then(|| format!("{} in formats other than ShTest", count(self.unexamined)));
        section("Not examined", Vec::from_iter(others));
        report
    }
}

impl Lack {
    fn render(&self, name: &str) -> Vec<String> {
        let causes = self.causes.iter().map(String::as_str).collect::<Vec<_>>().join("; ");
        let mut lines =
            vec![if causes.is_empty() { name.to_owned() } else { format!("{name}: {causes}") }];
        lines.extend(
            (!self.unlocks.is_empty()).then(|| format!("  would unlock {}", listed(&self.unlocks))),
        );
        match self.also_needed_by {
            0 if self.unlocks.is_empty() => {
                lines.push("  no test requires it by itself".to_owned())
            }
            0 => {}
            more => lines.push(format!("  is one of several things missing for {}", count(more))),
        }
        lines
    }
}

fn count(tests: usize) -> String {
    format!("{tests} test{}", if tests == 1 { "" } else { "s" })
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
