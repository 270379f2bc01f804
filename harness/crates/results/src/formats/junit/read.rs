//! Reads JUnit XML as it streams by, and checks each suite's counts against what it lists.

use std::collections::HashMap;
use std::io::BufRead;

use quick_xml::Reader;
use quick_xml::events::Event;

use super::attributes::{Attributes, resolve};
use super::names;
use super::test_case::{Outcome, TestCase};
use crate::code::TestCode;
use crate::formats::problem::Problem;
use crate::formats::report::{Report, ReportedTest, TestRunner, TestSource};
use crate::formats::run::RunStatus;
use crate::id::TestId;

/// Each test's name holds those of its suites, so it costs as much as they do.
const MAX_SUITE_DEPTH: usize = 64;
const MAX_SUITE_NAME: usize = 4096;

#[derive(Debug, thiserror::Error)]
enum Malformed {
    #[error("the file is truncated, or is not XML")]
    Truncated,
    #[error("not JUnit XML: the root is neither testsuites nor testsuite")]
    Root,
    #[error("a testcase is inside another")]
    NestedTest,
    #[error("suites are nested deeper than the limit of {MAX_SUITE_DEPTH}")]
    TooDeep,
    #[error("the names of the suites around a test are over the limit of {MAX_SUITE_NAME} bytes")]
    LongName,
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
}

/// An open `testsuite` or `testsuites`.
struct Suite {
    attributes: Attributes,
    /// Empty for `testsuites`, whose name is the run's.
    name: String,
    /// Its failures and errors. None if it gives no count.
    counted: Option<usize>,
    /// The failures inside it, at any depth, that its counts should cover.
    listed: usize,
}

/// What is known of the whole run, which is one root element.
#[derive(Default)]
struct WholeRun {
    is_pytests: bool,
    is_nextests: bool,
    /// Tests that lit says it skipped for an interrupt, less those that plainly skipped themselves.
    interrupted: usize,
    /// Failed tests, and the suites around them, which node may count as failed tests too.
    failed_elements: usize,
    /// From the comments that end node's report.
    node_failed: usize,
    node_cancelled: usize,
    /// For each of pytest's tests that has not failed, its place in the report.
    pytest_places: HashMap<String, usize>,
    /// The first sign that the runner did not get to all its tests.
    gap: Option<Problem>,
}

struct Parser<'a, T> {
    report: &'a mut Report<T>,
    /// The names of the open elements.
    open: Vec<String>,
    suites: Vec<Suite>,
    /// The open `testcase`, or a failure outside any, with how many elements are around it.
    test: Option<(TestCase, usize)>,
    run: WholeRun,
    has_root: bool,
}

pub(crate) fn read<T: From<ReportedTest>>(
    reader: &mut dyn BufRead,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    let mut xml = Reader::from_reader(reader);
    xml.config_mut().expand_empty_elements = true;
    xml.config_mut().allow_dangling_amp = true;
    let (open, suites, run) = Default::default();
    let mut parser = Parser { report, open, suites, test: None, run, has_root: false };
    let (mut buffer, mut line) = (Vec::new(), 1);
    loop {
        let handled = match xml.read_event_into(&mut buffer) {
            Ok(Event::Eof) if parser.has_root && parser.open.is_empty() => return Ok(()),
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => Err(Malformed::Truncated),
            Ok(event) => parser.handle(event),
            Err(error) => Err(error.into()),
        };
        if let Err(cause) = handled {
            // The failure that was being read is still one.
            if let Some((test, _)) = parser.test.take().filter(|(test, _)| test.failures > 0) {
                parser.end_test(test);
            }
            return Err(Problem::at(line, cause));
        }
        line += buffer.iter().filter(|&&byte| byte == b'\n').count();
        buffer.clear();
    }
}

impl<T: From<ReportedTest>> Parser<'_, T> {
    fn handle(&mut self, event: Event<'_>) -> Result<(), Malformed> {
        match event {
            Event::Start(element) => {
                self.start(element.name().0, Attributes::of(&element)?)?;
                self.open.push(element.name().0.to_owned());
            }
            Event::End(_) => {
                self.add_text("\n");
                let (name, depth) = (self.open.pop().unwrap_or_default(), self.open.len());
                if let Some((test, _)) = self.test.take_if(|(_, around)| *around == depth) {
                    self.end_test(test);
                } else if self.test.is_none() && is_suite(&name) {
                    self.end_suite();
                }
            }
            Event::Text(text) => self.add_text(&text),
            Event::CData(text) => self.add_text(&text),
            Event::GeneralRef(name) => self.add_text(&resolve(&format!("&{};", &*name))),
            Event::Comment(text) if self.open.len() == 1 => match text.trim().split_once(' ') {
                Some(("fail", count)) => self.run.node_failed = count.parse().unwrap_or(0),
                Some(("cancelled", count)) => {
                    self.run.node_cancelled = count.parse().unwrap_or(0);
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, element: &str, attributes: Attributes) -> Result<(), Malformed> {
        let depth = self.open.len();
        match &mut self.test {
            Some(_) if element == "testcase" => return Err(Malformed::NestedTest),
            Some((test, _)) => test.start(element, &attributes),
            None if is_suite(element) => self.start_suite(element, attributes)?,
            None if depth == 0 => return Err(Malformed::Root),
            None if element == "testcase" => self.test = Some((TestCase::new(attributes), depth)),
            None if matches!(element, "failure" | "error") => {
                let mut test = TestCase::new(Attributes::default());
                test.start(element, &attributes);
                self.test = Some((test, depth));
            }
            None => {}
        }
        Ok(())
    }

    fn start_suite(&mut self, element: &str, attributes: Attributes) -> Result<(), Malformed> {
        let given = attributes.get("name");
        let name = if element == "testsuite" { given.to_owned() } else { String::new() };
        let outer_names: usize = self.suites.iter().map(|suite| suite.name.len()).sum();
        if self.suites.len() == MAX_SUITE_DEPTH {
            return Err(Malformed::TooDeep);
        } else if outer_names + name.len() > MAX_SUITE_NAME {
            return Err(Malformed::LongName);
        } else if self.suites.is_empty() {
            self.run.is_pytests = given == "pytest tests";
            self.run.is_nextests = given == "nextest-run" || attributes.find("uuid").is_some();
        }
        let counts = ["failures", "errors"].map(|name| attributes.get(name).trim());
        let counts = counts.into_iter().filter(|count| !count.is_empty());
        // A count that is no number is not 0.
        let counted = counts.map(|count| count.parse().unwrap_or(1)).reduce(usize::saturating_add);
        self.suites.push(Suite { attributes, name, counted, listed: 0 });
        self.has_root = true;
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        let Some((test, around)) = &mut self.test else { return };
        match &self.open[*around..] {
            [testcase, element] if testcase == "testcase" => test.add_text(element, text),
            [element] => test.add_text(element, text),
            _ => {}
        }
    }

    fn end_suite(&mut self) {
        let Some(suite) = self.suites.pop() else { return };
        let counted = suite.counted.unwrap_or(0);
        if counted > suite.listed {
            let Suite { name, listed, .. } = &suite;
            let problem =
                Problem::UnlistedFailures { suite: name.clone(), counted, listed: *listed };
            self.report.problems.push(problem);
        }
        match self.suites.last_mut() {
            Some(outer) => {
                outer.listed = outer.listed.saturating_add(suite.listed.max(counted));
                self.run.failed_elements += usize::from(suite.listed > 0);
            }
            None => self.end_run(&suite.attributes),
        }
    }

    fn end_run(&mut self, root: &Attributes) {
        let (run, problems) = (std::mem::take(&mut self.run), &mut self.report.problems);
        let unfinished = root.get(names::UNFINISHED).parse().ok();
        let status = RunStatus {
            unfinished: unfinished.unwrap_or(0),
            errors: root.get(names::ERRORS).parse().unwrap_or(0),
            no_execute: root.get(names::NO_EXECUTE) == "true",
        };
        problems.extend(status.problem().into_iter().chain(run.gap));
        if run.interrupted > 0 && unfinished.is_none() {
            problems.push(Problem::Interrupted(run.interrupted));
        }
        // node lists no failure for a test that fails after its subtests have passed.
        let counted = run.node_failed.saturating_add(run.node_cancelled);
        if counted > run.failed_elements {
            let listed = run.failed_elements;
            problems.push(Problem::UnlistedFailures { suite: String::new(), counted, listed });
        }
    }

    fn end_test(&mut self, mut case: TestCase) {
        let counts_none = self.suites.last().and_then(|suite| suite.counted) == Some(0);
        let outcome = case.outcome(counts_none);
        if let Some(suite) = self.suites.last_mut() {
            suite.listed = suite.listed.saturating_add(case.counted_failures(&outcome));
        }
        self.run.interrupted += usize::from(case.was_interrupted());
        let (class, name) = case.class_and_name();
        let suites = self.suites.iter().map(|suite| suite.name.as_str());
        let id = names::identity(suites, class, name);
        let code = match outcome {
            Outcome::Ended(code) => code,
            Outcome::FailedToRun => {
                self.run.gap.get_or_insert_with(|| Problem::OutsideTests(id.to_string()));
                TestCode::Fail
            }
            Outcome::Aborted => {
                self.run.gap.get_or_insert(Problem::Aborted);
                return;
            }
        };
        // pytest lists each attempt at a test, and all but the last as passes.
        let mut place = None;
        if self.is_pytest() {
            place = self.run.pytest_places.remove(&id.path);
            case.was_retried |= place.is_some();
            if !code.is_failure() {
                let own = place.unwrap_or(self.report.tests.len());
                self.run.pytest_places.insert(id.path.clone(), own);
            }
        }
        let test = self.reported(id, code, &case).into();
        match place {
            Some(place) => self.report.tests[place] = test,
            None => self.report.tests.push(test),
        }
    }

    fn reported(&mut self, id: TestId, code: TestCode, case: &TestCase) -> ReportedTest {
        let seconds = case.attributes.get("time").parse().unwrap_or(0.0);
        if !code.is_failure() {
            let is_flaky = code == TestCode::Pass && case.was_retried;
            return ReportedTest::new(
                id,
                if is_flaky { TestCode::FlakyPass } else { code },
                seconds,
            );
        }
        self.run.failed_elements += 1;
        let (runner, exit_code) = self.runner(case);
        if let Some(code) = exit_code.filter(|code| !self.report.exit_codes.contains(code)) {
            self.report.exit_codes.push(code);
        }
        let mut test = ReportedTest::new(id, code, seconds).with_output(&case.output());
        test.result.attempts += u32::from(case.was_retried);
        test.source = TestSource {
            runner,
            junit_suite: Some(self.suite_name().replace(names::UNNAMED_CTEST, "")),
            file: case.attributes.find("file").map(str::to_owned),
            line: case.attributes.get("line").parse().ok(),
            ..TestSource::default()
        };
        test
    }

    fn suite_name(&self) -> &str {
        self.suites.last().map_or("", |suite| &suite.name)
    }

    fn is_pytest(&self) -> bool {
        self.suite_name() == names::PYTEST || self.run.is_pytests
    }

    /// With its exit code for failed tests, if that is not 1.
    fn runner(&self, case: &TestCase) -> (TestRunner, Option<i32>) {
        let (suite, (class, _)) = (self.suite_name(), case.class_and_name());
        let starts_with_suite = class.strip_prefix(suite).is_some_and(|it| it.starts_with('.'));
        if self.is_pytest() {
            (TestRunner::Pytest, None)
        } else if self.run.is_nextests && class == suite {
            (TestRunner::Nextest, Some(100))
        } else if case.is_ctests() {
            (TestRunner::Unknown, Some(8))
        } else if starts_with_suite && case.attributes.get("status") == "run" {
            // Catch2.
            (TestRunner::Unknown, Some(42))
        } else if starts_with_suite {
            (TestRunner::Lit, None)
        } else {
            (TestRunner::Unknown, None)
        }
    }
}

fn is_suite(element: &str) -> bool {
    matches!(element, "testsuites" | "testsuite")
}
