//! One `FAILED:` block, and whether tests may be missing behind it.

use system::capture::Capture;

use super::test_runs::Evidence;
use crate::code::TestCode;
use crate::formats::problem::Problem;
use crate::formats::report::{ReportedTest, TestRunner, is_death};
use crate::id::TestId;

pub const MAX_OUTPUT: usize = 1 << 20;
const WITH_CODE: &str = "FAILED: [code=";
/// Each with its exit code for failed tests.
const TEST_RUNNERS: [(&str, i32); 5] =
    [("llvm-lit", 1), ("lit", 1), ("rlit", 1), ("ctest", 8), ("pytest", 1)];

pub struct FailedStep {
    target: String,
    /// ninja prints it from version 1.13 on.
    pub exit_code: Option<i32>,
    command: Option<String>,
    block: Capture,
    /// The block has more than its heading and its command.
    pub has_output: bool,
    /// What came just before the block.
    loose_output: Option<Capture>,
    /// The latest run of tests before the block.
    pub earlier_run: Option<Evidence>,
    /// Of its build.
    pub depth: Option<usize>,
    /// The flags with which ninja finds its target, if those are known.
    pub ninja_flags: Option<Vec<String>>,
    /// It failed because a build inside it did.
    pub is_repeat: bool,
}

impl FailedStep {
    pub fn new(heading: &str, loose_output: Option<Capture>, earlier: Option<Evidence>) -> Self {
        let with_code = heading.strip_prefix(WITH_CODE).and_then(|rest| rest.split_once("] "));
        let (code, targets) = with_code.unwrap_or(("", &heading["FAILED: ".len()..]));
        let mut block = Capture::new(MAX_OUTPUT);
        block.push(heading.as_bytes());
        Self {
            target: targets.split_whitespace().next().unwrap_or_default().to_owned(),
            // Windows's codes for a crash are over `i32::MAX`.
            exit_code: code.parse::<i64>().ok().map(|code| code as i32),
            command: None,
            block,
            has_output: false,
            loose_output,
            earlier_run: earlier,
            depth: None,
            ninja_flags: None,
            is_repeat: false,
        }
    }

    /// Whether a line that starts with `FAILED: ` is this step's output, and not ninja's.
    pub fn printed(&self, line: &str) -> bool {
        self.exit_code.is_some() && !line.starts_with(WITH_CODE) && !self.runs_ninja()
    }

    pub fn add_line(&mut self, line: &str) {
        self.block.push(line.as_bytes());
        match self.command {
            None => self.command = Some(line.trim_end().to_owned()),
            Some(_) => self.has_output |= !line.trim().is_empty(),
        }
    }

    pub fn has_loose_output(&self) -> bool {
        self.loose_output.is_some()
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.command.iter().flat_map(|command| command.split(' '));
        words.map(|word| word.trim_matches(['"', '\'']))
    }

    pub fn runs_ninja(&self) -> bool {
        self.words().any(|word| word == "--build" || program(word) == "ninja")
    }

    /// The place of the runner among the words, and its exit code for failed tests.
    fn test_runner(&self) -> Option<(usize, i32)> {
        let mut previous = "";
        self.words().enumerate().find_map(|(at, word)| {
            let is_folder = matches!(std::mem::replace(&mut previous, word), "cd" | "/D");
            let (_, code) = TEST_RUNNERS.iter().find(|(name, _)| *name == program(word))?;
            (!is_folder).then_some((at, *code))
        })
    }

    pub fn runs_tests(&self) -> bool {
        self.test_runner().is_some()
    }

    fn compiles(&self) -> bool {
        let names_output = |word: &str| {
            word == "-o" || ["/Fo", "/out:", "/OUT:"].iter().any(|flag| word.starts_with(flag))
        };
        [".o", ".obj", ".a", ".lib"].iter().any(|end| self.target.ends_with(end))
            || self.words().any(names_output)
    }

    /// Why tests may be missing behind this step. `shows_failed_tests` is about its output.
    pub fn gap(&self, shows_failed_tests: bool) -> Option<Problem> {
        let is_silent = !self.has_output && !self.has_loose_output();
        let target = self.target.clone();
        if let Some((at, code_for_failures)) = self.test_runner() {
            let is_for_tests = (shows_failed_tests || is_silent)
                && self.exit_code.is_none_or(|code| code == code_for_failures)
                && !self.words().any(|word| word.ends_with("--ignore-fail"))
                // What comes after the runner has not run.
                && !self.words().skip(at).any(|word| word == "&&");
            (!is_for_tests).then_some(Problem::RunnerFailed(target))
        } else if self.compiles() {
            Some(Problem::NotBuilt(target))
        } else {
            (is_silent || self.exit_code.is_some_and(is_death)).then_some(Problem::StepDied(target))
        }
    }

    pub fn into_test(self, failed_for_tests: bool) -> ReportedTest {
        let mut text = self.block.text();
        text.extend(self.loose_output.filter(|_| !self.has_output).map(|output| output.text()));
        let id = TestId::parse(&self.target);
        let mut step = ReportedTest::new(id, TestCode::Fail, 0.0).with_output(&text);
        step.source.runner = TestRunner::Ninja { runs_lit: failed_for_tests };
        step.source.ninja_flags = self.ninja_flags;
        step
    }
}

fn program(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    [".py", ".exe", ".cmd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}
