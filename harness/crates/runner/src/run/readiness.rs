//! `rlit doctor`: which tests could run on this machine, and what the others lack. It reads their
//! plans, and runs none.

use std::collections::{BTreeMap, BTreeSet};

use results::Unmet;
use suite::config::RunSettings;
use suite::discovery::Test;
use suite::features::Condition;
use suite::plan::{Commands, NotRun, ShellPlan, TestPlan, unmet_conditions};
use suite::script::Script;
use suite::shell::Dialect;
use system::os::Environment;
use system::{paths, text};

use crate::shell::needs_no_program;

/// The external shell supplies these.
const BASH_WORDS: &str = "for done fi case esac test [ ) } set exit unset source .";

/// What some tests find and lack. Tests go by their labels.
#[derive(Debug, Default)]
pub struct Readiness {
    /// How many would run, and have all their programs.
    pub ready: usize,
    /// The name and the path of each program that those tests call.
    pub tools: BTreeSet<(String, String)>,
    pub features: BTreeSet<String>,
    /// By the condition or the feature that does not hold.
    pub missing_features: BTreeMap<String, MissingFeature>,
    /// The tests that each missing program stops.
    pub missing_tools: BTreeMap<String, BTreeSet<String>>,
    /// Tests that no further feature would let run, by what rules them out.
    pub ruled_out: BTreeMap<String, BTreeSet<String>>,
    /// Tests that would be UNRESOLVED before any command.
    pub malformed: BTreeSet<String>,
    /// How many are in formats that give no commands to a shell.
    pub unexamined: usize,
}

/// A feature that is not available, or a required condition that is false.
#[derive(Debug, Default)]
pub struct MissingFeature {
    pub causes: BTreeSet<String>,
    /// The tests that lack nothing else.
    pub unlocks: BTreeSet<String>,
    /// How many tests lack it and more.
    pub also_needed_by: usize,
}

impl Readiness {
    /// Runs every probe of the tests' configs.
    pub fn of(tests: &[Test], settings: &RunSettings) -> Self {
        let mut found = Self::default();
        for test in tests {
            found.add_features(test);
            found.add_test(test, settings);
        }
        found
    }

    fn add_features(&mut self, test: &Test) {
        let features = &test.config.features;
        for name in features.names() {
            if let Some(why) = features.why_missing(name) {
                let missing = self.missing_features.entry(name.to_owned()).or_default();
                missing.causes.insert(why.to_owned());
            } else if !self.features.contains(name) {
                self.features.insert(name.to_owned());
            }
        }
    }

    fn add_test(&mut self, test: &Test, settings: &RunSettings) {
        match TestPlan::preview(test, settings) {
            Ok(TestPlan { commands: Commands::Shell(shell), environment, .. }) => {
                self.add_programs(test, &shell, &environment);
            }
            Ok(_) => self.unexamined += 1,
            Err(NotRun::Unsupported(first)) => self.add_unsupported(test, first.unmet, settings),
            Err(NotRun::Excluded) => self.rule_out(test, "--exclude-xfail"),
            Err(NotRun::NoExecute { .. }) => self.rule_out(test, "noExecute"),
            Err(NotRun::NoFormat) => self.rule_out(test, "a config without test_format"),
            Err(NotRun::OwnTools) => self.rule_out(test, "--tools-from"),
            Err(NotRun::Unlisted { .. }) => self.rule_out(test, "a failure of --gtest_list_tests"),
            Err(NotRun::Malformed(_)) => _ = self.malformed.insert(test.label()),
        }
    }

    fn rule_out(&mut self, test: &Test, by: &str) {
        self.ruled_out.entry(by.to_owned()).or_default().insert(test.label());
    }

    /// A feature unlocks a test only if nothing else is unmet, so this looks past the first reason.
    fn add_unsupported(&mut self, test: &Test, mut unmet: Vec<Unmet>, settings: &RunSettings) {
        if let Ok(script) = Script::read(test.paths(), false) {
            let marks = test.marks(&settings.command_line.overrides);
            let all = unmet_conditions(&test.config, &script.directives, marks);
            unmet.extend(all.flatten().flat_map(|reason| reason.unmet));
        }
        let mut required = BTreeSet::new();
        for reason in unmet {
            let by = match reason {
                Unmet::ConfigRequires { condition } | Unmet::Requires { condition, .. } => {
                    required.insert(condition);
                    continue;
                }
                Unmet::Unsupported { condition, .. } => &format!("UNSUPPORTED: {condition}"),
                Unmet::ConfigUnsupported => "the folder's config",
                Unmet::CommandLine => "--unsupported",
                Unmet::LimitToFeatures => "limit_to_features",
            };
            return self.rule_out(test, by);
        }
        for source in &required {
            let missing = self.missing_features.entry(source.clone()).or_default();
            if let Ok(condition) = Condition::parse(source) {
                let terms = condition.terms().into_iter();
                let causes = terms.filter_map(|term| test.config.features.why_missing(term));
                missing.causes.extend(causes.map(str::to_owned));
            }
            if required.len() == 1 {
                missing.unlocks.insert(test.label());
            } else {
                missing.also_needed_by += 1;
            }
        }
    }

    fn add_programs(&mut self, test: &Test, plan: &ShellPlan, environment: &Environment) {
        if plan.lines.iter().any(|line| line.syntax.is_err()) {
            self.malformed.insert(test.label());
            return;
        }
        let mut is_ready = true;
        for call in plan.lines.iter().flat_map(|line| line.calls()) {
            let word = &call.words_from_compiler()[0];
            let is_made_by_test = word.text.starts_with(['.', '$'])
                || text::to_path(&word.text).starts_with(plan.script.paths.output_folder());
            let is_bash_word = plan.dialect == Dialect::External
                && BASH_WORDS.split(' ').any(|name| name == word.program());
            if is_made_by_test || is_bash_word || needs_no_program(word.program(), plan.stands_in) {
                continue;
            }
            if let Some(program) = paths::find_program(&word.text, environment) {
                self.tools.insert((word.program().to_owned(), text::from_os(program)));
            } else {
                self.missing_tools.entry(word.text.clone()).or_default().insert(test.label());
                is_ready = false;
            }
        }
        self.ready += usize::from(is_ready);
    }
}
