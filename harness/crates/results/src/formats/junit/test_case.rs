//! One `testcase`, and what the tool that wrote it meant by it.

use super::attributes::Attributes;
use super::names;
use crate::code::TestCode;

/// The messages with which pytest and jest report a file, or a run, whose tests they did not run.
const NOT_RUN: [&str; 3] = ["collection failure", "internal error", "Test suite failed to run"];
const SKIPPED: [&str; 5] = ["notrun", "disabled", "skipped", "suppressed", "ignored"];

pub enum Outcome {
    Ended(TestCode),
    /// A failure that is no test's own, and may have kept tests from running.
    FailedToRun,
    /// What pytest leaves of the test in which its run ended.
    Aborted,
}

#[derive(Default)]
pub struct TestCase {
    pub attributes: Attributes,
    /// How many `failure` and `error` elements it has.
    pub failures: usize,
    pub was_retried: bool,
    failed_reruns: usize,
    skip: Option<Skip>,
    messages: String,
    details: String,
    printed: String,
}

struct Skip {
    kind: String,
    message: String,
}

impl TestCase {
    pub fn new(attributes: Attributes) -> Self {
        Self { attributes, ..Self::default() }
    }

    pub fn class_and_name(&self) -> (&str, &str) {
        (self.attributes.get("classname"), self.attributes.get("name"))
    }

    /// An element inside it starts.
    pub fn start(&mut self, element: &str, attributes: &Attributes) {
        match element {
            "failure" | "error" => {
                self.failures += 1;
                self.messages.extend([attributes.get("message"), "\n"]);
            }
            "skipped" => {
                let [kind, message] = ["type", "message"].map(|key| attributes.get(key).to_owned());
                self.skip = Some(Skip { kind, message });
            }
            "flakyFailure" | "flakyError" => self.was_retried = true,
            "rerunFailure" | "rerunError" => {
                self.was_retried = true;
                self.failed_reruns += 1;
            }
            _ => {}
        }
    }

    pub fn add_text(&mut self, element: &str, text: &str) {
        match element {
            "failure" | "error" => self.details += text,
            "system-out" | "system-err" => self.printed += text,
            _ => {}
        }
    }

    pub fn outcome(&self, suite_counts_no_failure: bool) -> Outcome {
        let (class, name) = self.class_and_name();
        let has_failed = self.failures > 0 || self.has_failed_status() || self.could_not_start();
        if self.failures > 0 && !name.is_empty() && self.is_tolerated(suite_counts_no_failure) {
            Outcome::Ended(TestCode::Xfail)
        } else if has_failed && (name.is_empty() || self.stands_for_other_tests()) {
            Outcome::FailedToRun
        } else if has_failed {
            Outcome::Ended(TestCode::Fail)
        } else if self.skip.as_ref().is_some_and(|it| it.message == TestCode::UNAFFECTED_MESSAGE) {
            Outcome::Ended(TestCode::Unaffected)
        } else if self.skip.is_some() || self.has_status(&SKIPPED) {
            Outcome::Ended(TestCode::Skipped)
        } else if class.is_empty() && name.is_empty() {
            Outcome::Aborted
        } else {
            let label = self.printed.strip_prefix(names::CODE_LABEL).map(str::trim_end);
            Outcome::Ended(match label.and_then(TestCode::from_name) {
                Some(code @ (TestCode::FlakyPass | TestCode::Fixed | TestCode::Xfail)) => code,
                _ => TestCode::Pass,
            })
        }
    }

    /// How much of its suite's count of failures it accounts for.
    pub fn counted_failures(&self, outcome: &Outcome) -> usize {
        match outcome {
            Outcome::Ended(TestCode::Xfail) if !self.is_todo() => 0,
            _ if self.failures > 0 => self.failures + self.failed_reruns,
            _ => usize::from(self.has_failed_status()),
        }
    }

    fn has_status(&self, words: &[&str]) -> bool {
        let given = [self.attributes.get("status"), self.attributes.get("result")];
        given.iter().any(|given| words.iter().any(|word| word.eq_ignore_ascii_case(given)))
    }

    fn has_failed_status(&self) -> bool {
        self.has_status(&["fail", "failed", "failure", "error", "timeout", "interrupted"])
    }

    pub fn is_ctests(&self) -> bool {
        let (class, name) = self.class_and_name();
        class == name && !name.is_empty() && self.attributes.find("status").is_some()
    }

    /// CTest fails such a test, but writes it as it writes one that skipped itself.
    fn could_not_start(&self) -> bool {
        let is_on_purpose = |why: &str| why.starts_with("SKIP_") || why == "Disabled";
        self.skip.as_ref().is_some_and(|skip| !is_on_purpose(&skip.message))
            && self.attributes.get("status") == "notrun"
            && self.is_ctests()
    }

    /// node lets such a test fail, though its suite counts it.
    fn is_todo(&self) -> bool {
        self.skip.as_ref().is_some_and(|skip| skip.kind == "todo")
    }

    /// A count of 0 is not enough, since some tools never fill it in: the test must be marked too.
    fn is_tolerated(&self, suite_counts_no_failure: bool) -> bool {
        let may_fail = |skip: &Skip| suite_counts_no_failure || skip.message.ends_with("!mayfail");
        self.is_todo() || self.skip.as_ref().is_some_and(may_fail)
    }

    fn stands_for_other_tests(&self) -> bool {
        let (class, name) = self.class_and_name();
        // Catch2's last words, such as "SIGSEGV - Segmentation violation signal".
        let is_fatal_signal = |line: &str| {
            line.trim_start().starts_with("SIG")
                && line.contains(" - ")
                && line.ends_with(" signal")
        };
        // node's, for a file whose process failed.
        let is_dead_file = self.attributes.get("failure") == "test failed";
        // JUnit's and Go's names for a class or a package that could not be set up or built.
        let is_set_up = matches!(
            (class, name),
            (_, "initializationError" | "[build failed]") | ("", "TestMain")
        );
        // In Go, it ends the package's run.
        let has_panicked = name.starts_with("Test")
            && self.details.contains("\npanic: ")
            && self.details.contains("\ngoroutine ");
        self.messages.lines().chain([class]).any(|message| NOT_RUN.contains(&message))
            || is_dead_file
            || is_set_up
            || has_panicked
            || self.has_status(&["run"]) && self.details.lines().any(is_fatal_signal)
    }

    /// Whether lit says that it skipped the test because the run was stopped.
    pub fn was_interrupted(&self) -> bool {
        let (class, name) = self.class_and_name();
        self.skip.as_ref().is_some_and(|skip| skip.message == names::INTERRUPTED)
            && !names::is_googletest_case(class, name)
    }

    pub fn output(&self) -> String {
        let skip = self.skip.as_ref().filter(|_| self.failures == 0);
        let messages = skip.map_or(self.messages.clone(), |skip| format!("{}\n", skip.message));
        // The message is usually a line of the details.
        let is_repeated = messages.lines().all(|line| self.details.contains(line.trim()));
        let messages = if is_repeated { "" } else { &messages };
        [messages, &self.details, &self.printed].concat().trim_end().to_owned()
    }
}
