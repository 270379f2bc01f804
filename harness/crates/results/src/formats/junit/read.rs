//! Reads JUnit XML as it streams by.

use std::collections::HashMap;
use std::io::BufRead;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::names;
use crate::code::TestCode;
use crate::formats::problem::Problem;
use crate::formats::report::{Report, ReportedTest, TestRunner, TestSource};
use crate::formats::run::RunStatus;
use crate::id::TestId;

#[derive(Debug, thiserror::Error)]
enum Malformed {
    #[error("the file is truncated, or is not XML")]
    Truncated,
    #[error("not JUnit XML: the root is neither testsuites nor testsuite")]
    Root,
    #[error("a testcase is inside another")]
    NestedTest,
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
}

#[derive(Default)]
struct Attributes(HashMap<String, String>);

#[derive(Default)]
struct Parser {
    /// The names of the open elements.
    open: Vec<String>,
    root: Attributes,
    suite: Attributes,
    test: Option<OpenTest>,
    has_root: bool,
    declares_failures: bool,
    lists_failures: bool,
    /// Tests that lit says it skipped for an interrupt, less those that plainly skipped themselves.
    interrupted: usize,
}

#[derive(Default)]
struct OpenTest {
    attributes: Attributes,
    has_failed: bool,
    is_skipped: bool,
    was_retried: bool,
    messages: String,
    details: String,
    printed: String,
}

pub(crate) fn read<T: From<ReportedTest>>(
    reader: &mut dyn BufRead,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    let mut xml = Reader::from_reader(reader);
    xml.config_mut().expand_empty_elements = true;
    let (mut parser, mut buffer, mut line) = (Parser::default(), Vec::new(), 1);
    loop {
        let ended_test = match xml.read_event_into(&mut buffer) {
            Ok(Event::Eof) if parser.has_root && parser.open.is_empty() => break,
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => Err(Malformed::Truncated),
            Ok(event) => parser.handle(event),
            Err(error) => Err(error.into()),
        };
        match ended_test {
            Ok(test) => report.tests.extend(test.map(|test| parser.finish(test).into())),
            Err(cause) => {
                // The failure that was being read is still one.
                let failure = parser.test.take().filter(|test| test.has_failed);
                report.tests.extend(failure.map(|test| parser.finish(test).into()));
                return Err(Problem::at(line, cause));
            }
        }
        line += buffer.iter().filter(|&&byte| byte == b'\n').count();
        buffer.clear();
    }
    let status = RunStatus {
        unfinished: parser.root.get(names::UNFINISHED).parse().unwrap_or(0),
        errors: parser.root.get(names::ERRORS).parse().unwrap_or(0),
        no_execute: parser.root.get(names::NO_EXECUTE) == "true",
    };
    report.problems.extend(status.problem());
    if parser.interrupted > 0 && parser.root.get(names::UNFINISHED).parse::<usize>().is_err() {
        report.problems.push(Problem::Interrupted(parser.interrupted));
    }
    if parser.declares_failures && !parser.lists_failures {
        return Err(Problem::UnlistedFailures);
    }
    Ok(())
}

impl Attributes {
    fn of(element: &BytesStart<'_>) -> Result<Self, quick_xml::Error> {
        let mut all = HashMap::new();
        for attribute in element.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Explicit1_0)?;
            all.insert(attribute.key.0.to_owned(), value.into_owned());
        }
        Ok(Self(all))
    }

    /// Empty if there is no such attribute.
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn class_and_name(&self) -> (&str, &str) {
        (self.get("classname"), self.get("name"))
    }
}

impl Parser {
    /// Gives the test that the event ends, if any.
    fn handle(&mut self, event: Event<'_>) -> Result<Option<OpenTest>, Malformed> {
        match event {
            Event::Start(element) => {
                self.start(element.name().0, Attributes::of(&element)?)?;
                self.open.push(element.name().0.to_owned());
            }
            Event::End(_) => {
                self.add_text("\n");
                if self.open.pop().is_some_and(|name| name == "testcase") {
                    return Ok(self.test.take());
                }
            }
            Event::Text(text) => self.add_text(&text),
            Event::CData(text) => self.add_text(&text),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                let text = quick_xml::escape::unescape(&reference);
                self.add_text(&text.map_err(quick_xml::Error::from)?);
            }
            _ => {}
        }
        Ok(None)
    }

    fn start(&mut self, name: &str, attributes: Attributes) -> Result<(), Malformed> {
        if matches!(name, "testsuites" | "testsuite") {
            let counts = [attributes.get("failures"), attributes.get("errors")];
            self.declares_failures |= counts.iter().any(|count| !matches!(*count, "" | "0"));
            self.has_root = true;
        } else if self.open.is_empty() {
            return Err(Malformed::Root);
        }
        match (name, &mut self.test) {
            ("testsuites", None) => self.root = attributes,
            ("testsuite", None) => self.suite = attributes,
            ("testcase", Some(_)) => return Err(Malformed::NestedTest),
            ("testcase", None) => {
                let is_skipped =
                    attributes.get("status") == "notrun" || attributes.get("result") == "skipped";
                self.test = Some(OpenTest { attributes, is_skipped, ..OpenTest::default() });
            }
            ("failure" | "error", Some(test)) => {
                (test.has_failed, self.lists_failures) = (true, true);
                test.messages.extend([attributes.get("message"), "\n"]);
            }
            ("failure" | "error", None) => self.declares_failures = true,
            ("skipped", Some(test)) => {
                test.is_skipped = true;
                let (class, name) = test.attributes.class_and_name();
                if attributes.get("message") == names::INTERRUPTED
                    && !names::is_googletest_case(class, name)
                {
                    self.interrupted += 1;
                }
            }
            ("flakyFailure" | "flakyError" | "rerunFailure" | "rerunError", Some(test)) => {
                test.was_retried = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        let (Some(test), [.., parent, element]) = (&mut self.test, &self.open[..]) else { return };
        match (parent.as_str(), element.as_str()) {
            ("testcase", "failure" | "error") => test.details += text,
            ("testcase", "system-out" | "system-err") => test.printed += text,
            _ => {}
        }
    }

    fn finish(&self, open: OpenTest) -> ReportedTest {
        let (class, name) = open.attributes.class_and_name();
        let path = if class.is_empty() { name.to_owned() } else { format!("{class}/{name}") };
        let id = TestId { path, case: Some(name.to_owned()), ..TestId::default() };
        let seconds = open.attributes.get("time").parse().unwrap_or(0.0);
        if !open.has_failed {
            return ReportedTest::new(id, open.code_without_failure(), seconds);
        }
        // The message is usually a line of the details.
        let is_repeated = open.messages.lines().all(|line| open.details.contains(line.trim()));
        let messages = if is_repeated { "" } else { &open.messages };
        let output = [messages, &open.details, &open.printed].concat();
        let mut test =
            ReportedTest::new(id, TestCode::Fail, seconds).with_output(output.trim_end());
        test.result.attempts += u32::from(open.was_retried);
        test.source = TestSource {
            runner: self.runner(class),
            junit_suite: Some(self.suite.get("name").to_owned()),
            file: open.attributes.0.get("file").cloned(),
            line: open.attributes.get("line").parse().ok(),
            ..TestSource::default()
        };
        test
    }

    fn runner(&self, class: &str) -> TestRunner {
        let suite = self.suite.get("name");
        if self.root.get("name") == "AllTests" {
            TestRunner::GoogleTest
        } else if self.root.get("name") == "nextest-run" || self.root.0.contains_key("uuid") {
            TestRunner::Nextest
        } else if suite == "pytest" {
            TestRunner::Pytest
        } else if class.strip_prefix(suite).is_some_and(|rest| rest.starts_with('.')) {
            TestRunner::Lit
        } else {
            TestRunner::Unknown
        }
    }
}

impl OpenTest {
    fn code_without_failure(&self) -> TestCode {
        let label = self.printed.strip_prefix(names::CODE_LABEL).map(str::trim_end);
        match label.and_then(TestCode::from_name) {
            _ if self.is_skipped => TestCode::Skipped,
            _ if self.was_retried => TestCode::FlakyPass,
            Some(code @ (TestCode::FlakyPass | TestCode::Fixed | TestCode::Xfail)) => code,
            _ => TestCode::Pass,
        }
    }
}
